package dev.topiccache.mysql;

import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.waiting.OutboxTable;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Runs steps on a host's connection, all or nothing: behind a savepoint in its transaction, or in a transaction of their
 * own if it has none. They change none of its session variables.
 */
record HostSteps(MySqlServer server, @Nullable Clock clock, MySqlErrors errors) {
    private static final int IN_TRANSACTION = 1568;
    private static final Set<Integer> NO_SUCH_STORE = Set.of(1049, 1146);

    <T> T run(Connection connection, Database.HostStep<T> step) {
        try {
            if (!MySqlServer.isOurs(connection.getMetaData().getDatabaseProductName())) {
                throw OutboxTable.wrongDatabase("it is not to MySQL or MariaDB");
            }
            MySqlSession session = new MySqlSession(connection, server, clock, true);
            boolean own = connection.getAutoCommit() && isIdle(session);
            session.execute(own ? "start transaction" : "savepoint topiccache");
            return complete(session, step, own);
        } catch (SQLException e) {
            if (NO_SUCH_STORE.contains(e.getErrorCode())) {
                throw OutboxTable.wrongDatabase(
                        "it has no store in database " + StatementText.quoted(server.database()));
            }
            throw errors.translate(e, true);
        }
    }

    /** A host may have begun a transaction in SQL, which JDBC does not know of. Only outside one does this succeed. */
    private static boolean isIdle(MySqlSession session) throws SQLException {
        try {
            session.execute("set transaction isolation level read committed");
            return true;
        } catch (SQLException e) {
            if (e.getErrorCode() != IN_TRANSACTION) {
                throw e;
            }
            return false;
        }
    }

    /** No lock keeps the settings as a step has read them, so each must look again, as if its snapshot were old. */
    private static <T> T complete(MySqlSession session, Database.HostStep<T> step, boolean own) throws SQLException {
        try {
            T result = step.run(session, true);
            if (own) {
                session.execute("commit and no chain no release");
            }
            return result;
        } catch (SQLException | RuntimeException | Error e) {
            try {
                if (own) {
                    session.execute("rollback and no chain no release");
                } else if (!isStale(e)) {
                    session.execute("rollback to savepoint topiccache");
                }
            } catch (SQLException alsoInRollback) {
                // A deadlock has rolled back the host's whole transaction, or the connection is gone.
                e.addSuppressed(alsoInRollback);
            }
            throw e;
        }
    }

    /**
     * A stale step has deleted what it wrote, and the host goes on. At REPEATABLE READ, undoing an insert would lock the
     * end of its table against all others until the host commits.
     */
    private static boolean isStale(Throwable failure) {
        return failure instanceof StoreException refusal && refusal.kind() == StoreException.Kind.STALE;
    }
}
