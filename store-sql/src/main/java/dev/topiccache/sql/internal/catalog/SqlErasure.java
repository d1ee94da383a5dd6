package dev.topiccache.sql.internal.catalog;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.unindexed;

import dev.topiccache.spi.Erasure;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.StandIns;
import dev.topiccache.spi.StoredWatermark;
import dev.topiccache.spi.TopicPrefixes;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.DeleteReturning;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.StoreTable;
import dev.topiccache.sql.internal.log.LogTables;
import java.sql.SQLException;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** Removes topics' names and keys from a SQL store. */
public final class SqlErasure implements Erasure {
    private static final int KEYS_PER_STEP = 2000;

    /** The row of an empty topic, or of a stand-in. */
    private record EmptyTopic(StoredWatermark gone, long emptiedAt) {
        EmptyTopic merge(EmptyTopic erased) {
            return new EmptyTopic(StandIns.merge(gone, erased.gone), Math.max(emptiedAt, erased.emptiedAt));
        }
    }

    private final Database database;
    private final ErasureStatements sql;

    public SqlErasure(SqlBuilder q, Database database) {
        this.database = database;
        this.sql = q.once(ErasureStatements.class, ErasureStatements::new);
    }

    @Override
    public List<String> topics(String prefix, String after, int limit) {
        return names(sql.topics, prefix, after, limit);
    }

    @Override
    public List<String> topicsWithKeys(String prefix, String after, int limit) {
        return names(sql.topicsWithKeys, prefix, after, limit).stream()
                .distinct()
                .toList();
    }

    private List<String> names(Sql query, String prefix, String after, int limit) {
        // No name has a control character, so none lies between a name and this.
        String from = TopicPrefixes.ORDER.compare(after, prefix) < 0 ? prefix : after + " ";
        return database.read(session -> session.call(query)
                .with("from", from)
                .with("to", TopicPrefixes.upperBound(prefix))
                .with("limit", limit)
                .list(ResultRow::onlyText));
    }

    @Override
    public boolean eraseKeys(Collection<String> topics, long through) {
        return database.write(
                Database.Intent.REMOVE,
                session -> session.call(sql.deleteKeys)
                                .withTexts("topics", topics)
                                .with("through", through)
                                .update()
                        > 0);
    }

    @Override
    public void eraseTopics(Collection<String> topics) {
        database.write(Database.Intent.REMOVE, session -> {
            session.call(sql.lock).number();
            Map<String, EmptyTopic> standIns = new HashMap<>();
            for (EmptyTopic erased :
                    sql.deleteTopics.run(session, call -> call.withTexts("topics", topics), this::topic)) {
                if (erased.gone.watermark().sequence() > 0) {
                    String name = StandIns.of(erased.gone.watermark().topic());
                    StoredWatermark none = new StoredWatermark(new LogReader.Watermark(name, 0, 0, 0, 0), 0);
                    standIns.put(
                            name,
                            standIns.getOrDefault(name, new EmptyTopic(none, Long.MIN_VALUE))
                                    .merge(erased));
                }
            }
            return standIns.isEmpty() ? 0 : store(session, standIns);
        });
    }

    private int store(Session session, Map<String, EmptyTopic> standIns) throws SQLException {
        for (EmptyTopic stored : session.call(sql.readTopics)
                .withTexts("topics", standIns.keySet())
                .list(this::topic)) {
            standIns.merge(stored.gone.watermark().topic(), stored, EmptyTopic::merge);
        }
        LogTables.TopicRows p = sql.p;
        return session.call(sql.putStandIns)
                .rows(List.copyOf(standIns.values()))
                .number(p.emptiedAt, EmptyTopic::emptiedAt)
                .number(p.goneEarlyVersion, topic -> topic.gone.earlyVersion())
                .part(topic -> topic.gone.watermark())
                .text(p.topic, LogReader.Watermark::topic)
                .number(p.goneSequence, LogReader.Watermark::sequence)
                .number(p.goneTime, LogReader.Watermark::time)
                .number(p.goneVersion, LogReader.Watermark::version)
                .number(p.goneAliveAt, LogReader.Watermark::aliveAt)
                .update();
    }

    private EmptyTopic topic(ResultRow row) throws SQLException {
        return new EmptyTopic(sql.p.watermark(row), row.number(sql.p.emptiedAt));
    }

    private static final class ErasureStatements {
        final LogTables.TopicRows p;
        final Sql topics;
        final Sql topicsWithKeys;
        final Sql deleteKeys;
        final Sql lock;
        final DeleteReturning deleteTopics;
        final Sql readTopics;
        final Sql putStandIns;

        ErasureStatements(SqlBuilder q) {
            p = new LogTables.TopicRows(q);
            LogTables.UsedKeys k = new LogTables.UsedKeys(q);
            LogTables.TotalsRow t = new LogTables.TotalsRow(q);
            topics = names(q, p, p.topic);
            topicsWithKeys = names(q, k, k.topic);
            // An append may use a key again after it was chosen.
            Condition old = unindexed(k.sequence).le(number("through"));
            List<Field<?>> key = List.of(k.topic, k.key);
            deleteKeys = q.render(
                    q.changes.deleteFirst(k, key, q.in(k.topic, "topics").and(old), key, KEYS_PER_STEP, old));
            lock = q.render(q.locking(q.dsl.select(t.folded).from(t.table)));
            List<Field<?>> columns = List.of(
                    p.topic, p.goneSequence, p.goneTime, p.goneVersion, p.goneAliveAt, p.goneEarlyVersion, p.emptiedAt);
            deleteTopics = new DeleteReturning(q, p, p.topic, "topics", p.messages.eq(ZERO), columns);
            readTopics = q.render(q.dsl.select(columns).from(p.byPrimaryKey()).where(q.in(p.topic, "topics")));
            putStandIns = q.render(q.dsl.insertInto(p.table, SqlBuilder.concat(columns, List.of(p.messages, p.bytes)))
                    .select(DSL.select(SqlBuilder.given(columns))
                            .select(ZERO, ZERO)
                            .from(q.rows(columns))
                            .where(DSL.trueCondition()))
                    .onConflict(p.topic)
                    .doUpdate()
                    .set(p.goneSequence, DSL.excluded(p.goneSequence))
                    .set(p.goneTime, DSL.excluded(p.goneTime))
                    .set(p.goneVersion, DSL.excluded(p.goneVersion))
                    .set(p.goneAliveAt, DSL.excluded(p.goneAliveAt))
                    .set(p.goneEarlyVersion, DSL.excluded(p.goneEarlyVersion))
                    // Nothing keeps a host from publishing to a name of that form.
                    .set(p.emptiedAt, DSL.when(p.messages.eq(ZERO), DSL.excluded(p.emptiedAt))));
        }

        private static Sql names(SqlBuilder q, StoreTable table, Field<String> topic) {
            return q.render(q.dsl.select(topic)
                    .from(table.byPrimaryKey())
                    .where(topic.ge(text("from")), topic.lt(text("to")))
                    .orderBy(topic)
                    .limit(SqlBuilder.LIMIT));
        }
    }
}
