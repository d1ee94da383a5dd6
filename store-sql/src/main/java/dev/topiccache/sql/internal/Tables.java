package dev.topiccache.sql.internal;

import dev.topiccache.spi.Body;
import dev.topiccache.spi.LogReader;
import java.nio.charset.StandardCharsets;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.Table;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/** The tables that the shared queries use. The stores' migrations define them, and say what each column means. */
final class Tables {
    /** A segment is 16,384 sequences. The topic index leads with it, so that appends touch only the index's end. */
    static final int SEGMENT_BITS = 14;

    /** An era is 128 segments. Their directory leads with it, so that folding touches only the directory's end. */
    private static final int ERA_SEGMENT_BITS = 7;

    /** A chunk is 1,024 sequences. Each has one row that says when it next needs sweeping. */
    static final int CHUNK_BITS = 10;

    private Tables() {}

    static long eraOf(long segment) {
        return segment >> ERA_SEGMENT_BITS;
    }

    static Field<Long> eraOf(Field<Long> segment) {
        return DSL.field("({0} >> " + ERA_SEGMENT_BITS + ")", Long.class, segment);
    }

    /** A table's name, and the way to its columns. */
    abstract static class Named {
        final Table<?> table;
        final String qualifier;

        Named(Queries queries, String name, @Nullable String alias) {
            this.table =
                    alias == null ? queries.table(name) : queries.table(name).as(alias);
            this.qualifier = alias == null ? "topiccache_" + name : alias;
        }

        final Field<Long> number(String column) {
            return DSL.field(DSL.name(qualifier, column), Long.class);
        }

        final Field<String> text(String column) {
            return DSL.field(DSL.name(qualifier, column), String.class);
        }

        final Field<byte[]> bytes(String column) {
            return DSL.field(DSL.name(qualifier, column), byte[].class);
        }
    }

    /** A table whose rows hold a message's contents. */
    abstract static class WithBody extends Named {
        final Field<String> id = text("id");
        final Field<String> topic = text("topic");
        final Field<String> keyId = text("key_id");
        final Field<byte[]> headers = bytes("headers");
        final Field<byte[]> payload = bytes("payload");

        WithBody(Queries queries, String name, @Nullable String alias) {
            super(queries, name, alias);
        }

        /** Reads {@code key_id}, {@code headers} and {@code payload}, from a column on. */
        static Body body(ResultSet row, int first) throws SQLException {
            byte[] payload = row.getBytes(first + 2);
            return new Body(row.getBytes(first + 1), payload == null ? new byte[0] : payload, textOrNull(row, first));
        }

        /** SQLite's driver gives a text's bytes in a third of the time that it takes for the text. */
        static @Nullable String textOrNull(ResultSet row, int column) throws SQLException {
            byte[] bytes = row.getBytes(column);
            return bytes == null ? null : new String(bytes, StandardCharsets.UTF_8);
        }

        static String textAt(ResultSet row, int column) throws SQLException {
            return Objects.requireNonNullElse(textOrNull(row, column), "");
        }
    }

    static final class Messages extends WithBody {
        static final int SMALL_COLUMN = 9;

        final Field<Long> sequence = number("sequence");
        final Field<Long> publishedAt = number("published_at");
        final Field<Long> expiresAt = number("expires_at");
        final Field<Long> size = number("size");
        final Field<String> route = text("route");
        final Field<Long> segment = DSL.field("({0} >> " + SEGMENT_BITS + ")", Long.class, sequence);
        final Field<Long> chunk = DSL.field("({0} >> " + CHUNK_BITS + ")", Long.class, sequence);
        final List<Field<?>> rowColumns = List.of(sequence, id, topic, publishedAt, expiresAt, keyId, headers, payload);
        private final Condition small =
                DSL.condition("octet_length({0}) + coalesce(octet_length({1}), 0) <= @bytes", payload, headers);
        /** {@link #rowColumns}, with no body for a row of more than {@code @bytes}, and then whether it has one. */
        final List<Field<?>> smallRowColumns = List.of(
                sequence,
                id,
                topic,
                publishedAt,
                expiresAt,
                keyId,
                DSL.when(small, headers),
                DSL.when(small, payload),
                DSL.field(small));

        final List<Field<?>> keyColumns = List.of(sequence, topic, publishedAt, expiresAt, size);

        /** The table and its sequence, for queries that must go through the topic index. */
        final Table<?> byTopic;

        final Field<Long> indexedSequence;

        Messages(Queries queries) {
            super(queries, "messages", null);
            this.byTopic = DSL.table("{0}" + queries.dialect.topicIndexHint(), table);
            this.indexedSequence = DSL.field(queries.dialect.keyInSecondaryIndex(), Long.class, sequence);
        }

        static LogReader.Row row(ResultSet row) throws SQLException {
            return new LogReader.Row(
                    row.getLong(1), textAt(row, 2), textAt(row, 3), row.getLong(4), row.getLong(5), body(row, 6));
        }

        /** Returns an array for each of {@link #rowColumns}, and then more values. */
        static Object[] values(List<LogReader.Row> rows, Object... more) {
            Object[] own = {
                MessageValues.numbers(rows, LogReader.Row::sequence),
                MessageValues.texts(rows, LogReader.Row::id),
                MessageValues.texts(rows, LogReader.Row::topic),
                MessageValues.numbers(rows, LogReader.Row::publishedAt),
                MessageValues.numbers(rows, LogReader.Row::expiresAt),
                MessageValues.texts(rows, row -> row.body().keyId()),
                MessageValues.blobs(rows, row -> row.body().headers()),
                MessageValues.blobs(rows, row -> row.body().payload())
            };
            return MessageValues.join(own, more);
        }

