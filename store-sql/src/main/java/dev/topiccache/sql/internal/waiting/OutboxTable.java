package dev.topiccache.sql.internal.waiting;

import dev.topiccache.spi.OutboxPort;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.SqlSettings;
import java.sql.Connection;
import java.util.List;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/** Writes waiting rows on the host's connection. */
public final class OutboxTable {
    private final Database database;
    private final SqlSettings settings;
    private final WaitingInserts inserts;
    private final Sql takeBack;

    OutboxTable(SqlBuilder q, Database database, SqlSettings settings, WaitingInserts inserts) {
        WaitingColumns w = new WaitingColumns(q, null);
        this.database = database;
        this.settings = settings;
        this.inserts = inserts;
        this.takeBack = q.render(
                q.dsl.deleteFrom(w.table)
                        .where(w.position.eq(DSL.select(DSL.max(w.position.plus(SqlBuilder.ZERO)))
                                .from(w.table)
                                .where(w.id.eq(SqlBuilder.text("id"))))),
                "id");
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
            // An old snapshot can miss a seal or a new key. From here on, whoever makes one waits for this row.
            if (oldSnapshot
                    && database.seesReplacedSettings(session)
                    && settings.read().version() != expected.version()) {
                session.update(takeBack, row.content().id());
                throw StoreException.stale();
            }
            return true;
        });
    }

    public static IllegalArgumentException wrongDatabase(String why) {
        return new IllegalArgumentException("the connection is not to this cache's database: " + why);
    }
}
