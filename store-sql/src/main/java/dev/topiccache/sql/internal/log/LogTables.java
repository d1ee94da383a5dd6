package dev.topiccache.sql.internal.log;

import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.StoredWatermark;
import dev.topiccache.sql.internal.jdbc.BodyTable;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.StoreTable;
import java.sql.SQLException;
import java.util.List;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.Table;
import org.jooq.impl.DSL;

/** The tables that the shared queries use. The stores' migrations define them, and say what each column means. */
public final class LogTables {
    /** A segment is 16,384 sequences. The topic index leads with it, so that appends touch only the index's end. */
    public static final int SEGMENT_BITS = 14;

    /** An era is 128 segments. Their directory leads with it, so that folding touches only the directory's end. */
    private static final int ERA_SEGMENT_BITS = 7;

    /** A chunk is 1,024 sequences. Each has one row that says when it next needs sweeping. */
    public static final int CHUNK_BITS = 10;

    private LogTables() {}

    /** Returns a name for a number that a query works out, to give it as an alias and to read it by. */
    public static Field<Long> computed(String name) {
        return DSL.field(DSL.name(name), Long.class);
    }

    public static long eraOf(long segment) {
        return segment >> ERA_SEGMENT_BITS;
    }

    public static Field<Long> eraOf(Field<Long> segment) {
        return DSL.field("({0} >> " + ERA_SEGMENT_BITS + ")", Long.class, segment);
    }

    public static final class Messages extends BodyTable {
        public final Field<Long> sequence = number("sequence");
        public final Field<Long> publishedAt = number("published_at");
        public final Field<Long> expiresAt = number("expires_at");
        public final Field<Long> size = number("size");
        public final Field<String> route = text("route");
        public final Field<Long> segment;
        public final Field<Long> chunk = DSL.field("({0} >> " + CHUNK_BITS + ")", Long.class, sequence);
        public final List<Field<?>> rowColumns =
                List.of(sequence, id, topic, publishedAt, expiresAt, keyId, headers, payload);
        private final Condition small = bodyBytes.le(SqlBuilder.number("bytes"));
        final Field<Long> isSmall =
                DSL.when(small, SqlBuilder.ONE).otherwise(SqlBuilder.ZERO).as("is_small");
        /** {@link #rowColumns}, with no body for a row of more than {@code @bytes}, and {@link #isSmall}. */
        final List<Field<?>> smallRowColumns = List.of(
                sequence,
                id,
                topic,
                publishedAt,
                expiresAt,
                keyId,
                DSL.when(small, headers).as(headers),
                DSL.when(small, payload).as(payload),
                isSmall);

        public final List<Field<?>> summaryColumns = List.of(sequence, topic, publishedAt, expiresAt, size);

        /** The table and its sequence, for queries that must go through the topic index. */
        public final Table<?> byTopic;

        public final Field<Long> indexedSequence;

        public Messages(SqlBuilder queries) {
            super(queries, "messages", null, "sequence");
            this.segment = queries.dialect.indexesExpressions()
                    ? DSL.field("({0} >> " + SEGMENT_BITS + ")", Long.class, sequence)
                    : number("segment");
            this.byTopic = DSL.table("{0}" + queries.dialect.topicIndexHint(), table);
            this.indexedSequence = DSL.field(queries.dialect.keyInSecondaryIndex(), Long.class, sequence);
        }

        /** Reads {@link #rowColumns}. */
        public LogReader.Row row(ResultRow row) throws SQLException {
            return new LogReader.Row(
                    row.number(sequence),
                    row.text(id),
                    row.text(topic),
                    row.number(publishedAt),
                    row.number(expiresAt),
                    body(row));
        }

        /** Gives {@link #rowColumns} their values. */
        public Call.Rows<LogReader.Row> bindRows(Call.Rows<LogReader.Row> rows) {
            bind(rows.part(LogReader.Row::body));
            return rows.number(sequence, LogReader.Row::sequence)
                    .text(id, LogReader.Row::id)
                    .text(topic, LogReader.Row::topic)
                    .number(publishedAt, LogReader.Row::publishedAt)
                    .number(expiresAt, LogReader.Row::expiresAt);
        }

        /** Reads {@link #summaryColumns}. */
        public LogReader.Key summary(ResultRow row) throws SQLException {
            return new LogReader.Key(
                    row.number(sequence),
                    row.text(topic),
                    row.number(publishedAt),
                    row.number(expiresAt),
                    row.integer(size));
        }
    }

    public static final class Epochs extends StoreTable {
        public final Field<Long> firstSequence = number("first_sequence");
        public final Field<Long> id = number("id");

        public Epochs(SqlBuilder queries) {
            super(queries, "epochs", null);
        }
    }

    public static final class SettingsRow extends StoreTable {
        public final Field<Long> storeId = number("store_id");
        public final Field<Long> version = number("version");
        public final Field<String> mode = text("mode");
        final Field<String> document = text("document");

        public SettingsRow(SqlBuilder queries) {
            super(queries, "settings", null);
        }
    }

