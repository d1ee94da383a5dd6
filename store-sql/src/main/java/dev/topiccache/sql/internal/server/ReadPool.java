package dev.topiccache.sql.internal.server;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.topiccache.spi.StoreException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;

/** The connections for a store's short steps: a pool of its own, or a bounded share of the host's. */
public final class ReadPool {
    public static final Duration CONNECTION_LIFETIME = Duration.ofMinutes(30);

    private static final Duration PERMIT_WAIT = Duration.ofSeconds(5);

    private final DataSource source;
    private final Semaphore permits;
    private final AtomicLong evictedAt = new AtomicLong(System.nanoTime() - TimeUnit.SECONDS.toNanos(1));
    private final @Nullable HikariDataSource own;

    private ReadPool(DataSource source, @Nullable HikariDataSource own, int size) {
        this.source = source;
        this.own = own;
        this.permits = new Semaphore(size, true);
    }

    public static ReadPool shareOf(DataSource hosts, int size) {
        return new ReadPool(hosts, null, size);
    }

    /** Opens a pool, which runs {@code setUp} on each new connection. */
    public static ReadPool over(DataSource driver, String name, int size, Duration wait, @Nullable String setUp) {
        HikariConfig config = new HikariConfig();
        config.setPoolName("topiccache-" + name);
        // Given a URL instead, the pool would change the JVM-wide login timeout.
        config.setDataSource(driver);
        config.setMaximumPoolSize(size);
        config.setMinimumIdle(0);
        config.setInitializationFailTimeout(-1);
        config.setConnectionTimeout(wait.toMillis());
        config.setValidationTimeout(wait.toMillis() / 2);
        config.setIdleTimeout(Duration.ofMinutes(5).toMillis());
        config.setKeepaliveTime(Duration.ofMinutes(2).toMillis());
        config.setMaxLifetime(CONNECTION_LIFETIME.toMillis());
        config.setConnectionInitSql(setUp);
        HikariDataSource pool = new HikariDataSource(config);
        return new ReadPool(pool, pool, size);
    }

    /** Runs a step, which takes one connection from the source, once it is its turn. */
    public <T> T inTurn(Function<DataSource, T> step) {
        try {
            if (!permits.tryAcquire(PERMIT_WAIT.toMillis(), TimeUnit.MILLISECONDS)) {
                throw new StoreException(
                        StoreException.Kind.TRANSIENT, "all of this node's connections are busy", null);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new StoreException(StoreException.Kind.TRANSIENT, "interrupted while waiting for a connection", e);
        }
        try {
            return step.apply(source);
        } finally {
            permits.release();
        }
    }

    /** Drops our pool's other connections too, which likely lead to the same server. At most once a second. */
    public void evictStale() {
        long last = evictedAt.get();
        long now = System.nanoTime();
        if (own != null && now - last >= TimeUnit.SECONDS.toNanos(1) && evictedAt.compareAndSet(last, now)) {
            own.getHikariPoolMXBean().softEvictConnections();
        }
    }

    /** Closes our pool, which can take a minute on a silent network, and so is not waited for. */
    public void close(StoreThreads threads) {
        if (own != null) {
            Thread closer = threads.create("close", own::close);
            closer.start();
            StoreThreads.join(closer, Duration.ofMillis(300));
        }
    }
}
