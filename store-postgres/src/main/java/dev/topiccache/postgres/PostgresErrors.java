package dev.topiccache.postgres;

import dev.topiccache.sql.internal.server.ServerErrors;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;

/** The one place that decides what a failure of PostgreSQL means. To teach it a code, add a line to the table. */
final class PostgresErrors extends ServerErrors {
    /** For failures whose meaning no test of the host's can change. */
    static final PostgresErrors PLAIN = new PostgresErrors(failure -> false);

    // A whole SQLSTATE is looked up first, and then its class.
    private static final Map<String, Verdict> VERDICTS = Map.ofEntries(
            Map.entry("08", Verdict.CONNECTION_LOST), // reset, EOF, timeout, abort, a pooler's errors
            Map.entry("08001", Verdict.WRONG_SERVER), // refused, or no host has the wanted role
            Map.entry("08004", Verdict.PERMANENT), // the server wants a password or TLS that it was not given
            Map.entry("57P01", Verdict.CONNECTION_LOST), // shutdown, or a terminated session
            Map.entry("57P02", Verdict.CONNECTION_LOST), // crash
            Map.entry("57P04", Verdict.CONNECTION_LOST), // a standby's database was dropped
            Map.entry("57P05", Verdict.CONNECTION_LOST), // idle session
            Map.entry("25P03", Verdict.CONNECTION_LOST), // idle transaction
            Map.entry("25P04", Verdict.CONNECTION_LOST), // transaction timeout
            Map.entry("57P03", Verdict.WRONG_SERVER), // starting, stopping or recovering
            Map.entry("25006", Verdict.WRONG_SERVER), // read-only
            Map.entry("53300", Verdict.WRONG_SERVER), // too many connections
            Map.entry("53", Verdict.TRY_AGAIN), // out of disk or memory
            Map.entry("58", Verdict.CONNECTION_LOST), // the server's I/O failed
            Map.entry("40", Verdict.TRY_AGAIN), // serialization failure, deadlock, conflict on a standby
            Map.entry("57014", Verdict.TRY_AGAIN), // cancelled, or statement timeout
            Map.entry("55P03", Verdict.TRY_AGAIN), // lock timeout
            Map.entry("22", Verdict.BAD_DATA),
            Map.entry("23", Verdict.BAD_DATA),
            Map.entry("54", Verdict.BAD_DATA),
            Map.entry("P0", Verdict.BAD_DATA)); // raised by a trigger of the host's

    // Hosted proxies refuse logins with codes of their own, such as XX000, while a database wakes up or fails over.
    private static final Set<String> WRONG_LOGINS = Set.of(
            "08004", // no password, or no TLS
            "28000", // no such role, or no rule that lets it in
            "28P01", // a wrong password
            "3D000", // no such database
            "42501", // no right to connect
            "42704", // an unknown setting in the URL
            "22023"); // a bad value in the URL

    PostgresErrors(Predicate<SQLException> retryable) {
        super(retryable);
    }

    /** Judges by the first known code along the chain, as a fatal error comes with the closed socket's behind it. */
    @Override
    protected Verdict byCode(SQLException error) {
        // The driver wraps an OutOfMemoryError that it met in the middle of an answer.
        if (chain(error).stream().anyMatch(Error.class::isInstance)) {
            return Verdict.CONNECTION_LOST;
        }
        boolean coded = false;
        for (Throwable link : chain(error)) {
            String state = link instanceof SQLException sql ? sql.getSQLState() : null;
            if (state != null && state.length() == 5) {
                coded = true;
                Verdict verdict = VERDICTS.getOrDefault(state, VERDICTS.get(state.substring(0, 2)));
                if (verdict == Verdict.TRY_AGAIN && endedConnection(error)) {
                    return Verdict.CONNECTION_LOST;
                }
                if (verdict != null) {
                    return verdict;
                }
                if (state.equals("0A000") && isAboutRecovery(link)) {
                    return Verdict.WRONG_SERVER;
                }
            } else if (link instanceof IOException) {
                return Verdict.CONNECTION_LOST;
            }
        }
        // A pool that has no connection to give, or has closed ours, names no code.
        return coded ? Verdict.PERMANENT : Verdict.CONNECTION_LOST;
    }

    /** A conflict on a standby or a full disk can also be fatal, and a commit may then have been on its way. */
    private static boolean endedConnection(SQLException error) {
        return chain(error).stream()
                .anyMatch(link -> link instanceof SQLException sql && "08006".equals(sql.getSQLState()));
    }

    /** Tells whether a failure is one that only the work before a commit can meet: a conflict with another. */
    static boolean precedesCommit(SQLException error) {
        return Set.of("55P03", "40001", "40P01").contains(String.valueOf(error.getSQLState()));
    }

    /** 0A000 stands for any unsupported feature. The routine that raised it is the same in every language. */
    private static boolean isAboutRecovery(Throwable error) {
        return DriverConnection.routine(error).orElse("").equals("check_transaction_read_only")
                || String.valueOf(error.getMessage()).toLowerCase(Locale.ROOT).contains("recovery");
    }

    @Override
    protected boolean isWrongLogin(SQLException link) {
        return WRONG_LOGINS.contains(String.valueOf(link.getSQLState()));
    }

    @Override
    protected String describe(SQLException error) {
        SQLException named = chain(error).stream()
                .filter(link -> link.getClass().getName().equals("org.postgresql.util.PSQLException"))
                .map(SQLException.class::cast)
                .findFirst()
                .orElse(error);
        String state = named.getSQLState();
        String text = DriverConnection.serverText(named)
                .orElse(String.valueOf(named.getMessage()))
                .lines()
                .findFirst()
                .orElse("");
        boolean pooler = "26000".equals(state) || "42P05".equals(state);
        return "PostgreSQL: " + text
                + (state == null ? "" : " (SQLSTATE " + state + ")")
                + (pooler ? ". Behind a pooler in transaction mode, add prepareThreshold=0 to the URL" : "");
    }
}