        static LogReader.Key key(ResultSet row) throws SQLException {
            return new LogReader.Key(row.getLong(1), textAt(row, 2), row.getLong(3), row.getLong(4), row.getInt(5));
        }
    }

    static final class Epochs extends Named {
        final Field<Long> firstSequence = number("first_sequence");
        final Field<Long> id = number("id");

        Epochs(Queries queries) {
            super(queries, "epochs", null);
        }
    }

    static final class SettingsRow extends Named {
        final Field<Long> storeId = number("store_id");
        final Field<Long> version = number("version");
        final Field<String> mode = text("mode");
        final Field<String> document = text("document");

        SettingsRow(Queries queries) {
            super(queries, "settings", null);
        }
    }

    static final class TotalsRow extends Named {
        final Field<Long> folded = number("folded");
        final Field<Long> foldedTime = number("folded_time");
        final Field<Long> foldingThrough = number("folding_through");
        final Field<String> foldingAfter = text("folding_after");
        final Field<Long> trimmed = number("trimmed");
        final Field<Long> trimmedVersion = number("trimmed_version");
        final Field<Long> published = number("published");
        final Field<Long> messages = number("messages");
        final Field<Long> bytes = number("bytes");
        final Field<Long> topics = number("topics");
        final Field<Long> removals = number("removals");
        final Field<Long> removedThrough = number("removed_through");
        final Field<Long> forgottenThrough = number("forgotten_through");
        final Field<Long> forgottenTime = number("forgotten_time");

        TotalsRow(Queries queries) {
            super(queries, "totals", null);
        }
    }

    static final class TopicRows extends Named {
        final Field<String> topic = text("topic");
        final Field<Long> messages = number("messages");
        final Field<Long> bytes = number("bytes");
        final Field<Long> goneSequence = number("gone_sequence");
        final Field<Long> goneTime = number("gone_time");
        final Field<Long> goneVersion = number("gone_version");
        final Field<Long> goneAliveAt = number("gone_alive_at");
        final Field<Long> emptiedAt = number("emptied_at");

        TopicRows(Queries queries) {
            super(queries, "topics", null);
        }
    }

    static final class Eras extends Named {
        final Field<Long> era = number("era");

        Eras(Queries queries) {
            super(queries, "eras", null);
        }
    }

    static final class Segments extends Named {
        final Field<Long> era = number("era");
        final Field<String> topic = text("topic");
        final Field<Long> segment = number("segment");
        final Field<Long> messages = number("messages");

        /** A query by topic needs the era or one of these two, which let it seek in the key once for each era. */
        final Condition inAnyEra;

        /** Takes the segments from {@code @low} to {@code @high}. */
        final Condition inBounds;

        Segments(Queries queries) {
            super(queries, "segments", null);
            Eras eras = new Eras(queries);
            Field<Long> low = Queries.number("low");
            Field<Long> high = Queries.number("high");
            inAnyEra = queries.in(era, DSL.select(eras.era).from(eras.table));
            inBounds = queries.in(
                            era, DSL.select(eras.era).from(eras.table).where(eras.era.between(eraOf(low), eraOf(high))))
                    .and(segment.between(low, high));
        }
    }

    static final class Chunks extends Named {
        final Field<Long> chunk = number("chunk");
        final Field<Long> nextExpiry = number("next_expiry");

        Chunks(Queries queries) {
            super(queries, "chunks", null);
        }
    }

    static final class UsedKeys extends Named {
        final Field<String> topic = text("topic");
        final Field<String> key = text("idempotency_key");
        final Field<String> id = text("id");
        final Field<Long> sequence = number("sequence");
        final Field<Long> publishedAt = number("published_at");
        final Field<Long> lapsesAt = number("lapses_at");

        UsedKeys(Queries queries) {
            super(queries, "keys", null);
        }
    }

    static final class Waiting extends WithBody {
        static final Field<Long> WAITING = DSL.inline(0L);
        static final Field<Long> DISPATCHING = DSL.inline(1L);
        static final Field<Long> SET_ASIDE = DSL.inline(2L);

        final Field<Long> position = number("position");
        final Field<Long> dueAt = number("due_at");
        final Field<Long> availableAt = number("available_at");
        final Field<Long> dispatch = number("dispatch");
        final Field<Long> state = number("state");
        final Field<Long> attempts = number("attempts");
        final Field<Long> claim = number("claim");
        final Field<Long> unsettled = number("unsettled");
        final Field<Long> ttl = number("ttl");
        final Field<String> idempotencyKey = text("idempotency_key");
        final Field<String> scheduleKey = text("schedule_key");
        final Field<String> lastError = text("last_error");

        /** What {@link WaitingRows#read} reads. */
        final List<Field<?>> columns = List.of(
                position,
                id,
                topic,
                keyId,
                headers,
                payload,
                ttl,
                idempotencyKey,
                scheduleKey,
                dueAt,
                state,
                attempts,
                lastError,
                unsettled);

        Waiting(Queries queries, @Nullable String alias) {
            super(queries, "waiting", alias);
        }
    }

    static final class MirrorRows extends Named {
        final Field<String> name = text("name");
        final Field<String> position = text("position");

        MirrorRows(Queries queries) {
            super(queries, "mirrors", null);
        }
    }
}
