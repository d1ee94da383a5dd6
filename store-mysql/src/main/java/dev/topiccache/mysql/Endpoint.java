package dev.topiccache.mysql;

import dev.topiccache.sql.internal.server.ReadPool;
import java.time.Duration;
import java.util.function.Function;
import javax.sql.DataSource;

/** The way to a replica, or to whichever server is the primary: a pool of our own, or a share of the host's. */
final class Endpoint {
    private static final Duration POOL_WAIT = Duration.ofSeconds(2);
    private static final Duration REPLICA_POOL_WAIT = Duration.ofSeconds(1);

    private final Connections connections;
    private final MySqlServer server;
    private final DataSource source;
    private final Duration timeout;
    private final ReadPool pool;

    Endpoint(
            Connections connections,
            MySqlServer server,
            DataSource source,
            boolean replica,
            int size,
            Duration timeout) {
        this.connections = connections;
        this.server = server;
        this.source = source;
        this.timeout = timeout;
        this.pool = isHosts()
                ? ReadPool.shareOf(source, size)
                : ReadPool.over(
                        source,
                        replica ? "replica-pool" : "pool",
                        size,
                        replica ? REPLICA_POOL_WAIT : POOL_WAIT,
                        LentConnection.setting(server.sessionVariables(timeout)));
    }

    boolean isHosts() {
        return Connections.Origin.of(source) == Connections.Origin.HOST;
    }

    /** Tells whether a connection to a server that has become read-only is worth replacing. */
    boolean choosesPrimary() {
        return source instanceof UrlSource url && url.choosesPrimary();
    }

    /** Runs a short step on a pooled connection. */
    <T> T borrow(Function<LentConnection, T> step) {
        Connections.Origin origin = isHosts() ? Connections.Origin.HOST : Connections.Origin.OWN_POOL;
        return connections.isolation.run(() -> pool.inTurn(pooled -> {
            LentConnection lent = connections.take(pooled, origin, timeout, connection -> server);
            try {
                return step.apply(lent);
            } finally {
                lent.giveBack();
            }
        }));
    }

    /** Returns a connection beside the pooled ones, which is taken at its first use. */
    KeptConnection keep() {
        return new KeptConnection(
                connections,
                () -> connections.take(source, Connections.Origin.of(source), timeout, connection -> server),
                timeout);
    }

    void evictStale() {
        pool.evictStale();
    }

    void close() {
        pool.close(connections.threads);
    }
}
