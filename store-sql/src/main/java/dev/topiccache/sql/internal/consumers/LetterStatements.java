package dev.topiccache.sql.internal.consumers;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** The statements of {@link SqlLetters}. */
final class LetterStatements {
    /** How many letters one transaction takes or purges at most. */
    static final int STEP = 500;

    final LetterColumns l;
    final Field<Integer> letterCount = DSL.count().as("letter_count");
    final Field<Long> lastLetter;
    final Sql list;
    final Sql find;
    final Sql queues;
    final Sql countQueues;
    final Sql lockRange;
    final Sql redrive;
    final Sql delete;
    final Sql topicsAfter;

    LetterStatements(SqlBuilder q) {
        l = new LetterColumns(q);
        lastLetter = DSL.max(l.letter).as("last_letter");
        Condition own = l.consumer.eq(text("consumer"));
        Condition dead = l.redriven.eq(ZERO);
        list = q.render(q.withinBytes(
                q.dsl.select(l.allColumns)
                        .from(l.table)
                        .where(l.redriven.eq(number("redriven")), own, l.inQueue.gt(number("after")))
                        .and(l.isNoItem(new PendingColumns(q)))
                        .orderBy(l.inQueue)
                        .limit(number("limit")),
                "letter"));
        find = q.render(q.dsl.select(l.allColumns).from(l.table).where(l.letter.eq(number("id"))));
        queues = q.render(q.dsl.select(l.consumer, letterCount, lastLetter)
                .from(l.table)
                .where(dead, l.consumer.ge(text("from")))
                .groupBy(l.consumer)
                .orderBy(l.consumer)
                .limit(number("limit")));
        countQueues = q.render(
                q.dsl.select(DSL.countDistinct(l.consumer)).from(l.table).where(dead));
        // A locking query passes over the rows that another call has taken, and goes on to the next.
        lockRange = q.render(q.locking(q.dsl.select(l.letter)
                .from(l.table)
                .where(dead, own, l.inQueue.between(number("from"), number("through")))
                .orderBy(l.inQueue)
                .limit(DSL.inline(STEP))));
        redrive = q.render(q.dsl.update(l.table).set(l.redriven, ONE).where(q.in(l.letter, "ids")));
        delete = q.render(q.dsl.deleteFrom(l.table).where(q.in(l.letter, "ids")));
        topicsAfter = q.render(q.dsl.select(l.letter, l.topic)
                .from(l.table)
                .where(l.letter.gt(number("after")))
                .orderBy(l.letter)
                .limit(DSL.inline(STEP)));
    }
}
