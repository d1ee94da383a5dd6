package dev.topiccache.sql.internal.waiting;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.unindexed;

import dev.topiccache.ScheduledMessage;
import dev.topiccache.Topics;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.LongStream;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** Lists, counts and purges waiting rows by topic. Patterns are matched here, over pages of names. */
final class WaitingLists {
    private static final int STEP = 2000;
    private static final long STEP_BYTES = 16 << 20;

    /** A row's place in the order of listing, and its topic. */
    private record Listed(long dueAt, long position, String topic) {}

    private record Purgeable(long position, String topic, long bytes) {}

    private final WaitingColumns w;
    private final Field<Integer> rowCount = DSL.count().as("row_count");
    private final Field<Long> payloadBytes;
    private final Sql listAll;
    private final Sql listNamed;
    private final Sql listSetAside;
    private final Sql rowsAt;
    private final Sql countAll;
    private final Sql countNamed;
    private final Sql countSetAside;
    private final Sql countByTopic;
    private final Sql anyAfter;
    private final Sql someNamed;
    private final Sql delete;

    private WaitingLists(SqlBuilder q) {
        w = new WaitingColumns(q, null);
        Condition setAside = w.state.eq(WaitingColumns.SET_ASIDE);
        Condition named = q.in(w.topic, "topics");
        // This keeps a query for named topics on the topic index.
        Field<Long> unindexedDue = unindexed(w.dueAt);
        BiFunction<Condition, Field<Long>, Sql> list =
                (which, due) -> q.render(q.dsl.select(w.position, w.dueAt, w.topic)
                        .from(w.table)
                        .where(which, DSL.condition("({0}, {1}) > (@due, @position)", due, w.indexedPosition))
                        .orderBy(due, w.indexedPosition)
                        .limit(number("limit")));
        listAll = list.apply(DSL.noCondition(), w.dueAt);
        listNamed = list.apply(named, unindexedDue);
        listSetAside = list.apply(setAside, w.setAsideDueAt);
        rowsAt = q.render(q.withinBytes(
                q.dsl.select(w.rowColumns)
                        .from(w.table)
                        .where(q.in(w.position, "positions"))
                        .orderBy(unindexedDue, w.position),
                "due_at, position"));
        Function<Condition, Sql> count =
                which -> q.render(q.dsl.selectCount().from(w.table).where(which));
        countAll = count.apply(w.dueAt.ge(number("due")));
        countNamed = count.apply(named.and(unindexedDue.ge(number("due"))));
        countSetAside = count.apply(setAside.and(w.setAsideDueAt.ge(number("due"))));
        countByTopic = q.render(q.dsl.select(w.topic, rowCount)
                .from(w.table)
                .where(w.topic.gt(text("after")), unindexedDue.ge(number("due")))
                .and(unindexed(w.state).ge(number("state")))
                .groupBy(w.topic)
                .orderBy(w.topic)
                .limit(DSL.inline(STEP)));
        payloadBytes = DSL.field("length({0})", Long.class, w.payload).as("payload_bytes");
        List<Field<?>> sized = List.of(w.position, w.topic, payloadBytes);
        anyAfter = q.render(q.dsl.select(sized)
                .from(w.table)
                .where(w.position.gt(number("position")))
                .orderBy(w.position)
                .limit(DSL.inline(STEP)));
        // Any order would cost all of the topics' rows at each step. None is needed, as every row found is deleted.
        someNamed = q.render(q.dsl.select(sized).from(w.table).where(named).limit(DSL.inline(STEP)));
        delete = q.render(q.dsl.deleteFrom(w.table).where(q.in(w.position, "positions")));
    }

    static WaitingLists of(SqlBuilder q) {
        return q.once(WaitingLists.class, WaitingLists::new);
    }

    List<WaitingTable.Row> list(
            Session session, WaitingTable.Selection selection, long due, long position, int maxRows, long maxBytes)
            throws SQLException {
        Listed after = due < selection.minDue() ? new Listed(selection.minDue(), 0, "") : new Listed(due, position, "");
        List<Listed> wanted = new ArrayList<>();
        for (int limit = maxRows; wanted.size() < maxRows; limit = STEP) {
            List<Listed> step = listing(session, selection)
                    .with("due", after.dueAt)
                    .with("position", after.position)
                    .with("limit", limit)
                    .list(row -> new Listed(row.number(w.dueAt), row.number(w.position), row.text(w.topic)));
            step.stream()
                    .filter(listed -> selection.topics().matches(listed.topic))
                    .limit(maxRows - wanted.size())
                    .forEach(wanted::add);
            if (step.size() < limit) {
                break;
            }
            after = step.get(limit - 1);
        }
        return session.call(rowsAt)
                .with("positions", wanted.stream().mapToLong(Listed::position).toArray())
                .withByteLimit(maxBytes)
                .page(w::row, row -> row.content().body().length(), maxBytes);
    }

    private Call listing(Session session, WaitingTable.Selection selection) {
        if (selection.onlySetAside()) {
            return session.call(listSetAside);
        }
        Topics topics = selection.topics();
        return topics.patterns().isEmpty()
                ? session.call(listNamed).withTexts("topics", topics.names())
                : session.call(listAll);
    }

    long count(Session session, WaitingTable.Selection selection) throws SQLException {
        Topics topics = selection.topics();
        if (topics.equals(Topics.all())) {
            return session.call(selection.onlySetAside() ? countSetAside : countAll)
                    .with("due", selection.minDue())
                    .number();
        }
        if (topics.patterns().isEmpty() && !selection.onlySetAside()) {
            return session.call(countNamed)
                    .with("due", selection.minDue())
                    .withTexts("topics", topics.names())
                    .number();
        }
        long lowestState = WaitingColumns.code(
                selection.onlySetAside() ? ScheduledMessage.State.SET_ASIDE : ScheduledMessage.State.WAITING);
        long total = 0;
        for (String after = ""; ; ) {
            List<Map.Entry<String, Long>> counts = session.call(countByTopic)
                    .with("after", after)
                    .with("due", selection.minDue())
                    .with("state", lowestState)
                    .list(row -> Map.entry(row.text(w.topic), row.number(rowCount)));
            total += counts.stream()
                    .filter(count -> topics.matches(count.getKey()))
                    .mapToLong(Map.Entry::getValue)
                    .sum();
            if (counts.size() < STEP) {
                return total;
            }
            after = counts.get(STEP - 1).getKey();
        }
    }

    OptionalLong purge(Session session, Topics topics, long position) throws SQLException {
        Call step = topics.patterns().isEmpty()
                ? session.call(someNamed).withTexts("topics", topics.names())
                : session.call(anyAfter).with("position", position);
        List<Purgeable> rows =
                step.list(row -> new Purgeable(row.number(w.position), row.text(w.topic), row.number(payloadBytes)));
        LongStream.Builder matching = LongStream.builder();
        int seen = 0;
        for (long bytes = 0; seen < rows.size() && bytes < STEP_BYTES; seen++) {
            Purgeable row = rows.get(seen);
            if (topics.matches(row.topic)) {
                matching.add(row.position);
                bytes += row.bytes;
            }
        }
        session.call(delete).with("positions", matching.build().toArray()).update();
        return seen == rows.size() && seen < STEP ? OptionalLong.empty() : OptionalLong.of(rows.get(seen - 1).position);
    }
}
