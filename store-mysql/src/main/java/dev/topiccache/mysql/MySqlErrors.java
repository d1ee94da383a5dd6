package dev.topiccache.mysql;

import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.server.ServerErrors;
import java.io.IOException;
import java.sql.SQLException;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** The one place that decides what a failure of MySQL or MariaDB means. To teach it a code, add a line to the table. */
final class MySqlErrors extends ServerErrors {
    static final int NOT_READY = 1047;
    static final int READ_ONLY = 1290;
    /** The state with which the store's procedures refuse a server that does not flush. */
    static final String NOT_FLUSHING = "45001";

    // The server's error number is looked up first, and then the class of the SQLSTATE.
    private static final Map<String, Verdict> VERDICTS = Map.ofEntries(
            Map.entry("08", Verdict.CONNECTION_LOST), // reset, refusal, EOF, timeout, abort
            Map.entry("1053", Verdict.CONNECTION_LOST), // shutdown
            Map.entry("1927", Verdict.CONNECTION_LOST), // killed
            Map.entry("3169", Verdict.CONNECTION_LOST), // killed
            Map.entry("4031", Verdict.CONNECTION_LOST), // idle for too long
            Map.entry("1317", Verdict.CONNECTION_LOST), // cancelled; a CALL can then keep its locks
            Map.entry("1969", Verdict.CONNECTION_LOST), // MariaDB's statement timeout, which cancels likewise
            Map.entry("1180", Verdict.CONNECTION_LOST), // the commit failed half-way
            Map.entry("3100", Verdict.CONNECTION_LOST), // a replication hook failed, perhaps after the commit
            Map.entry("1047", Verdict.CONNECTION_LOST), // a Galera member is cut off; the others may have the commit
            Map.entry("1030", Verdict.CONNECTION_LOST), // the storage engine failed
            Map.entry("1040", Verdict.WRONG_SERVER), // too many connections
            Map.entry("1203", Verdict.WRONG_SERVER), // too many of this user's
            Map.entry("1226", Verdict.WRONG_SERVER), // likewise
            Map.entry("1290", Verdict.WRONG_SERVER), // a demoted primary, a replica, or Galera's former writer
            Map.entry("1792", Verdict.WRONG_SERVER), // a read-only transaction
            Map.entry("1836", Verdict.WRONG_SERVER), // innodb_read_only, as on an Aurora reader
            Map.entry("1015", Verdict.WRONG_SERVER), // likewise
            Map.entry("1036", Verdict.WRONG_SERVER), // likewise
            Map.entry("1205", Verdict.TRY_AGAIN), // lock timeout
            Map.entry("1213", Verdict.TRY_AGAIN), // deadlock, or a conflict in Galera
            Map.entry("3101", Verdict.TRY_AGAIN), // a conflict in Group Replication
            Map.entry("1020", Verdict.TRY_AGAIN), // a row has changed since it was read
            Map.entry("3024", Verdict.TRY_AGAIN), // MySQL's timeout of a query
            Map.entry("1412", Verdict.TRY_AGAIN), // the table was rebuilt meanwhile
            Map.entry("1021", Verdict.TRY_AGAIN), // the disk is full
            Map.entry("1114", Verdict.TRY_AGAIN), // likewise
            Map.entry("1041", Verdict.TRY_AGAIN), // out of memory
            Map.entry("1301", Verdict.BAD_DATA), // a value is larger than max_allowed_packet
            Map.entry("1644", Verdict.BAD_DATA), // raised by a trigger of the host's
            Map.entry("3819", Verdict.BAD_DATA), // a check of the host's
            Map.entry("22", Verdict.BAD_DATA),
            Map.entry("23", Verdict.BAD_DATA));

    private static final Set<Integer> WRONG_LOGINS = Set.of(
            1044, // no right to the database
            1045, // a wrong name or password
            1049, // no such database
            1130, // no right to connect from here
            1193, // an unknown variable in the URL
            1698, // a login that takes no password
            1862, // an expired password
            3118, // a locked account
            3159, // no TLS
            4151); // a locked account on MariaDB

    // A syntax error quotes the statement, and so its values.
    private static final Pattern QUOTED_VALUE = Pattern.compile("(?: near|(Duplicate entry| value):?) '.*");

    MySqlErrors(Predicate<SQLException> retryable) {
        super(retryable);
    }

    @Override
    protected Verdict byCode(SQLException error) {
        boolean coded = false;
        for (Throwable link : chain(error)) {
            if (link instanceof IOException || link instanceof Error) {
                return Verdict.CONNECTION_LOST;
            }
            if (link instanceof SQLException sql) {
                String state = Objects.requireNonNullElse(sql.getSQLState(), "");
                Verdict verdict = state.equals(NOT_FLUSHING)
                        ? Verdict.PERMANENT
                        : VERDICTS.getOrDefault(
                                Integer.toString(sql.getErrorCode()),
                                VERDICTS.get(state.substring(0, Math.min(2, state.length()))));
                if (verdict != null) {
                    return verdict;
                }
                coded |= sql.getErrorCode() > 0;
            }
        }
        // A pool that has no connection to give, and a driver whose connection is closed, name none of the server's
        // codes.
        return coded ? Verdict.PERMANENT : Verdict.CONNECTION_LOST;
    }

    @Override
    protected boolean isWrongLogin(SQLException link) {
        return refusesLogin(link);
    }

    static boolean refusesLogin(SQLException error) {
        return WRONG_LOGINS.contains(error.getErrorCode());
    }

    @Override
    protected boolean quotesData(SQLException error) {
        return super.quotesData(error)
                || chain(error).stream()
                        .anyMatch(link -> QUOTED_VALUE
                                .matcher(String.valueOf(link.getMessage()))
                                .find());
    }

    @Override
    protected String describe(SQLException error) {
        // A pool repeats its last failure's code under words of its own, so the deepest link with that code is taken.
        SQLException named = chain(error).stream()
                .filter(link -> link instanceof SQLException sql && sql.getErrorCode() > 0)
                .map(SQLException.class::cast)
                .reduce((outer, inner) -> inner.getErrorCode() == outer.getErrorCode() ? inner : outer)
                .orElse(error);
        String text = String.valueOf(named.getMessage()).lines().findFirst().orElse("");
        if (NOT_FLUSHING.equals(named.getSQLState())) {
            return "MySQL: " + text.replaceFirst("^\\(conn=\\d+\\) ", "")
                    + ", so a crash can lose what was acknowledged."
                    + " Change it on the server, or accept that with allowUnflushedCommits()";
        }
        // Connector/J has one text for all that can happen to a socket.
        String socket = chain(error).stream()
                .filter(link ->
                        link instanceof IOException && link.getMessage() != null && !text.contains(link.getMessage()))
                .map(link -> ": " + link.getMessage())
                .findFirst()
                .orElse("");
        return "MySQL: " + QUOTED_VALUE.matcher(text).replaceFirst("$1") + socket
                + (named.getErrorCode() > 0 ? " (error " + named.getErrorCode() + ")" : "");
    }

    static StoreException refused(String cause) {
        return new StoreException(StoreException.Kind.PERMANENT, "MySQL: " + cause, null);
    }
}
