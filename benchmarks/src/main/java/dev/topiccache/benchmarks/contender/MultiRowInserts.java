package dev.topiccache.benchmarks.contender;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.Draft;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Collections;
import java.util.concurrent.TimeUnit;

/** The MySQL store's own log table, with its indexes, written without the library by inserts of many rows. */
public final class MultiRowInserts implements Log, AutoCloseable {
    private static final int ROWS_PER_INSERT = 1000;
    private static final long LIFETIME = TimeUnit.DAYS.toMicros(7);

    private final Database.MySql database;
    private final Connection connection;
    private long size;
    private long checked;

    MultiRowInserts(Database.MySql database) throws SQLException {
        this.database = database;
        database.open().close();
        connection = database.connect();
    }

    @Override
    public String name() {
        return "multi-row inserts";
    }

    @Override
    public long size() {
        return size;
    }

    /** Each insert commits by itself. */
    @Override
    public void publish(int count) throws SQLException {
        insert(count / ROWS_PER_INSERT, ROWS_PER_INSERT);
        if (count % ROWS_PER_INSERT > 0) {
            insert(1, count % ROWS_PER_INSERT);
        }
    }

    private void insert(int times, int rows) throws SQLException {
        try (PreparedStatement insert = connection.prepareStatement(
                "INSERT INTO topiccache_messages (sequence, published_at, expires_at, size, topic, id, payload) VALUES "
                        + String.join(",", Collections.nCopies(rows, "(?,?,?,?,?,?,?)")))) {
            for (int time = 0; time < times; time++) {
                long now = TimeUnit.MILLISECONDS.toMicros(System.currentTimeMillis());
                int parameter = 0;
                for (long number = size; number < size + rows; number++) {
                    insert.setLong(++parameter, number + 1);
                    insert.setLong(++parameter, now);
                    insert.setLong(++parameter, now + LIFETIME);
                    insert.setInt(++parameter, Workload.PAYLOAD_BYTES);
                    insert.setBytes(++parameter, Workload.STANDARD.topic(number).getBytes(UTF_8));
                    insert.setBytes(++parameter, Draft.of("t", "").id().getBytes(UTF_8));
                    insert.setBytes(++parameter, Workload.payload(number));
                }
                insert.executeUpdate();
                size += rows;
            }
        }
    }

    @Override
    public void settle() {
        long added = database.sql().number("SELECT count(*) FROM topiccache_messages WHERE sequence > " + checked);
        Arrivals.checkCount("rows in the table", checked + added, size);
        checked = size;
        database.checkpoint();
    }

    @Override
    public void close() throws SQLException {
        connection.close();
        database.delete();
    }
}
