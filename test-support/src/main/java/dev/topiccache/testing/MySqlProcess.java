package dev.topiccache.testing;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A temporary MySQL or MariaDB server on loopback that flushes at commit, and that a test may stop, crash, copy and
 * promote. It goes away on {@link #close} or with the JVM.
 *
 * <p>{@code TOPICCACHE_TEST_MYSQL_BIN} names the program, {@code mysqld} or {@code mariadbd}. Without it, one of them
 * must be on {@code PATH}.
 */
public final class MySqlProcess implements AutoCloseable {
    private static final String VARIABLE = "TOPICCACHE_TEST_MYSQL_BIN";
    private static final Path PROGRAM = locate();
    private static final boolean MARIADB =
            Programs.run(List.of(PROGRAM.toString(), "--version")).contains("MariaDB");
    private static final String USER = "topiccache";
    private static final String PASSWORD =
            "pw" + UUID.randomUUID().toString().replace("-", "").substring(4);
    private static final Path TEMPLATE = initialize();

    private final Path parent;
    private final TemporaryFolder folder;
    private final Path data;
    private final int port = Programs.freePort();
    private final List<String> options;
    private volatile @Nullable Process process;

    private MySqlProcess(Path source, Path parent, List<String> options) {
        this.parent = parent;
        this.options = options;
        Path path = TemporaryFolder.create(parent, "topiccache-mysql");
        data = path.resolve("data");
        // The file can outlive its server, and the number may have gone to a stranger since.
        String kill =
                "pid=$(cat \"$0/pid\") && ps -p \"$pid\" -o args= | grep -qF \"$0\" && kill -9 \"$pid\" && sleep 0.2";
        folder = new TemporaryFolder(path, List.of("sh", "-c", kill, path.toString()));
        copy(source);
    }

    /** Starts a new server, with options such as {@code --log-bin}. */
    public static MySqlProcess create(String... options) {
        return createIn(Path.of(System.getProperty("java.io.tmpdir")), options);
    }

    /** Like {@link #create}, with the files of the server and of its copies below a folder. */
    public static MySqlProcess createIn(Path parent, String... options) {
        MySqlProcess server = new MySqlProcess(TEMPLATE, parent, List.of(options));
        server.start();
        return server;
    }

    public static boolean isMariaDb() {
        return MARIADB;
    }

    /** Finds a program that comes with the server, by MySQL's name for it or by MariaDB's. */
    public static Path tool(String ofMySql, String ofMariaDb) {
        String name = MARIADB ? ofMariaDb : ofMySql;
        return Optional.of(PROGRAM.resolveSibling(name))
                .filter(Files::isExecutable)
                .or(() -> Programs.find(name))
                .orElseThrow(() -> new IllegalStateException(name + " is not installed"));
    }

    /** The database {@code app}, with every privilege, through the server's own maker's driver. */
    public TestMySql database() {
        return TestMySql.at("jdbc:%s://%s/app?user=%s&password=%s&sslMode=%s&allowPublicKeyRetrieval=true"
                .formatted(MARIADB ? "mariadb" : "mysql", address(), USER, PASSWORD, MARIADB ? "disable" : "DISABLED"));
    }

    public String url() {
        return database().url();
    }

    public int port() {
        return port;
    }

    /** {@code host:port}, for a URL that lists several servers. */
    public String address() {
        return "127.0.0.1:" + port;
    }

    public Sql sql() {
        return database().sql();
    }

    /** The server's process, if it runs. */
    public Optional<ProcessHandle> process() {
        return Optional.ofNullable(process).filter(Process::isAlive).map(Process::toHandle);
    }

    /** Everything that the server has logged. */
    public String log() {
        try {
            return Files.readString(folder.path().resolve("server.log"), ISO_8859_1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Starts the stopped server again, on the same port, and waits until it takes connections. Options last for this run. */
    public void start(String... more) {
        List<String> command = new ArrayList<>(baseCommand(PROGRAM, data));
        command.addAll(List.of(
                "--bind-address=127.0.0.1",
                "--port=" + port,
                "--server-id=" + port,
                "--socket=" + folder.path().resolve("socket"),
                "--pid-file=" + folder.path().resolve("pid"),
                "--init-file=" + TEMPLATE.resolveSibling("init.sql"),
                "--relay-log=relay",
                "--skip-name-resolve",
                "--max-connections=400",
                "--sync-binlog=1",
                "--performance-schema=OFF",
                "--skip-log-bin"));
        command.addAll(MARIADB ? List.of() : List.of("--mysqlx=OFF", "--tls-version="));
        command.addAll(options);
        command.addAll(List.of(more));
        try {
            Process started = new ProcessBuilder(command)
                    .redirectErrorStream(true)
                    .redirectOutput(Redirect.appendTo(
                            folder.path().resolve("server.log").toFile()))
                    .start();
            process = started;
            await("the server's start", () -> {
                if (!started.isAlive()) {
                    throw new IllegalStateException("The server did not start:\n" + log());
                }
                return answers();
            });
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private boolean answers() {
        try (Connection connection = sql().connect()) {
            return connection.isValid(10);
        } catch (SQLException notYet) {
            return false;
        }
    }

    /** Ends all sessions and shuts down cleanly. */
    public void stop() {
        end(Process::destroy);
    }

    /** Sends SIGKILL, so that the next {@link #start} has to recover. */
    public void crash() {
        end(Process::destroyForcibly);
    }

    private void end(Consumer<Process> signal) {
        Process running = process;
        if (running != null) {
            signal.accept(running);
            await("the server's end", () -> !running.isAlive());
        }
    }

    public void restart() {
        stop();
        start();
    }

    /** Restarts this server to take a cold backup of it, and returns the backup as a stopped server. */
    public MySqlProcess backup() {
        stop();
        try {
            return new MySqlProcess(data, parent, options);
        } finally {
            start();
        }
    }

    /** Puts a backup's files in place of this server's, and starts it again. */
    public void restore(MySqlProcess backup) {
        stop();
        Programs.run(List.of("rm", "-rf", data.toString()));
        copy(backup.data);
        start();
    }

    /** Starts an asynchronous, read-only replica of a server with {@code --log-bin}, which is restarted for the copy. */
    public MySqlProcess replica() {
        MySqlProcess replica = backup();
        Programs.run(List.of("rm", "-f", replica.data.resolve("auto.cnf").toString()));
        replica.start();
        replica.follow(this, binlogPosition());
        return replica;
    }

    /** Makes this server read-only, and a replica of another from a position of its {@link #binlogPosition}. */
    public void follow(MySqlProcess primary, List<String> position) {
        String source = "CHANGE REPLICATION SOURCE TO SOURCE_HOST = '127.0.0.1', SOURCE_PORT = %d, SOURCE_USER = '%s',"
                + " SOURCE_PASSWORD = '%s', SOURCE_LOG_FILE = '%s', SOURCE_LOG_POS = %s, SOURCE_CONNECT_RETRY = 1";
        String change = MARIADB
                ? source.replace("REPLICATION SOURCE", "MASTER").replace("SOURCE_", "MASTER_")
                : source + ", SOURCE_SSL = 0, GET_SOURCE_PUBLIC_KEY = 1";
        sql().execute(
                        "SET GLOBAL read_only = ON",
                        change.formatted(primary.port, USER, PASSWORD, position.get(0), position.get(1)),
                        "START REPLICA");
    }

    /** The file and the offset at which the binary log ends. */
    public List<String> binlogPosition() {
        return List.of(sql().text(MARIADB ? "SHOW MASTER STATUS" : "SHOW BINARY LOG STATUS")
                        .split("\\|"))
                .subList(0, 2);
    }

    /** Waits until this replica has applied all that the primary has committed. */
    public void awaitReplayOf(MySqlProcess primary) {
        List<String> position = primary.binlogPosition();
        String applied = sql().text("SELECT %s_POS_WAIT('%s', %s, 60) >= 0"
                .formatted(MARIADB ? "MASTER" : "SOURCE", position.get(0), position.get(1)));
        if (!applied.equals("1")) {
            throw new IllegalStateException("The replica did not catch up:\n" + log());
        }
    }

    /** Waits until this replica has lost its primary, and has applied all that it had received. */
    public void awaitReplayOfReceived() {
        await(
                "the end of the stream",
                () -> !replicaStatus("Replica_IO_Running", "Slave_IO_Running").equals("Yes"));
        await(
                "the relay log's end",
                () -> replicaStatus("Replica_SQL_Running_State", "Slave_SQL_Running_State")
                        .contains("has read all relay log"));
    }

    private String replicaStatus(String ofMySql, String ofMariaDb) {
        try (Connection connection = sql().connect();
                Statement statement = connection.createStatement();
                ResultSet row = statement.executeQuery("SHOW REPLICA STATUS")) {
            row.next();
            return row.getString(MARIADB ? ofMariaDb : ofMySql);
        } catch (SQLException e) {
            throw new IllegalStateException(e);
        }
    }

    /** Makes the replication semi-synchronous: no commit of the primary's shows until this replica has received it. */
    public void confirmCommitsOf(MySqlProcess primary) {
        if (!MARIADB) {
            primary.sql()
                    .execute("SET sql_log_bin = 0", "INSTALL PLUGIN rpl_semi_sync_source SONAME 'semisync_source.so'");
            sql().execute("INSTALL PLUGIN rpl_semi_sync_replica SONAME 'semisync_replica.so'");
        }
        String source = "rpl_semi_sync_" + (MARIADB ? "master" : "source");
        String set = "SET GLOBAL " + source;
        primary.sql().execute(set + "_wait_point = AFTER_SYNC", set + "_timeout = 3600000", set + "_enabled = ON");
        pauseReplay();
        sql().execute("SET GLOBAL rpl_semi_sync_" + (MARIADB ? "slave" : "replica") + "_enabled = ON");
        resumeReplay();
        await(
                "the replica's connection",
                () -> primary.sql()
                        .text("SHOW STATUS LIKE '" + source + "_clients'")
                        .endsWith("|1"));
    }

    /** Makes this replica lag: it answers queries, but receives and applies nothing. */
    public void pauseReplay() {
        sql().execute("STOP REPLICA");
    }

    public void resumeReplay() {
        sql().execute("START REPLICA");
    }

    /** Makes this replica a primary, without whatever it has not applied. */
    public void promote() {
        sql().execute("STOP REPLICA", "RESET REPLICA ALL", "SET GLOBAL read_only = OFF");
    }

    /** Stops the server if it runs, and removes its files. */
    @Override
    public void close() {
        crash();
        folder.close();
    }

    private void await(String what, BooleanSupplier condition) {
        long start = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (System.nanoTime() - start > TimeUnit.MINUTES.toNanos(2)) {
                throw new IllegalStateException("Waited two minutes for " + what + "\n" + log());
            }
            LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
        }
    }

    private void copy(Path source) {
        Programs.run(List.of("cp", "-Rp", source.toString(), data.toString()));
    }

    private static List<String> baseCommand(Path program, Path data) {
        return List.of(
                program.toString(),
                "--no-defaults",
                "--user=" + System.getProperty("user.name"),
                "--datadir=" + data,
                // A server that starts deletes the temporary tables that it finds there.
                "--tmpdir=" + data.getParent(),
                MARIADB ? "--innodb-log-file-size=64M" : "--innodb-redo-log-capacity=64M");
    }

    private static Path locate() {
        String chosen = System.getenv().getOrDefault(VARIABLE, "");
        return (chosen.isBlank()
                        ? Programs.find("mysqld").or(() -> Programs.find("mariadbd"))
                        : Optional.of(Path.of(chosen).toAbsolutePath()).filter(Files::isRegularFile))
                .orElseThrow(() -> new IllegalStateException(
                        "Found neither mysqld nor mariadbd. Install one, or name the program in " + VARIABLE));
    }

    /** Makes a data folder once per JVM; copying it is several times faster. */
    private static Path initialize() {
        Path folder = new TemporaryFolder(
                        TemporaryFolder.create(TemporaryFolder.fastestParent(), "topiccache-mysql-template"), List.of())
                .path();
        Path data = folder.resolve("data");
        List<String> command = new ArrayList<>(baseCommand(tool("mysqld", "mariadb-install-db"), data));
        command.addAll(
                MARIADB
                        ? List.of("--auth-root-authentication-method=normal", "--skip-test-db")
                        : List.of("--initialize-insecure"));
        Programs.run(command);
        try {
            Files.writeString(folder.resolve("init.sql"), """
                SET sql_log_bin = 0;
                CREATE USER IF NOT EXISTS %1$s IDENTIFIED BY '%2$s';
                GRANT ALL ON *.* TO %1$s WITH GRANT OPTION;
                CREATE DATABASE IF NOT EXISTS app;
                """.formatted(USER, PASSWORD));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return data;
    }
}
