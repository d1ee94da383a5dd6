package dev.topiccache.mysql;

import java.sql.SQLException;
import java.time.Duration;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/**
 * What a store's first connection does: it checks the server, and creates the store or validates it.
 *
 * @param schema null for the connection's own database
 */
record Preparation(@Nullable String schema, boolean validateOnly, MySqlDatabase.Options options, Duration timeout) {
    static final Duration MIGRATION_TIMEOUT = Duration.ofMinutes(2);

    MySqlServer run(Connections connections, DataSource primary) {
        return connections.isolation.run(() -> {
            LentConnection first = connections.take(
                    primary, Connections.Origin.of(primary), timeout, connection -> MySqlServer.of(connection, schema));
            try {
                return prepare(first);
            } catch (SQLException e) {
                // That also ends any lock on the migration.
                first.discard();
                throw connections.errors.translate(e, false);
            } finally {
                first.giveBack();
            }
        });
    }

    private MySqlServer prepare(LentConnection first) throws SQLException {
        MySqlSession session = first.session();
        MySqlServer server = session.server();
        if (!options.readOnly()) {
            server.checkForWriting(session, options.mustFlush());
        }
        readyToMigrate(first);
        new MySqlMigration(session, first.connection, server.database(), options.readOnly()).apply(validateOnly);
        return server;
    }

    static void readyToMigrate(LentConnection lent) throws SQLException {
        lent.timeout(MIGRATION_TIMEOUT);
        // A node that stalls must not keep the lock on the migration.
        lent.session().execute("set @@session.wait_timeout = 30");
    }
}
