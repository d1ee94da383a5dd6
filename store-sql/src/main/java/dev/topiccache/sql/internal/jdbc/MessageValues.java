package dev.topiccache.sql.internal.jdbc;

import dev.topiccache.spi.Appender;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Hands over new messages' values in one fixed order, which each store's INSERT text follows. */
public final class MessageValues {
    /** How many values a message has. */
    public static final int COUNT = 8;

    private MessageValues() {}

    /**
     * Returns an array for each value: id, topic, size, lifetime, latest expiry, key id, headers and payload.
     */
    public static Object[] columns(List<Appender.NewMessage> messages) {
        return new Object[] {
            texts(messages, Appender.NewMessage::id),
            texts(messages, Appender.NewMessage::topic),
            numbers(messages, Appender.NewMessage::size),
            numbers(messages, Appender.NewMessage::lifetime),
            numbers(messages, Appender.NewMessage::notAfter),
            texts(messages, message -> message.body().keyId()),
            blobs(messages, message -> message.body().headers()),
            blobs(messages, message -> message.body().payload())
        };
    }

    /**
     * Binds one message's values in the same order, with its expiry in place of the lifetime and the latest expiry.
     *
     * @return the index of the next parameter
     */
    public static int bind(PreparedStatement statement, int first, Appender.NewMessage message, long now)
            throws SQLException {
        int index = first;
        statement.setString(index++, message.id());
        statement.setString(index++, message.topic());
        statement.setInt(index++, message.size());
        statement.setLong(index++, message.expiresAt(now));
        statement.setString(index++, message.body().keyId());
        statement.setBytes(index++, message.body().headers());
        statement.setBytes(index++, message.body().payload());
        return index;
    }

    /** Returns one row's value of such an array. */
    public static @Nullable Object valueAt(Object column, int row) {
        return column instanceof long[] numbers ? (Object) numbers[row] : ((Object[]) column)[row];
    }

    public static Object[] join(Object[] first, Object[] second) {
        return Stream.concat(Arrays.stream(first), Arrays.stream(second)).toArray();
    }

    public static <T> long[] numbers(List<T> items, ToLongFunction<T> value) {
        long[] column = new long[items.size()];
        for (int i = 0; i < column.length; i++) {
            column[i] = value.applyAsLong(items.get(i));
        }
        return column;
    }

    public static <T> String[] texts(List<T> items, Function<T, @Nullable String> value) {
        return fill(new String[items.size()], items, value);
    }

    public static <T> byte[][] blobs(List<T> items, Function<T, byte @Nullable []> value) {
        return fill(new byte[items.size()][], items, value);
    }

    @SuppressWarnings("NullAway") // A null element is SQL's NULL, and only a driver reads it.
    private static <T, V> V[] fill(V[] column, List<T> items, Function<T, @Nullable V> value) {
        for (int i = 0; i < column.length; i++) {
            column[i] = value.apply(items.get(i));
        }
        return column;
    }
}
