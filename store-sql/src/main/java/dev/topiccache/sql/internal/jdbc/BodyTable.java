package dev.topiccache.sql.internal.jdbc;

import dev.topiccache.spi.Body;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Objects;
import org.jooq.Field;
import org.jspecify.annotations.Nullable;

/** A table whose rows hold a message's contents. */
public abstract class BodyTable extends StoreTable {
    public final Field<String> id = text("id");
    public final Field<String> topic = text("topic");
    public final Field<String> keyId = text("key_id");
    public final Field<byte[]> headers = bytes("headers");
    public final Field<byte[]> payload = bytes("payload");

    public BodyTable(SqlBuilder queries, String name, @Nullable String alias) {
        super(queries, name, alias);
    }

    /** Reads {@code key_id}, {@code headers} and {@code payload}, from a column on. */
    public static Body body(ResultSet row, int first) throws SQLException {
        byte[] payload = row.getBytes(first + 2);
        return new Body(row.getBytes(first + 1), payload == null ? new byte[0] : payload, textOrNull(row, first));
    }

    /** SQLite's driver gives a text's bytes in a third of the time that it takes for the text. */
    public static @Nullable String textOrNull(ResultSet row, int column) throws SQLException {
        byte[] bytes = row.getBytes(column);
        return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
    }

    public static String textAt(ResultSet row, int column) throws SQLException {
        return Objects.requireNonNullElse(textOrNull(row, column), "");
    }

    public final Body body(ResultRow row) throws SQLException {
        return new Body(
                row.bytesOrNull(headers),
                Objects.requireNonNullElse(row.bytesOrNull(payload), new byte[0]),
                row.textOrNull(keyId));
    }

    public final Call.Rows<Body> bind(Call.Rows<Body> bodies) {
        return bodies.text(keyId, Body::keyId).bytes(headers, Body::headers).bytes(payload, Body::payload);
    }
}
