package dev.topiccache.sql.internal.consumers;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.NEVER;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.SelectLimitStep;
import org.jooq.impl.DSL;

/** The statements of {@link SqlConsumers}. */
final class ConsumerStatements {
    final ConsumerColumns c;
    final PendingColumns p;
    final Sql create;
    final Sql find;
    final Sql findAll;
    final Sql list;
    final Sql count;
    final Sql pending;
    final Sql pendingAfter;
    final Sql dueOut;
    final Sql dueParked;
    final Sql redefine;
    final Sql delete;
    final Sql forgetItems;
    final Sql buryRedriven;

    /** In the statuses' rows: whether hosts' acknowledgements are yet to be taken out of the status. */
    final Field<Long> unsettled;

    private final Condition isOut;
    private final Field<Long> itemCount;
    private final Field<Long> redelivered;
    private final Field<Long> lowestSequence;
    private final Field<Long> nextAvailable;
    private final Field<Long> nextExpiry;
    private final Field<Integer> redriven;

    ConsumerStatements(SqlBuilder q) {
        LetterColumns l = new LetterColumns(q);
        c = new ConsumerColumns(q);
        p = new PendingColumns(q);
        isOut = p.isOutOf(c.name)
                .and(p.indexedItem.ge(DSL.when(c.isCounted, c.lowOut).otherwise(c.lowItem)));
        itemCount = ofAllRows(SqlBuilder.sum(p.items), c.parkedItems).as("item_count");
        redelivered = ofAllRows(p.sumRedelivered(), c.parkedRedelivered).as("redelivered");
        lowestSequence = p.firstItemFrom(c.name, DSL.greatest(c.lowItem, ONE)).as("lowest_sequence");
        nextAvailable = earliest(p.availableAt, p.firstAvailableParked(c.name)).as("next_available");
        nextExpiry = earliest(p.expiresAt, p.firstExpiryParked(c.name)).as("next_expiry");
        redriven = countUndelivered(q, l).as("redriven_count");
        unsettled = DSL.when(AckNotes.of(q).anyOfConsumer, ONE).otherwise(ZERO).as("unsettled");
        create = q.render(q.changes.unlessPresent(q.changes.insertRows(c, c.columns)));
        find = q.render(statuses(q, c.name.eq(text("name"))));
        findAll = q.render(statuses(q, q.in(c.name, "names")));
        list = q.render(statuses(q, c.name.gt(text("after"))).limit(SqlBuilder.LIMIT));
        count = q.render(q.dsl.selectCount().from(c.table));
        pending = q.render(q.dsl.select(p.rowColumns)
                .from(p.byPrimaryKey())
                .where(p.consumer.eq(text("name")), p.availableAt.le(number("time")))
                .and(p.item.ge(DSL.select(c.lowItem).from(c.table).where(c.name.eq(text("name")))))
                .orderBy(p.item)
                .limit(SqlBuilder.LIMIT));
        pendingAfter = q.render(q.dsl.select(p.rowColumns)
                .from(p.byPrimaryKey())
                .where(p.consumer.eq(text("name")), p.item.gt(number("after")))
                .orderBy(p.item)
                .limit(SqlBuilder.LIMIT));
        Field<Long> lowOut =
                DSL.field(DSL.select(DSL.when(c.isCounted, c.lowOut).otherwise(c.lowItem))
                        .from(c.table)
                        .where(c.name.eq(text("name"))));
        dueOut = q.render(q.dsl.select(p.rowColumns)
                .from(p.byIndex("out"))
                .where(p.isOutOf(text("name")), p.indexedItem.ge(lowOut), p.availableAt.le(number("time")))
                .orderBy(p.availableAt, p.indexedItem)
                .limit(SqlBuilder.LIMIT));
        dueParked = q.render(q.dsl.select(p.rowColumns)
                .from(p.byIndex("due"))
                .where(p.isParkedOf(text("name")), p.availableAt.le(number("time")))
                .orderBy(p.availableAt, p.indexedItem)
                .limit(SqlBuilder.LIMIT));
        redefine = q.render(q.dsl.update(c.table)
                .set(c.version, c.version.plus(ONE))
                .set(c.definition, text("definition"))
                .set(c.progress, DSL.coalesce(DSL.nullif(text("progress"), DSL.inline("")), c.progress))
                .where(c.name.eq(text("name")), c.definition.eq(text("expected"))));
        delete = q.render(q.dsl.deleteFrom(c.table).where(c.name.eq(text("name"))));
        forgetItems = q.render(q.dsl.deleteFrom(p.table).where(p.consumer.eq(text("name"))));
        buryRedriven = q.render(q.dsl.update(l.byIndex("queue"))
                .set(l.redriven, ZERO)
                .where(l.redriven.eq(ONE), l.consumer.eq(text("name"))));
    }

    /** Counts a consumer's redriven letters that are no item yet, and reads no more of them than the count's bound. */
    private Field<Integer> countUndelivered(SqlBuilder q, LetterColumns l) {
        Condition undelivered = DSL.and(l.redriven.eq(ONE), l.consumer.eq(c.name), l.isNoItem(p));
        Field<Integer> most = DSL.inline(ConsumerTable.MAX_REDRIVEN_COUNT);
        if (q.seeksFromOuterRows()) {
            return DSL.field(DSL.selectCount()
                    .from(DSL.selectOne()
                            .from(l.byIndex("queue"))
                            .where(undelivered)
                            .limit(most)
                            .asTable("undelivered")));
        }
        // A derived table cannot refer to the outer row there.
        return DSL.coalesce(
                DSL.field(DSL.select(most)
                        .from(l.byIndex("queue"))
                        .where(undelivered)
                        .limit(ONE)
                        .offset(most)),
                DSL.field(DSL.selectCount().from(l.byIndex("queue")).where(undelivered)));
    }

    /** Adds to a sum over the rows that are out the same sum over the parked ones, which is usually kept. */
    private Field<Long> ofAllRows(Field<Long> sum, Field<Long> kept) {
        return sum.plus(DSL.when(c.isCounted, kept)
                .otherwise(DSL.field(DSL.select(sum).from(p.byIndex("due")).where(p.isParkedOf(c.name)))));
    }

    private static Field<Long> earliest(Field<Long> time, Field<Long> ofParked) {
        return DSL.least(DSL.coalesce(DSL.min(time), NEVER), ofParked);
    }

    private SelectLimitStep<?> statuses(SqlBuilder q, Condition chosen) {
        return q.dsl.select(c.columns)
                .select(itemCount, redelivered, lowestSequence, nextAvailable, nextExpiry, redriven, unsettled)
                .from(c.byPrimaryKey().leftJoin(p.byIndex("out")).on(isOut))
                .where(chosen)
                .groupBy(c.name)
                .orderBy(c.name);
    }

    /** Reads a row of {@link #find} or {@link #list}. */
    ConsumerTable.Status status(ResultRow row) throws SQLException {
        return new ConsumerTable.Status(
                c.row(row),
                row.number(itemCount),
                row.number(redelivered),
                row.number(lowestSequence),
                row.number(nextAvailable),
                row.number(nextExpiry),
                row.number(redriven));
    }
}
