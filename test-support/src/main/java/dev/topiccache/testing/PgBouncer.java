package dev.topiccache.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;

/** The installed PgBouncer, on loopback in front of one database. */
public final class PgBouncer implements AutoCloseable {
    private final TemporaryFolder folder;
    private final String url;

    private PgBouncer(TemporaryFolder folder, String url) {
        this.folder = folder;
        this.url = url;
    }

    /** Starts it with three server connections, which it hands out in turn so that session state gets lost. */
    public static PgBouncer inTransactionMode(TestPostgres target) {
        return start(target, "transaction", 3);
    }

    /** Starts it with a server connection for each client of a node. */
    public static PgBouncer inSessionMode(TestPostgres target) {
        return start(target, "session", 12);
    }

    private static PgBouncer start(TestPostgres target, String mode, int connections) {
        Path program =
                Programs.find("pgbouncer").orElseThrow(() -> new IllegalStateException("pgbouncer is not on PATH"));
        Path path = TemporaryFolder.create("topiccache-pgbouncer");
        TemporaryFolder folder = new TemporaryFolder(
                path,
                List.of(
                        "sh",
                        "-c",
                        "kill -s QUIT \"$(cat \"$0\")\"",
                        path.resolve("pid").toString()));
        int port = Programs.freePort();
        try {
            Files.writeString(path.resolve("users"), "\"%s\" \"%s\"%n".formatted(target.user(), target.password()));
            Files.write(
                    path.resolve("pgbouncer.ini"),
                    List.of(
                            "[databases]",
                            target.database() + " = host=" + target.host() + " port=" + target.port(),
                            "[pgbouncer]",
                            "listen_addr = 127.0.0.1",
                            "listen_port = " + port,
                            "unix_socket_dir =",
                            "auth_type = scram-sha-256",
                            "auth_file = " + path.resolve("users"),
                            "pidfile = " + path.resolve("pid"),
                            "logfile = " + path.resolve("log"),
                            "pool_mode = " + mode,
                            "default_pool_size = " + connections,
                            "server_round_robin = 1"));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Programs.giveToUnprivileged(path);
        Programs.run(Programs.unprivileged(
                List.of(program.toString(), "-d", path.resolve("pgbouncer.ini").toString())));
        awaitListening(port);
        return new PgBouncer(folder, target.urlThrough(port));
    }

    private static void awaitListening(int port) {
        for (int attempt = 0; ; attempt++) {
            try {
                new Socket(InetAddress.getLoopbackAddress(), port).close();
                return;
            } catch (IOException e) {
                if (attempt == 1500) {
                    throw new UncheckedIOException("PgBouncer did not start", e);
                }
                LockSupport.parkNanos(TimeUnit.MILLISECONDS.toNanos(20));
            }
        }
    }

    /** The JDBC URL, with credentials. */
    public String url() {
        return url;
    }

    @Override
    public void close() {
        folder.close();
    }
}
