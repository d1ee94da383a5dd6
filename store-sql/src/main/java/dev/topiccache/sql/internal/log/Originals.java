package dev.topiccache.sql.internal.log;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.Marker;
import dev.topiccache.spi.Appender;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;
import java.util.Collection;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jooq.Field;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/** Finds the messages in the log that new ones would repeat. */
public final class Originals {
    private static final Field<Long> EPOCH = LogTables.computed("epoch");

    private final LogTables.Messages m;
    private final Sql byIds;
    private final Sql byIdempotencyKey;

    private Originals(SqlBuilder q) {
        m = new LogTables.Messages(q);
        LogTables.UsedKeys k = new LogTables.UsedKeys(q);
        LogTables.Epochs e = new LogTables.Epochs(q);
        UnaryOperator<Field<Long>> epochOf = sequence -> DSL.field(DSL.select(e.id)
                        .from(e.table)
                        .where(e.firstSequence.le(sequence))
                        .orderBy(e.firstSequence.desc())
                        .limit(SqlBuilder.ONE))
                .as(EPOCH);
        byIds = q.render(q.dsl.select(m.id, epochOf.apply(m.sequence), m.sequence, m.publishedAt)
                .from(m.byIndex("id"))
                .where(q.in(m.id, "ids")));
        byIdempotencyKey = q.render(q.dsl.select(k.id, epochOf.apply(k.sequence), k.sequence, k.publishedAt)
                .from(k.table)
                .where(k.topic.eq(text("topic")), k.key.eq(text("key")))
                .and(SqlBuilder.unindexed(k.lapsesAt).gt(q.now)));
    }

    public static Originals of(SqlBuilder q) {
        return q.once(Originals.class, Originals::new);
    }

    public Map<String, Appender.Duplicate> byId(Session session, Collection<String> ids) throws SQLException {
        return session.call(byIds).withTexts("ids", ids).list(this::duplicate).stream()
                .collect(Collectors.toMap(Appender.Duplicate::id, duplicate -> duplicate));
    }

    /** Finds the message that used an idempotency key, unless the key has lapsed. */
    public Optional<Appender.Duplicate> byKey(Session session, String topic, @Nullable String idempotencyKey)
            throws SQLException {
        return idempotencyKey == null
                ? Optional.empty()
                : session.call(byIdempotencyKey)
                        .with("topic", topic)
                        .with("key", idempotencyKey)
                        .first(this::duplicate);
    }

    /** The table of idempotency keys names these columns as the log does. */
    private Appender.Duplicate duplicate(ResultRow row) throws SQLException {
        return new Appender.Duplicate(
                row.text(m.id), new Marker(row.number(EPOCH), row.number(m.sequence), row.number(m.publishedAt)));
    }
}
