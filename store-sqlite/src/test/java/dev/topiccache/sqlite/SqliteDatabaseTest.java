package dev.topiccache.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.TopicCache;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Errors, interrupts and statements that do not end. None may keep a connection or the write lock. */
class SqliteDatabaseTest extends NodeFixture {
    private static final Sql ONE = Sql.of("SELECT 1");
    private static final Sql ENDLESS =
            Sql.of("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT count(*) FROM n");

    @TempDir
    static Path folder;

    private final StoreFile place = StoreFile.in(folder);

    private SqliteDatabase open(SqliteFile file) {
        SqliteDatabase database = new SqliteDatabase(file, file.openWriter(SqliteFile.MIGRATIONS, false), 1);
        closing(database::close);
        return database;
    }

    private SqliteFile file() {
        return new SqliteFile(place.path(), Clock.systemUTC());
    }

    private static long one(Session session) throws SQLException {
        return session.call(ONE).number();
    }

    private void assertWriteLockIsFree() {
        place.sql().execute("PRAGMA busy_timeout = 0", "BEGIN IMMEDIATE", "COMMIT");
    }

    @Test
    void aRollbackThatRunsOutOfMemoryIsRepeated() throws SQLException {
        SqliteFile file = file();
        open(file);
        Connection real = place.sql().connect();
        AtomicInteger shortages = new AtomicInteger();
        Connection starved = (Connection) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {Connection.class}, (proxy, method, arguments) -> {
                    if (shortages.getAndUpdate(left -> Math.max(0, left - 1)) > 0) {
                        throw new OutOfMemoryError("made by the test");
                    }
                    try {
                        return method.invoke(real, arguments);
                    } catch (InvocationTargetException e) {
                        throw e.getCause();
                    }
                });
        SqliteDatabase database = new SqliteDatabase(file, new SqliteSession(starved, file.clock, true), 1);
        closing(database::close);

        assertThatThrownBy(() -> database.write(Database.Intent.WRITE, session -> {
                    shortages.set(4);
                    return one(session);
                }))
                .isInstanceOf(OutOfMemoryError.class);

        assertWriteLockIsFree();
        assertThat(database.write(Database.Intent.WRITE, SqliteDatabaseTest::one))
                .isEqualTo(1);
    }

    @Test
    void aReadThatFailsInATransactionDoesNotKeepIt() {
        SqliteDatabase database = open(file());
        place.sql().execute("CREATE TABLE notes (note text)");
        Sql count = Sql.of("SELECT count(*) FROM notes");
        assertThatThrownBy(() -> database.read(session -> {
                    ((SqliteSession) session).execute("BEGIN");
                    session.call(count).number();
                    throw new OutOfMemoryError("made by the test");
                }))
                .isInstanceOf(OutOfMemoryError.class);

        place.sql().execute("INSERT INTO notes VALUES ('new')");

        assertThat(database.<Long>read(session -> session.call(count).number())).isEqualTo(1);
    }

    @Test
    void anInterruptWhileWaitingForAConnectionFailsNothingAndStaysSet() {
        SqliteDatabase database = open(file());
        FutureTask<Boolean> waiting = new FutureTask<>(() -> {
            database.read(SqliteDatabaseTest::one);
            return Thread.interrupted();
        });
        Thread thread = new Thread(waiting);

        database.read(session -> {
            thread.start();
            Await.until("the wait", () -> thread.getState() == Thread.State.TIMED_WAITING);
            thread.interrupt();
            Await.until("the interrupt to arrive", () -> !thread.isInterrupted() || waiting.isDone());
            return true;
        });

        assertThat(Await.result(waiting)).isTrue();
    }

    @Test
    void aWaitForTheLockDoesNotSpinWhileTheInterruptFlagIsSet() {
        LockWait wait = new LockWait();
        Thread.currentThread().interrupt();

        int calls = 0;
        while (wait.callback(calls) != 0) {
            calls++;
        }

        assertThat(Thread.interrupted()).isTrue();
        assertThat(calls).as("pauses of 0.2 ms in half a second").isLessThanOrEqualTo(2500);
    }

    @Test
    void aStatementThatRunsTooLongIsStoppedAndItsConnectionServesAgain() {
        SqliteDatabase database = open(new SqliteFile(place.path(), Clock.systemUTC(), Duration.ofMillis(100)));

        assertStopped(inBackground(
                () -> database.read(session -> session.call(ENDLESS).number())));
        assertStopped(inBackground(() -> database.write(
                Database.Intent.WRITE, session -> session.call(ENDLESS).number())));

        assertWriteLockIsFree();
        assertThat(database.read(SqliteDatabaseTest::one)).isEqualTo(1);
    }

    @Test
    void anAbortedWriteIsUndoneAndTheNextIsNotAborted() {
        SqliteDatabase database = open(new SqliteFile(place.path(), Clock.systemUTC(), NEVER));
        place.sql().execute("CREATE TABLE notes (note integer)");
        Sql insert = Sql.of("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 5000)"
                + " INSERT INTO notes SELECT i FROM n");

        assertStopped(inBackground(() -> database.write(Database.Intent.WRITE, session -> {
            session.call(insert).update();
            database.abortWrite();
            return session.call(ENDLESS).number();
        })));
        database.write(Database.Intent.WRITE, session -> session.call(insert).update());

        assertThat(place.sql().number("SELECT count(*) FROM notes")).isEqualTo(5000);
    }

    private static void assertStopped(Future<?> step) {
        StoreException failure = Await.failure(StoreException.class, step);
        assertThat(failure).hasMessageContaining("took too long");
        assertThat(failure.kind()).isEqualTo(StoreException.Kind.TRANSIENT);
    }

    @Test
    void theWatcherOutlivesAnError() {
        MessageStore store = closing(place.open());
        TopicCache other = manualNode(place.open());
        other.publish("t", "m");
        AtomicBoolean failed = new AtomicBoolean();
        CompletableFuture<Long> told = new CompletableFuture<>();

        store.watch(head -> {
            if (!failed.getAndSet(true)) {
                throw new OutOfMemoryError("made by the test");
            }
            told.complete(head);
        });

        assertThat(Await.result(told)).isEqualTo(1);
    }
}
