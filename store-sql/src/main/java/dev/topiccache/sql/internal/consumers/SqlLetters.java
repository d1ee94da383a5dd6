package dev.topiccache.sql.internal.consumers;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.Topics;
import dev.topiccache.spi.DeadLetterTable;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jooq.Condition;
import org.jooq.impl.DSL;

/** The dead letters of a SQL store. */
public final class SqlLetters implements DeadLetterTable {
    private static final int STEP = 500;

    private final Database database;
    private final ConsumerSteps consumers;
    private final Sql list;
    private final Sql find;
    private final Sql queues;
    private final Sql countQueues;
    private final Sql lockRange;
    private final Sql redrive;
    private final Sql delete;
    private final Sql topicsAfter;

    public SqlLetters(SqlBuilder q, Database database, ConsumerSteps consumers) {
        ConsumerTables.Letters l = new ConsumerTables.Letters(q);
        Condition own = l.consumer.eq(text("consumer"));
        Condition dead = l.redriven.eq(ZERO);
        this.database = database;
        this.consumers = consumers;
        list = q.render(
                q.withinBytes(
                        q.dsl.select(l.columns)
                                .from(l.table)
                                .where(l.redriven.eq(number("redriven")), own, l.inQueue.gt(number("after")))
                                .and(l.isNoItem(new ConsumerTables.Items(q)))
                                .orderBy(l.inQueue)
                                .limit(number("limit")),
                        "letter"),
                "consumer",
                "redriven",
                "after",
                "limit",
                "bytes");
        find = q.render(q.dsl.select(l.columns).from(l.table).where(l.letter.eq(number("id"))), "id");
        queues = q.render(
                q.dsl.select(l.consumer, DSL.count(), DSL.max(l.letter))
                        .from(l.table)
                        .where(dead, l.consumer.ge(text("from")))
                        .groupBy(l.consumer)
                        .orderBy(l.consumer)
                        .limit(number("limit")),
                "from",
                "limit");
        countQueues = q.render(
                q.dsl.select(DSL.countDistinct(l.consumer)).from(l.table).where(dead));
        // A locking query passes over the rows that another call has taken, and goes on to the next.
        lockRange = q.render(
                q.locking(q.dsl.select(l.letter)
                        .from(l.table)
                        .where(dead, own, l.inQueue.between(number("from"), number("through")))
                        .orderBy(l.inQueue)
                        .limit(DSL.inline(STEP))),
                "consumer",
                "from",
                "through");
        redrive = q.render(q.dsl.update(l.table).set(l.redriven, ONE).where(q.in(l.letter, "ids")), "ids");
        delete = q.render(q.dsl.deleteFrom(l.table).where(q.in(l.letter, "ids")), "ids");
        topicsAfter = q.render(
                q.dsl.select(l.letter, l.topic)
                        .from(l.table)
                        .where(l.letter.gt(number("after")))
                        .orderBy(l.letter)
                        .limit(DSL.inline(STEP)),
                "after");
    }

    @Override
    public List<Letter> list(String consumer, boolean redriven, long afterId, int maxRows, long maxBytes) {
        return database.read(session -> session.page(
                list,
                ConsumerTables.Letters::read,
                letter -> letter.message().body().length(),
                maxBytes,
                consumer,
                redriven ? 1 : 0,
                afterId,
                maxRows,
                maxBytes));
    }

    @Override
    public Optional<Letter> find(long id) {
        return database.read(session -> session.first(find, ConsumerTables.Letters::read, id));
    }

    @Override
    public List<QueueRow> queues(String from, int limit) {
        return database.read(session -> session.list(
                queues, row -> new QueueRow(row.getString(1), row.getLong(2), row.getLong(3)), from, limit));
    }

    @Override
    public long countQueues() {
        return database.read(session -> session.number(countQueues));
    }

    @Override
    public int take(String consumer, long fromId, long throughId, boolean toRedrive) {
        return database.write(Database.Intent.WRITE, session -> {
            if (toRedrive && !consumers.lock(session, consumer)) {
                return 0;
            }
            return session.update(
                    toRedrive ? redrive : delete, session.numbers(lockRange, consumer, fromId, throughId));
        });
    }

    @Override
    public OptionalLong purge(Topics topics, long afterId) {
        return database.write(Database.Intent.REMOVE, session -> {
            List<Map.Entry<Long, String>> step =
                    session.list(topicsAfter, row -> Map.entry(row.getLong(1), row.getString(2)), afterId);
            long[] ids = step.stream()
                    .filter(letter -> topics.matches(letter.getValue()))
                    .mapToLong(Map.Entry::getKey)
                    .toArray();
            if (session.update(delete, ids) < ids.length) {
                // A redriven one may have failed meanwhile, and be there under an id that this step did not see.
                return OptionalLong.of(afterId);
            }
            return step.size() < STEP
                    ? OptionalLong.empty()
                    : OptionalLong.of(step.get(STEP - 1).getKey());
        });
    }
}
