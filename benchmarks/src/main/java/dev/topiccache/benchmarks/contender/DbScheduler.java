package dev.topiccache.benchmarks.contender;

import com.github.kagkarlsson.scheduler.Scheduler;
import com.github.kagkarlsson.scheduler.serializer.Serializer;
import com.github.kagkarlsson.scheduler.task.TaskInstance;
import com.github.kagkarlsson.scheduler.task.helper.OneTimeTask;
import com.github.kagkarlsson.scheduler.task.helper.Tasks;
import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.topiccache.testing.Sql;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;

/** db-scheduler with lock-and-fetch polling, and a task that does nothing but note that it ran. */
public final class DbScheduler implements AutoCloseable {
    // Each execution ends with a commit of its own, and many threads let those share a flush.
    private static final int THREADS = 50;
    private static final double REFILL_AT_PER_THREAD = 4;
    private static final double FETCH_PER_THREAD = 20;
    private static final long PATIENCE_MINUTES = 10;

    private final Database.Schema schema;
    private final HikariDataSource pool;

    DbScheduler(Database.Schema schema) {
        this.schema = schema;
        schema.sql()
                .execute(
                        "CREATE SCHEMA " + schema.name(),
                        """
                        CREATE TABLE scheduled_tasks (
                            task_name text, task_instance text, PRIMARY KEY (task_name, task_instance),
                            version bigint NOT NULL, picked boolean NOT NULL, execution_time timestamptz NOT NULL,
                            last_heartbeat timestamptz, last_success timestamptz, last_failure timestamptz,
                            consecutive_failures integer, priority smallint, picked_by text, task_data bytea)""",
                        "CREATE INDEX ON scheduled_tasks (execution_time)",
                        "CREATE INDEX ON scheduled_tasks (last_heartbeat)");
        HikariConfig configuration = new HikariConfig();
        configuration.setJdbcUrl(schema.url() + "&reWriteBatchedInserts=true");
        configuration.setMaximumPoolSize(THREADS + 2);
        pool = new HikariDataSource(configuration);
    }

    /** Its name and version. */
    public static String title() throws IOException {
        Properties artifact = new Properties();
        try (InputStream pom = Scheduler.class.getResourceAsStream(
                "/META-INF/maven/com.github.kagkarlsson/db-scheduler/pom.properties")) {
            if (pom != null) {
                artifact.load(pom);
            }
        }
        return ("db-scheduler " + artifact.getProperty("version", "")).strip();
    }

    /** Schedules tasks while no scheduler runs, and returns the seconds that a new one takes to complete them all. */
    public double fire(int count) throws Exception {
        Set<Long> ran = ConcurrentHashMap.newKeySet();
        CountDownLatch toRun = new CountDownLatch(count);
        OneTimeTask<byte[]> task = Tasks.oneTime("message", byte[].class).execute((instance, context) -> {
            ran.add(Workload.number(instance.getData()));
            toRun.countDown();
        });
        Scheduler scheduler = Scheduler.create(pool, task)
                .threads(THREADS)
                .pollUsingLockAndFetch(REFILL_AT_PER_THREAD, FETCH_PER_THREAD)
                .pollingInterval(Duration.ofMillis(100))
                .serializer(new AsItIs())
                .build();
        scheduler.scheduleBatch(
                IntStream.range(0, count)
                        .<TaskInstance<?>>mapToObj(
                                number -> task.instance(Integer.toString(number), Workload.payload(number))),
                Instant.now());
        schema.vacuum();
        schema.checkpoint();
        double seconds;
        try (Connection observer = schema.connect()) {
            seconds = Work.seconds(() -> {
                scheduler.start();
                long deadline = System.nanoTime() + TimeUnit.MINUTES.toNanos(PATIENCE_MINUTES);
                toRun.await(PATIENCE_MINUTES, TimeUnit.MINUTES);
                while (!Sql.rows(observer, "SELECT 1 FROM scheduled_tasks LIMIT 1")
                        .isEmpty()) {
                    if (System.nanoTime() - deadline > 0) {
                        throw new IllegalStateException("db-scheduler did not complete its tasks");
                    }
                    TimeUnit.MILLISECONDS.sleep(10);
                }
            });
        } finally {
            scheduler.stop();
        }
        Arrivals.checkCount("tasks that db-scheduler ran", ran.size(), count);
        schema.sql().execute("TRUNCATE scheduled_tasks");
        schema.checkpoint();
        return seconds;
    }

    @Override
    public void close() {
        pool.close();
        schema.delete();
    }

    /** Spares the peer the cost of Java serialization. */
    private static final class AsItIs implements Serializer {
        @Override
        public byte[] serialize(Object data) {
            return (byte[]) data;
        }

        @Override
        public <T> T deserialize(Class<T> type, byte[] data) {
            return type.cast(data);
        }
    }
}
