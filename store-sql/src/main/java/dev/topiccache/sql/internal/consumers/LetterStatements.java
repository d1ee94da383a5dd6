package dev.topiccache.sql.internal.consumers;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.unindexed;

import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.Query;
import org.jooq.Record1;
import org.jooq.Select;
import org.jooq.impl.DSL;

/** The statements of {@link SqlLetters}. */
final class LetterStatements {
    /** How many letters one transaction takes or purges at most. */
    static final int STEP = 500;

    private static final int LEAST_ROWS_PER_HOP = 8;

    final LetterColumns l;
    final Field<Integer> letterCount = DSL.count().as("letter_count");
    final Field<Long> lastLetter;
    private final Field<String> reachedTopic = DSL.field(DSL.name("reached"), String.class);
    private final Field<Long> firstLetter = DSL.field(DSL.name("first_letter"), Long.class);
    final Sql list;
    final Sql listOfTopic;
    final Sql queueOfTopic;
    final Sql find;
    final Sql queues;
    final Sql countQueues;
    final Sql lockRange;
    final Sql redrive;
    final Sql delete;
    final Sql topicsAfter;
    final Sql ofNames;
    final Sql ofRange;

    private final Sql firstOfEachTopic;
    private final boolean hopsInOneStatement;

    LetterStatements(SqlBuilder q) {
        l = new LetterColumns(q);
        lastLetter = DSL.max(l.letter).as("last_letter");
        Condition own = l.consumer.eq(text("consumer"));
        Condition dead = l.redriven.eq(ZERO);
        list = q.render(l.withinBytes(
                q.dsl.select(l.allColumns)
                        .from(l.byIndex("queue"))
                        .where(l.redriven.eq(number("redriven")), own, l.inQueue.gt(number("after")))
                        .and(l.isNoItem(new PendingColumns(q)))
                        .orderBy(l.inQueue)
                        .limit(SqlBuilder.LIMIT),
                "letter"));
        Condition ofTopic = l.topic.eq(text("topic"));
        listOfTopic = q.render(l.withinBytes(
                q.dsl.select(l.allColumns)
                        .from(l.byIndex("topic"))
                        .where(ofTopic, asFilter(dead.and(own).and(l.letter.gt(number("after")))))
                        .orderBy(unindexed(l.letter))
                        .limit(SqlBuilder.LIMIT),
                "letter"));
        queueOfTopic = q.render(
                q.dsl.select(letterCount, DSL.coalesce(DSL.max(l.letter), ZERO).as(lastLetter))
                        .from(l.byIndex("topic"))
                        .where(ofTopic, asFilter(dead.and(own))));
        hopsInOneStatement = q.seeksFromOuterRows();
        firstOfEachTopic = q.render(hops(q));
        find = q.render(q.dsl.select(l.allColumns).from(l.table).where(l.letter.eq(number("id"))));
        queues = q.render(q.dsl.select(l.consumer, letterCount, lastLetter)
                .from(l.byIndex("queue"))
                .where(dead, l.consumer.ge(text("from")))
                .groupBy(l.consumer)
                .orderBy(l.consumer)
                .limit(SqlBuilder.LIMIT));
        countQueues = q.render(q.dsl.select(DSL.countDistinct(l.consumer))
                .from(l.byIndex("queue"))
                .where(dead));
        // A locking query passes over the rows that another call has taken, and goes on to the next.
        lockRange = q.render(q.locking(q.dsl.select(l.letter)
                .from(l.byIndex("queue"))
                .where(dead, own, l.inQueue.between(number("from"), number("through")))
                .orderBy(l.inQueue)
                .limit(DSL.inline(STEP))));
        redrive = q.render(q.dsl.update(l.byPrimaryKey()).set(l.redriven, ONE).where(q.in(l.letter, "ids")));
        delete = q.render(q.changes.deleteByKeys(l, l.letter, "ids"));
        topicsAfter = q.render(q.dsl.select(l.letter, l.topic)
                .from(l.byPrimaryKey())
                .where(l.letter.gt(number("after")))
                .orderBy(l.letter)
                .limit(DSL.inline(STEP)));
        ofNames = q.render(q.dsl.select(l.letter, l.topic)
                .from(l.byIndex("topic"))
                .where(q.in(l.topic, "topics"))
                .limit(DSL.inline(STEP)));
        ofRange = q.render(q.dsl.select(l.letter, l.topic)
                .from(l.byIndex("topic"))
                .where(l.topic.ge(text("from")), l.topic.lt(text("to")))
                .limit(DSL.inline(STEP)));
    }

    /** Returns the first letter of each topic in a queue, and reads only a few letters of each. */
    Map<String, Long> firstOfEachTopic(Session session, String consumer, boolean redriven) throws SQLException {
        Map<String, Long> firsts = new HashMap<>();
        String after = "";
        for (int limit = LEAST_ROWS_PER_HOP; ; ) {
            Call call =
                    session.call(firstOfEachTopic).with("consumer", consumer).with("redriven", redriven ? 1 : 0);
            List<Map.Entry<String, Long>> page = (hopsInOneStatement
                            ? call
                            : call.with("after", after).with("limit", limit))
                    .list(row -> Map.entry(row.text(reachedTopic), row.number(firstLetter)));
            int before = firsts.size();
            page.forEach(letter -> firsts.putIfAbsent(letter.getKey(), letter.getValue()));
            if (hopsInOneStatement || page.size() < limit) {
                return firsts;
            }
            after = page.get(limit - 1).getKey();
            limit = LEAST_ROWS_PER_HOP * (firsts.size() - before);
        }
    }

    /** Returns a condition in a form that no index can answer. */
    private static Condition asFilter(Condition condition) {
        return DSL.when(condition, ONE).otherwise(ZERO).eq(ONE);
    }

    /** Hops from topic to topic along the index of each queue's topics, whose columns no other statement names. */
    private Query hops(SqlBuilder q) {
        Field<String> topic = q.inOwnIndex(l.topic);
        Condition inQueue = q.inOwnIndex(l.consumer)
                .eq(text("consumer"))
                .and(q.inOwnIndex(l.redriven).eq(number("redriven")));
        if (!hopsInOneStatement) {
            return q.dsl.select(topic.as(reachedTopic), l.letter.as(firstLetter))
                    .from(l.byIndex("order"))
                    .where(inQueue, topic.gt(text("after")))
                    .orderBy(topic, l.sequence)
                    .limit(SqlBuilder.LIMIT);
        }
        Select<Record1<Long>> first = DSL.select(l.letter)
                .from(l.byIndex("order"))
                .where(inQueue, topic.eq(q.inOwnIndex(reachedTopic)))
                .orderBy(l.sequence)
                .limit(ONE);
        Function<Condition, Select<?>> nextTopic = after -> DSL.select(topic)
                .from(l.byIndex("order"))
                .where(inQueue, after)
                .orderBy(topic)
                .limit(ONE);
        return DSL.query(
                "with recursive hops({0}) as (select ({1}) union all select ({2}) from hops where {0} is not null)"
                        + " select {0}, ({3}) as {4} from hops where {0} is not null",
                reachedTopic,
                nextTopic.apply(DSL.noCondition()),
                nextTopic.apply(topic.gt(unindexed(reachedTopic))),
                first,
                firstLetter);
    }
}
