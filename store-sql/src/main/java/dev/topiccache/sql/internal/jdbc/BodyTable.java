package dev.topiccache.sql.internal.jdbc;

import dev.topiccache.spi.Body;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jooq.Field;
import org.jooq.Query;
import org.jooq.Select;
import org.jooq.Table;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/** A table whose rows hold a message's contents. */
public abstract class BodyTable extends StoreTable {
    public final Field<String> id = text("id");
    public final Field<String> topic = text("topic");
    public final Field<String> keyId = text("key_id");
    public final Field<byte[]> headers = bytes("headers");
    public final Field<byte[]> payload = bytes("payload");

    /** The length of the headers and the payload. */
    public final Field<Long> bodyBytes;

    private final SqlBuilder queries;
    private final Field<Long> primaryKey;

    public BodyTable(SqlBuilder queries, String name, @Nullable String alias, String primaryKey) {
        super(queries, name, alias);
        this.queries = queries;
        this.primaryKey = number(primaryKey);
        this.bodyBytes = queries.dialect.indexesExpressions()
                ? DSL.field("(octet_length({0}) + coalesce(octet_length({1}), 0))", Long.class, payload, headers)
                : number("body_bytes");
    }

    /**
     * Ends a page of this table with the row that reaches {@code @bytes}, where the driver would otherwise fetch all of
     * it. The query has the body's columns, and those in {@code order}.
     */
    public final Query withinBytes(Select<?> page, String order) {
        if (queries.dialect.streamsResults()) {
            return page;
        }
        if (!queries.dialect.indexesExpressions()) {
            return sizedByColumn(page, order);
        }
        List<Field<?>> columns = page.getSelect().stream()
                .<Field<?>>map(column -> DSL.field(DSL.name(column.getName())))
                .toList();
        return queries.dsl
                .select(columns)
                .from(DSL.select(columns)
                        .select(bytesBefore("octet_length(payload) + coalesce(octet_length(headers), 0)", order))
                        .from(page.asTable("page"))
                        .asTable("sized"))
                .where("bytes_before < @bytes")
                .orderBy(DSL.field(order));
    }

    /** Adds up the stored lengths, and reads the bodies only of the rows that fit. */
    private Query sizedByColumn(Select<?> page, String order) {
        List<Field<?>> narrow = new ArrayList<>(page.getSelect());
        narrow.removeIf(
                column -> column.getType() == byte[].class || column.getName().equals("last_error"));
        narrow.add(bodyBytes);
        Field<Long> key = DSL.field(DSL.name("page_key"), Long.class);
        Field<Long> place = DSL.field("row_number() over (order by " + order + ")", Long.class)
                .as("place");
        Table<?> sized = DSL.select(
                        DSL.field(DSL.name(primaryKey.getName())).as(key), place, bytesBefore("body_bytes", order))
                .from(page.$select(narrow).asTable("page"))
                .asTable("sized");
        return queries.dsl
                .select(page.getSelect())
                .from(queries.seek(sized, this, byPrimaryKey(), primaryKey.eq(key)))
                .where("bytes_before < @bytes")
                .orderBy(place);
    }

    private static Field<Long> bytesBefore(String length, String order) {
        return DSL.field(
                        "sum(" + length + ") over (order by " + order + " rows unbounded preceding) - (" + length + ")",
                        Long.class)
                .as("bytes_before");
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
