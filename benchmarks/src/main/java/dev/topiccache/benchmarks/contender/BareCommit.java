package dev.topiccache.benchmarks.contender;

import dev.topiccache.testing.Sql;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;

/** The cheapest durable write on a log's own database: one prepared insert into a table with only a primary key. */
public final class BareCommit implements AutoCloseable {
    private final Connection connection;
    private final PreparedStatement insert;
    private long rows;

    public BareCommit(CacheLog log) throws SQLException {
        connection = log.database().connect();
        String bytes = log.store() == Store.MYSQL ? "blob" : "bytea";
        Sql.execute(connection, "CREATE TABLE bare (number integer PRIMARY KEY, payload " + bytes + " NOT NULL)");
        insert = connection.prepareStatement("INSERT INTO bare VALUES (?, ?)");
    }

    public void commit() throws SQLException {
        insert.setLong(1, rows);
        insert.setBytes(2, Workload.payload(rows++));
        insert.executeUpdate();
    }

    @Override
    public void close() throws SQLException {
        try (connection;
                insert) {
            long found = Long.parseLong(
                    Sql.rows(connection, "SELECT count(*) FROM bare").get(0));
            Sql.execute(connection, "DROP TABLE bare");
            Arrivals.checkCount("bare rows", found, rows);
        }
    }
}
