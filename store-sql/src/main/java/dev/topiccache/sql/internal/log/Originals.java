package dev.topiccache.sql.internal.log;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.Marker;
import dev.topiccache.spi.Appender;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jooq.Field;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/** Finds the messages in the log that new ones would repeat. */
public final class Originals {
    private final Sql byIds;
    private final Sql byKey;

    public Originals(SqlBuilder q) {
        LogTables.Messages m = new LogTables.Messages(q);
        LogTables.UsedKeys k = new LogTables.UsedKeys(q);
        LogTables.Epochs e = new LogTables.Epochs(q);
        UnaryOperator<Field<Long>> epochOf = sequence -> DSL.field(DSL.select(e.id)
                .from(e.table)
                .where(e.firstSequence.le(sequence))
                .orderBy(e.firstSequence.desc())
                .limit(SqlBuilder.ONE));
        byIds = q.render(
                q.dsl.select(m.id, epochOf.apply(m.sequence), m.sequence, m.publishedAt)
                        .from(m.table)
                        .where(q.in(m.id, "ids")),
                "ids");
        byKey = q.render(
                q.dsl.select(k.id, epochOf.apply(k.sequence), k.sequence, k.publishedAt)
                        .from(k.table)
                        .where(k.topic.eq(text("topic")), k.key.eq(text("key")))
                        .and(k.lapsesAt.plus(SqlBuilder.ZERO).gt(q.now)),
                "topic",
                "key");
    }

    public Map<String, Appender.Duplicate> byId(Session session, String[] ids) throws SQLException {
        return session.list(byIds, Originals::duplicate, (Object) ids).stream()
                .collect(Collectors.toMap(Appender.Duplicate::id, duplicate -> duplicate));
    }

    public Optional<Appender.Duplicate> byKey(Session session, String topic, @Nullable String key) throws SQLException {
        return key == null ? Optional.empty() : session.first(byKey, Originals::duplicate, topic, key);
    }

    private static Appender.Duplicate duplicate(ResultSet row) throws SQLException {
        return new Appender.Duplicate(row.getString(1), new Marker(row.getLong(2), row.getLong(3), row.getLong(4)));
    }
}
