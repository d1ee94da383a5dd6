package dev.topiccache.sqlite;

import dev.topiccache.spi.AppendPlan;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.AppendTransaction;
import dev.topiccache.sql.internal.waiting.WaitingAppends;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.sqlite.SQLiteErrorCode;

/** Appends in one immediate transaction, which excludes the writers of every process. */
final class SqliteAppender implements Appender {
    // A failure rolls the whole transaction back, so OR FAIL spares each statement a journal of its own.
    private static final String INSERT = "INSERT OR FAIL INTO topiccache_messages"
            + " (published_at, sequence, id, topic, size, expires_at, key_id, headers, payload) VALUES ";
    // ?1 is the batch's time, ?2 the sequence before the first row, and # the row's number.
    private static final String ROW = "(?1, ?2 + #, ?, ?, ?, ?, ?, ?, ?)";
    private static final int[] ROWS_PER_TEXT = {1000, 100, 10, 1};
    private static final List<String> INSERT_TEXTS = Arrays.stream(ROWS_PER_TEXT)
            .mapToObj(rows -> IntStream.rangeClosed(1, rows)
                    .mapToObj(row -> ROW.replace("#", Integer.toString(row)))
                    .collect(Collectors.joining(", ", INSERT, "")))
            .toList();

    private final SqliteDatabase database;
    private final AppendTransaction transaction;
    // The file may have been copied or restored before it was opened, so the first append opens an epoch.
    private volatile boolean epochOpened;
    private volatile long ownHead;

    SqliteAppender(SqliteDatabase database) {
        this.database = database;
        SqlBuilder q = SqlBuilder.of(database.dialect());
        WaitingAppends waiting = WaitingAppends.of(q);
        this.transaction = new AppendTransaction(q, database, SqliteAppender::insert, waiting::take, waiting::replace);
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
        Appended appended;
        try {
            // The unique index guards a first attempt, which spares it a lookup for each id.
            appended = commit(batch, routes, batch.doubtAfter() != NO_DOUBT);
        } catch (StoreException e) {
            if (!(e.getCause() instanceof SQLException cause
                    && SqliteErrors.is(cause, SQLiteErrorCode.SQLITE_CONSTRAINT))) {
                throw e;
            }
            appended = commit(batch, routes, true);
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

    private Appended commit(Batch batch, List<String> routes, boolean lookUpIds) {
        return database.write(Database.Intent.MAINTAIN, session -> {
            Appended appended = transaction.run(session, batch, routes, lookUpIds, !epochOpened);
            int added = batch.messages().size() - appended.skipped().size();
            // This is set before the commit, as the watcher may see that at once.
            ownHead = added == 0 ? ownHead : appended.previousHead() + added;
            return appended;
        });
    }

    private static void insert(Session session, AppendPlan plan) throws SQLException {
        List<NewMessage> messages = plan.messages();
        int done = 0;
        for (int size = 0; size < ROWS_PER_TEXT.length; size++) {
            int rows = ROWS_PER_TEXT[size];
            for (; messages.size() - done >= rows; done += rows) {
                int first = done;
                session.prepared(INSERT_TEXTS.get(size), statement -> {
                    int index = 1;
                    statement.setLong(index++, plan.time());
                    statement.setLong(index++, plan.sequence(first) - 1);
                    for (NewMessage message : messages.subList(first, first + rows)) {
                        statement.setString(index++, message.id());
                        statement.setString(index++, message.topic());
                        statement.setInt(index++, message.size());
                        statement.setLong(index++, plan.expiresAt(message));
                        statement.setString(index++, message.body().keyId());
                        statement.setBytes(index++, message.body().headers());
                        statement.setBytes(index++, message.body().payload());
                    }
                    return statement.executeUpdate();
                });
            }
        }
    }
}
