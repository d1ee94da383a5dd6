package dev.topiccache.benchmarks.contender;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import dev.topiccache.testing.Sql;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicLong;

/** What a service does without the library: each request inserts a row, on a connection from a pool. Thread-safe. */
public final class BareInserts implements AutoCloseable {
    private static final int CONNECTIONS = 16;

    private final HikariDataSource pool;
    private final Sql sql;
    private final AtomicLong rows = new AtomicLong();

    public BareInserts(CacheLog log) {
        sql = Sql.on(log.database().url());
        sql.execute("CREATE TABLE requests (number integer PRIMARY KEY, payload bytea NOT NULL)");
        HikariConfig configuration = new HikariConfig();
        configuration.setJdbcUrl(log.database().url());
        configuration.setMaximumPoolSize(CONNECTIONS);
        pool = new HikariDataSource(configuration);
    }

    public void insert() throws SQLException {
        long number = rows.getAndIncrement();
        try (Connection connection = pool.getConnection();
                PreparedStatement insert = connection.prepareStatement("INSERT INTO requests VALUES (?, ?)")) {
            insert.setLong(1, number);
            insert.setBytes(2, Workload.payload(number));
            insert.executeUpdate();
        }
    }

    @Override
    public void close() {
        pool.close();
        long found = sql.number("SELECT count(*) FROM requests");
        sql.execute("DROP TABLE requests");
        Arrivals.checkCount("bare rows", found, rows.get());
    }
}
