package dev.topiccache.sqlite;

import dev.topiccache.spi.Appender;
import dev.topiccache.spi.Conditions;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.AppendTransaction;
import dev.topiccache.sql.internal.waiting.WaitingAppends;
import java.sql.SQLException;
import java.util.List;
import org.sqlite.SQLiteErrorCode;

/** Appends in one immediate transaction, which excludes the writers of every process. */
final class SqliteAppender implements Appender {
    private final SqliteDatabase database;
    private final AppendTransaction transaction;
    // The file may have been copied or restored before it was opened, so the first append opens an epoch.
    private volatile boolean epochOpened;
    private volatile long ownHead;

    SqliteAppender(SqliteDatabase database) {
        this.database = database;
        SqlBuilder q = SqlBuilder.of(database.dialect());
        WaitingAppends waiting = WaitingAppends.of(q);
        this.transaction = new AppendTransaction(q, database, MessageInserts::insert, waiting::take, waiting::replace);
    }

    /** Returns the head that this node's latest append made. */
    long ownHead() {
        return ownHead;
    }

    @Override
    public Appended append(Batch batch) {
        return append(batch, List.of());
    }

    @Override
    public Appended append(Batch batch, List<String> routes) {
        return append(batch, routes, Conditions.NONE);
    }

    @Override
    public Appended append(Batch batch, Conditions conditions) {
        return append(batch, List.of(), conditions);
    }

    private Appended append(Batch batch, List<String> routes, Conditions conditions) {
        Appended appended;
        try {
            // The unique index guards a first attempt, which spares it a lookup for each id.
            appended = commit(batch, routes, conditions, batch.doubtAfter() != NO_DOUBT);
        } catch (StoreException e) {
            if (!(e.getCause() instanceof SQLException cause
                    && SqliteErrors.is(cause, SQLiteErrorCode.SQLITE_CONSTRAINT))) {
                throw e;
            }
            appended = commit(batch, routes, conditions, true);
        }
        if (appended.skipped().size() < batch.messages().size()) {
            epochOpened = true;
        }
        return appended;
    }

    @Override
    public void abort() {
        database.abortWrite();
    }

    private Appended commit(Batch batch, List<String> routes, Conditions conditions, boolean lookUpIds) {
        return database.write(Database.Intent.MAINTAIN, session -> {
            Appended appended = transaction.run(session, batch, routes, conditions, lookUpIds, !epochOpened);
            int added = batch.messages().size() - appended.skipped().size();
            // This is set before the commit, as the watcher may see that at once.
            ownHead = added == 0 ? ownHead : appended.previousHead() + added;
            return appended;
        });
    }
}
