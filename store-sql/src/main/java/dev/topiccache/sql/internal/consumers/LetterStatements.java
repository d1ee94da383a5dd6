package dev.topiccache.sql.internal.consumers;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.unindexed;

import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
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

    final LetterColumns l;
    final Field<Integer> letterCount = DSL.count().as("letter_count");
    final Field<Long> lastLetter;
    final Field<String> reachedTopic = DSL.field(DSL.name("reached"), String.class);
    final Field<Long> firstLetter = DSL.field(DSL.name("first_letter"), Long.class);
    final Sql list;
    final Sql listOfTopic;
    final Sql queueOfTopic;
    final Sql firstOfEachTopic;
    final Sql find;
    final Sql queues;
    final Sql countQueues;
    final Sql lockRange;
    final Sql redrive;
    final Sql delete;
    final Sql topicsAfter;
    final Sql ofNames;
    final Sql ofRange;

    LetterStatements(SqlBuilder q) {
        l = new LetterColumns(q);
        lastLetter = DSL.max(l.letter).as("last_letter");
        Condition own = l.consumer.eq(text("consumer"));
        Condition dead = l.redriven.eq(ZERO);
        list = q.render(l.withinBytes(
                q.dsl.select(l.allColumns)
                        .from(l.table)
                        .where(l.redriven.eq(number("redriven")), own, l.inQueue.gt(number("after")))
                        .and(l.isNoItem(new PendingColumns(q)))
                        .orderBy(l.inQueue)
                        .limit(SqlBuilder.LIMIT),
                "letter"));
        Condition ofTopic = l.topic.eq(text("topic"));
        listOfTopic = q.render(l.withinBytes(
                q.dsl.select(l.allColumns)
                        .from(l.table)
                        .where(ofTopic, asFilter(dead.and(own).and(l.letter.gt(number("after")))))
                        .orderBy(unindexed(l.letter))
                        .limit(SqlBuilder.LIMIT),
                "letter"));
        queueOfTopic = q.render(
                q.dsl.select(letterCount, DSL.coalesce(DSL.max(l.letter), ZERO).as(lastLetter))
                        .from(l.table)
                        .where(ofTopic, asFilter(dead.and(own))));
        firstOfEachTopic = q.render(firstOfEachTopic(q));
        find = q.render(q.dsl.select(l.allColumns).from(l.table).where(l.letter.eq(number("id"))));
        queues = q.render(q.dsl.select(l.consumer, letterCount, lastLetter)
                .from(l.table)
                .where(dead, l.consumer.ge(text("from")))
                .groupBy(l.consumer)
                .orderBy(l.consumer)
                .limit(SqlBuilder.LIMIT));
        countQueues = q.render(
                q.dsl.select(DSL.countDistinct(l.consumer)).from(l.table).where(dead));
        // A locking query passes over the rows that another call has taken, and goes on to the next.
        lockRange = q.render(q.locking(q.dsl.select(l.letter)
                .from(l.table)
                .where(dead, own, l.inQueue.between(number("from"), number("through")))
                .orderBy(l.inQueue)
                .limit(DSL.inline(STEP))));
        redrive = q.render(q.dsl.update(l.table).set(l.redriven, ONE).where(q.in(l.letter, "ids")));
        delete = q.render(q.deleteByKeys(l, q.in(l.letter, "ids")));
        topicsAfter = q.render(q.dsl.select(l.letter, l.topic)
                .from(l.table)
                .where(l.letter.gt(number("after")))
                .orderBy(l.letter)
                .limit(DSL.inline(STEP)));
        ofNames = q.render(q.dsl.select(l.letter, l.topic)
                .from(l.table)
                .where(q.in(l.topic, "topics"))
                .limit(DSL.inline(STEP)));
        ofRange = q.render(q.dsl.select(l.letter, l.topic)
                .from(l.table)
                .where(l.topic.ge(text("from")), l.topic.lt(text("to")))
                .limit(DSL.inline(STEP)));
    }

    /** Returns a condition in a form that no index can answer. */
    private static Condition asFilter(Condition condition) {
        return DSL.when(condition, ONE).otherwise(ZERO).eq(ONE);
    }

    /** Hops from topic to topic along the index of each queue's topics, whose columns no other statement names. */
    private Query firstOfEachTopic(SqlBuilder q) {
        Field<String> topic = q.inOwnIndex(l.topic);
        Condition inQueue = q.inOwnIndex(l.consumer)
                .eq(text("consumer"))
                .and(q.inOwnIndex(l.redriven).eq(number("redriven")));
        Select<Record1<Long>> first = DSL.select(l.letter)
                .from(l.table)
                .where(inQueue, topic.eq(q.inOwnIndex(reachedTopic)))
                .orderBy(l.sequence)
                .limit(ONE);
        if (!q.seeksFromOuterRows()) {
            // Such a database does the hopping by itself.
            return q.dsl.select(reachedTopic, DSL.field(first).as(firstLetter))
                    .from(DSL.select(topic.as(reachedTopic))
                            .from(l.table)
                            .where(inQueue)
                            .groupBy(l.consumer, l.redriven, topic)
                            .asTable("hops"));
        }
        Function<Condition, Select<?>> nextTopic = after -> DSL.select(topic)
                .from(l.table)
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
