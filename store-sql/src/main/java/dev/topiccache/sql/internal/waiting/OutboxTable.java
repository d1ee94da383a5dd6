package dev.topiccache.sql.internal.waiting;

import dev.topiccache.spi.OutboxPort;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.log.SqlSettings;
import java.sql.Connection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Writes waiting rows on the host's connection. */
public final class OutboxTable {
    private final Database database;
    private final SqlSettings settings;
    private final WaitingInserts inserts;

    OutboxTable(Database database, SqlSettings settings, WaitingInserts inserts) {
        this.database = database;
        this.settings = settings;
        this.inserts = inserts;
    }

    public OutboxPort.Insert on(@Nullable Connection connection) {
        if (connection == null) {
            throw new IllegalArgumentException("connection must not be null");
        }
        return (expected, row) -> database.onHost(connection, (session, oldSnapshot) -> {
            long time = row.relative() ? inserts.now(session) : 0;
            if (inserts.insert(session, expected, List.of(row), time) == 0) {
                throw settings.read(session).storeId() == expected.storeId()
                        ? StoreException.stale()
                        : wrongDatabase("it holds another store");
            }
            // An old snapshot can miss a change of mode or a new encryption key. From here on, whoever makes such a
            // change waits for this row.
            if (oldSnapshot
                    && database.seesReplacedSettings(session)
                    && settings.read().version() != expected.version()) {
                inserts.takeBack(session, row.content().id());
                throw StoreException.stale();
            }
            return true;
        });
    }

    public static IllegalArgumentException wrongDatabase(String why) {
        return new IllegalArgumentException("the connection is not to this cache's database: " + why);
    }
}
