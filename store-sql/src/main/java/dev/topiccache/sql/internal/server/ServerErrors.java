package dev.topiccache.sql.internal.server;

import dev.topiccache.spi.StoreException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Turns a database server's failures into a store's. Each kind of server says what its codes mean. */
public abstract class ServerErrors {
    /** What a failure says about the step and about its connection. */
    public enum Verdict {
        /** The connection is gone or must go. A commit that was on its way may have happened. */
        CONNECTION_LOST,
        /** Nothing happened, but this connection leads to a server that cannot serve us, such as a former primary. */
        WRONG_SERVER,
        /** The transaction was rolled back, and the connection is fine. */
        TRY_AGAIN,
        /** The server would not take some of the data. */
        BAD_DATA,
        /** Retrying cannot help. */
        PERMANENT;

        public boolean spoilsConnection() {
            return this == CONNECTION_LOST || this == WRONG_SERVER;
        }
    }

    private static final int MAX_CHAIN = 16;

    private final Predicate<SQLException> retryable;

    /** Takes the host's test for further failures that pass. */
    protected ServerErrors(Predicate<SQLException> retryable) {
        this.retryable = retryable;
    }

    protected abstract Verdict byCode(SQLException error);

    /** Tells whether one link of a failure to connect says that the login itself is wrong. */
    protected abstract boolean isWrongLogin(SQLException link);

    /** Returns one line that names the kind of server and the cause, and quotes no row. */
    protected abstract String describe(SQLException error);

    /** Tells whether a failure's own text may quote a row, so that it must not be kept as a cause. */
    protected boolean quotesData(SQLException error) {
        return byCode(error) == Verdict.BAD_DATA;
    }

    public final Verdict classify(SQLException error) {
        Verdict verdict = byCode(error);
        boolean lasts = verdict == Verdict.PERMANENT || verdict == Verdict.BAD_DATA;
        return lasts && hostRetries(error) ? Verdict.CONNECTION_LOST : verdict;
    }

    private boolean hostRetries(SQLException error) {
        try {
            return chain(error).stream().anyMatch(link -> link instanceof SQLException sql && retryable.test(sql));
        } catch (RuntimeException e) {
            // The failure that is being judged matters more.
            return false;
        }
    }

    /**
     * Translates a failure.
     *
     * @param committing whether a commit may have been on its way
     */
    public final StoreException translate(SQLException error, boolean committing) {
        Verdict verdict = classify(error);
        StoreException.Kind kind = switch (verdict) {
            case CONNECTION_LOST -> committing ? StoreException.Kind.IN_DOUBT : StoreException.Kind.TRANSIENT;
            case WRONG_SERVER, TRY_AGAIN -> StoreException.Kind.TRANSIENT;
            case BAD_DATA -> StoreException.Kind.REFUSED;
            case PERMANENT -> StoreException.Kind.PERMANENT;
        };
        return failure(kind, error);
    }

    /** Translates a failure to connect. It has sent nothing, and lasts only if the login itself is wrong. */
    public final StoreException translateLogin(SQLException error) {
        boolean wrong = chain(error).stream().anyMatch(link -> link instanceof SQLException sql && isWrongLogin(sql));
        return new StoreException(
                wrong && !hostRetries(error) ? StoreException.Kind.PERMANENT : StoreException.Kind.TRANSIENT,
                describe(error),
                error);
    }

    /** Translates a failure that may have followed a commit, whatever its code. */
    public final StoreException afterCommit(SQLException error) {
        return failure(StoreException.Kind.IN_DOUBT, error);
    }

    private StoreException failure(StoreException.Kind kind, SQLException error) {
        return new StoreException(kind, describe(error), quotesData(error) ? null : error);
    }

    /** Returns a failure, its causes and the failures that are chained behind it. */
    protected static List<Throwable> chain(SQLException error) {
        List<Throwable> links = new ArrayList<>(List.of(error));
        for (int i = 0; i < links.size() && links.size() < MAX_CHAIN; i++) {
            Throwable link = links.get(i);
            Stream.of(link.getCause(), link instanceof SQLException sql ? sql.getNextException() : null)
                    .filter(next -> next != null && !links.contains(next))
                    .forEach(links::add);
        }
        return links;
    }
}
