package dev.topiccache.sql.internal.jdbc;

import dev.topiccache.spi.Body;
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