    public static final class TotalsRow extends StoreTable {
        /** Finds the only row by its key. A scan would also read the pages that its old versions have left empty. */
        public final Condition byKey = number("one").eq(SqlBuilder.ONE);

        public final Field<Long> folded = number("folded");
        public final Field<Long> foldedTime = number("folded_time");
        public final Field<Long> foldingThrough = number("folding_through");
        public final Field<String> foldingAfter = text("folding_after");
        public final Field<Long> trimmed = number("trimmed");
        public final Field<Long> trimmedVersion = number("trimmed_version");
        public final Field<Long> trimmedLimits = number("trimmed_limits");
        public final Field<Long> published = number("published");
        public final Field<Long> messages = number("messages");
        public final Field<Long> bytes = number("bytes");
        public final Field<Long> topics = number("topics");
        public final Field<Long> removals = number("removals");
        public final Field<Long> removedThrough = number("removed_through");
        public final Field<String> recentRemovals = text("recent_removals");
        public final Field<Long> forgottenThrough = number("forgotten_through");
        public final Field<Long> forgottenTime = number("forgotten_time");

        public TotalsRow(SqlBuilder queries) {
            super(queries, "totals", null);
        }
    }

    public static final class TopicRows extends StoreTable {
        public final Field<String> topic = text("topic");
        public final Field<Long> messages = number("messages");
        public final Field<Long> bytes = number("bytes");
        public final Field<Long> firstSequence = number("first_sequence");
        public final Field<Long> goneSequence = number("gone_sequence");
        public final Field<Long> goneTime = number("gone_time");
        public final Field<Long> goneVersion = number("gone_version");
        public final Field<Long> goneAliveAt = number("gone_alive_at");
        public final Field<Long> goneEarlyVersion = number("gone_early_version");
        public final Field<Long> emptiedAt = number("emptied_at");
        final List<Field<?>> watermarkColumns =
                List.of(topic, goneSequence, goneTime, goneVersion, goneAliveAt, goneEarlyVersion);

        public TopicRows(SqlBuilder queries) {
            super(queries, "topics", null);
        }

        /** Reads the topic's name and the columns that say what is gone from it. */
        public StoredWatermark watermark(ResultRow row) throws SQLException {
            return new StoredWatermark(
                    new LogReader.Watermark(
                            row.text(topic),
                            row.number(goneSequence),
                            row.number(goneTime),
                            row.number(goneVersion),
                            row.number(goneAliveAt)),
                    row.number(goneEarlyVersion));
        }
    }

    public static final class Eras extends StoreTable {
        public final Field<Long> era = number("era");

        public Eras(SqlBuilder queries) {
            super(queries, "eras", null);
        }
    }

    public static final class Segments extends StoreTable {
        public final Field<Long> era = number("era");
        public final Field<String> topic = text("topic");
        public final Field<Long> segment = number("segment");
        public final Field<Long> messages = number("messages");

        /** A query by topic needs the era or one of these two, which let it seek in the primary key once for each era. */
        public final Condition inAnyEra;

        /** Takes the segments from {@code @low} to {@code @high}. */
        final Condition inBounds;

        public Segments(SqlBuilder queries) {
            super(queries, "segments", null);
            Eras eras = new Eras(queries);
            Field<Long> low = SqlBuilder.number("low");
            Field<Long> high = SqlBuilder.number("high");
            if (!queries.seeksFromOuterRows()) {
                // There, the primary key leads with the topic.
                inAnyEra = DSL.noCondition();
                inBounds = era.between(eraOf(low), eraOf(high)).and(segment.between(low, high));
                return;
            }
            inAnyEra = queries.in(era, DSL.select(eras.era).from(eras.table));
            inBounds = queries.in(
                            era, DSL.select(eras.era).from(eras.table).where(eras.era.between(eraOf(low), eraOf(high))))
                    .and(segment.between(low, high));
        }
    }

    public static final class Chunks extends StoreTable {
        public final Field<Long> chunk = number("chunk");
        public final Field<Long> nextExpiry = number("next_expiry");
        public final Field<Long> listedThrough = number("listed_through");
        public final Field<Long> keeps = number("keeps");

        public Chunks(SqlBuilder queries) {
            super(queries, "chunks", null);
        }
    }

    public static final class Expiries extends StoreTable {
        public final Field<Long> chunk = number("chunk");
        public final Field<Long> expiresAt = number("expires_at");
        public final Field<Long> sequence = number("sequence");

        public Expiries(SqlBuilder queries) {
            super(queries, "expiries", null);
        }
    }

    public static final class UsedKeys extends StoreTable {
        public final Field<String> topic = text("topic");
        public final Field<String> key = text("idempotency_key");
        public final Field<String> id = text("id");
        public final Field<Long> sequence = number("sequence");
        public final Field<Long> publishedAt = number("published_at");
        public final Field<Long> lapsesAt = number("lapses_at");

        public UsedKeys(SqlBuilder queries) {
            super(queries, "keys", null);
        }
    }

    public static final class MirrorRows extends StoreTable {
        public final Field<String> name = text("name");
        public final Field<String> position = text("position");

        public MirrorRows(SqlBuilder queries) {
            super(queries, "mirrors", null);
        }
    }
}
