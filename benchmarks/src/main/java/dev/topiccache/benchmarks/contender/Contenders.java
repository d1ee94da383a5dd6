package dev.topiccache.benchmarks.contender;

import dev.topiccache.TopicCache;
import dev.topiccache.testing.MySqlProcess;
import dev.topiccache.testing.PostgresCluster;
import dev.topiccache.testing.Programs;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TemporaryFolder;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Starts servers and fills logs as they are first needed. The standard logs are kept for later scenarios; what a
 * {@code new…} method returns is the caller's to close.
 */
public final class Contenders implements AutoCloseable {
    private static final int FILL_STEP = 1_000_000;

    private final int messages;
    private final PrintWriter progress;
    private final Deque<AutoCloseable> started = new ArrayDeque<>();
    private final TemporaryFolder folder =
            owned(new TemporaryFolder(TemporaryFolder.create("topiccache-benchmarks"), List.of()));
    private final Set<String> versions = new TreeSet<>();
    private final Map<Store, CacheLog> ours = new EnumMap<>(Store.class);
    private @Nullable PostgresCluster postgres;
    private @Nullable MySqlProcess mySql;
    private @Nullable NatsServer nats;
    private @Nullable NatsServer flushingNats;
    private @Nullable JetStreamLog jetStream;
    private int names;

    /** Each standard log is filled with {@code messages}. */
    public Contenders(int messages, PrintWriter progress) {
        this.messages = messages;
        this.progress = progress;
    }

    public CacheLog ours(Store store) throws Exception {
        CacheLog log = ours.get(store);
        if (log == null) {
            log = owned(newLog(store, Workload.STANDARD, messages, UnaryOperator.identity()));
            ours.put(store, log);
        }
        return log;
    }

    public CacheLog newLog(Store store, Workload workload, long size, UnaryOperator<TopicCache.Builder> options)
            throws Exception {
        Database database = switch (store) {
            case SQLITE -> newFile();
            case POSTGRES -> newSchema();
            case MYSQL -> newMySqlDatabase();
        };
        return filled(new CacheLog(database, workload, options), size, database);
    }

    public JetStreamLog jetStream() throws Exception {
        if (jetStream == null) {
            jetStream = owned(filled(new JetStreamLog(nats(), "log", false), messages, null));
        }
        return jetStream;
    }

    /** An empty stream that can be subscribed to. */
    public JetStreamLog newRepublishingStream() throws Exception {
        return new JetStreamLog(nats(), "stream" + names++, true);
    }

    /** An empty stream on a server that flushes each message before it acknowledges it. */
    public JetStreamLog newFlushingStream() throws Exception {
        if (flushingNats == null) {
            flushingNats = owned(new NatsServer(true));
        }
        return new JetStreamLog(flushingNats, "stream" + names++, false);
    }

    public RedisLog newRedis() throws Exception {
        versions.add(Program.REDIS.version());
        return filled(new RedisLog(), messages, null);
    }

    public MessageTable newMessageTable() throws Exception {
        Database.Schema schema = newSchema();
        return filled(new MessageTable(schema), messages, schema);
    }

    public MultiRowInserts newMultiRowInserts() throws Exception {
        return filled(new MultiRowInserts(newMySqlDatabase()), messages, null);
    }

    public DbScheduler newDbScheduler() throws IOException {
        versions.add(DbScheduler.title());
        return new DbScheduler(newSchema());
    }

    /** The programs that have taken part so far. */
    public List<String> versions() {
        return List.copyOf(versions);
    }

    /** Keeps one contender's garbage and unwritten pages out of the next one's turn. */
    public static void quiesce() {
        Programs.run(List.of("sync"));
        System.gc();
    }

    private <T extends Log & AutoCloseable> T filled(T log, long size, @Nullable Database database) throws Exception {
        try {
            while (log.size() < size) {
                int step = (int) Math.min(FILL_STEP, size - log.size());
                double seconds = Work.seconds(() -> log.publish(step));
                progress.println(String.format(
                        Locale.ROOT, "  filling %s: %,d messages, at %,.0f/s", log.name(), log.size(), step / seconds));
            }
            if (database instanceof Database.Schema schema) {
                schema.vacuum();
            }
            log.settle();
            return log;
        } catch (Exception e) {
            try (log) {
                throw e;
            }
        }
    }

    private Database newFile() {
        versions.add("SQLite " + Sql.on("jdbc:sqlite::memory:").text("SELECT sqlite_version()"));
        return new Database.File(folder.path().resolve("log" + names++ + ".db"));
    }

    private Database.Schema newSchema() {
        if (postgres == null) {
            postgres = owned(PostgresCluster.create("shared_buffers = 512MB", "max_wal_size = 4GB"));
            versions.add("PostgreSQL " + postgres.sql().text("SELECT split_part(version(), ' ', 2)"));
        }
        return new Database.Schema(postgres.url(), "log" + names++);
    }

    private Database.MySql newMySqlDatabase() {
        if (mySql == null) {
            boolean mariaDb = MySqlProcess.isMariaDb();
            mySql = owned(MySqlProcess.create(
                    "--log-bin=binlog",
                    "--innodb-buffer-pool-size=512M",
                    mariaDb ? "--innodb-log-file-size=1G" : "--innodb-redo-log-capacity=1G"));
            versions.add(
                    (mariaDb ? "MariaDB " : "MySQL ") + mySql.sql().text("SELECT substring_index(version(), '-', 1)"));
        }
        return new Database.MySql(mySql.database().newDatabase());
    }

    private NatsServer nats() throws IOException, InterruptedException {
        if (nats == null) {
            nats = owned(new NatsServer(false));
            versions.add(Program.NATS.version());
        }
        return nats;
    }

    private <T extends AutoCloseable> T owned(T resource) {
        started.push(resource);
        return resource;
    }

    @Override
    public void close() {
        while (!started.isEmpty()) {
            try {
                started.pop().close();
            } catch (Exception e) {
                progress.println("warning: cleaning up failed: " + e);
            }
        }
    }
}
