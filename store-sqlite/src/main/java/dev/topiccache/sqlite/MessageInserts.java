package dev.topiccache.sqlite;

import dev.topiccache.spi.AppendPlan;
import dev.topiccache.spi.Appender.NewMessage;
import dev.topiccache.sql.internal.jdbc.Session;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * Inserts messages into the log, many to a statement. Each value that is bound costs a native call, so those that a
 * statement's rows share are bound once.
 */
final class MessageInserts {
    // A failure rolls the whole transaction back, so OR FAIL spares each statement a journal of its own.
    private static final String INSERT = "INSERT OR FAIL INTO topiccache_messages"
            + " (published_at, sequence, expires_at, key_id, headers, id, topic, size, payload) VALUES ";
    private static final int[] ROWS_PER_TEXT = {1000, 100, 10, 1};

    // ?1 is the batch's time, ?2 the sequence before the first row, and # the row's number.
    private static final List<String> OF_ANY_ROWS = texts("(?1, ?2 + #, ?, ?, ?, ?, ?, ?, ?)");
    private static final List<String> OF_LIKE_ROWS = texts("(?1, ?2 + #, ?3, ?4, ?5, ?, ?, ?, ?)");

    private MessageInserts() {}

    private static List<String> texts(String row) {
        return Arrays.stream(ROWS_PER_TEXT)
                .mapToObj(rows -> IntStream.rangeClosed(1, rows)
                        .mapToObj(number -> row.replace("#", Integer.toString(number)))
                        .collect(Collectors.joining(", ", INSERT, "")))
                .toList();
    }

    static void insert(Session session, AppendPlan plan) throws SQLException {
        int done = 0;
        for (int size = 0; size < ROWS_PER_TEXT.length; size++) {
            for (int rows = ROWS_PER_TEXT[size]; plan.messages().size() - done >= rows; done += rows) {
                insert(session, plan, done, size);
            }
        }
    }

    private static void insert(Session session, AppendPlan plan, int first, int size) throws SQLException {
        List<NewMessage> messages = plan.messages().subList(first, first + ROWS_PER_TEXT[size]);
        boolean alike = areAlike(plan, messages);
        session.prepared((alike ? OF_LIKE_ROWS : OF_ANY_ROWS).get(size), statement -> {
            int index = 1;
            statement.setLong(index++, plan.time());
            statement.setLong(index++, plan.sequence(first) - 1);
            for (int row = 0; row < messages.size(); row++) {
                NewMessage message = messages.get(row);
                if (row == 0 || !alike) {
                    statement.setLong(index++, plan.expiresAt(message));
                    statement.setString(index++, message.body().keyId());
                    statement.setBytes(index++, message.body().headers());
                }
                statement.setString(index++, message.id());
                statement.setString(index++, message.topic());
                statement.setInt(index++, message.size());
                statement.setBytes(index++, message.body().payload());
            }
            return statement.executeUpdate();
        });
    }

    /** Tells whether messages share their expiry, key and stored headers. */
    private static boolean areAlike(AppendPlan plan, List<NewMessage> messages) {
        NewMessage first = messages.get(0);
        for (NewMessage message : messages) {
            if (plan.expiresAt(message) != plan.expiresAt(first)
                    || !Objects.equals(message.body().keyId(), first.body().keyId())
                    || !Arrays.equals(message.body().headers(), first.body().headers())) {
                return false;
            }
        }
        return true;
    }
}
