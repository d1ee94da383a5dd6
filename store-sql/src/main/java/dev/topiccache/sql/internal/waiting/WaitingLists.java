package dev.topiccache.sql.internal.waiting;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.unindexed;

import dev.topiccache.ScheduledMessage;
import dev.topiccache.Topics;
import dev.topiccache.spi.TopicPrefixes;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;

/**
 * Lists and counts waiting rows by topic. Patterns are matched here, over the names that start with their fixed part.
 */
final class WaitingLists {
    private static final int STEP = 2000;

    /** A row's place in the order of listing, and its topic. */
    private record Listed(long dueAt, long position, String topic) {
        static final Comparator<Listed> ORDER =
                Comparator.comparingLong(Listed::dueAt).thenComparingLong(Listed::position);
    }

    private record TopicCount(String topic, long rows) {}

    private interface TopicVisitor {
        void visit(List<TopicCount> page) throws SQLException;
    }

    private final WaitingColumns w;
    private final Field<Integer> rowCount = DSL.count().as("row_count");
    private final Field<Long> total;
    private final Field<Long> unfolded;
    private final Sql listAll;
    private final Sql listNamed;
    private final Sql listSetAside;
    private final Sql rowsAt;
    private final Sql countAll;
    private final Sql countNamed;
    private final Sql countSetAside;
    private final Sql countByTopic;

    private WaitingLists(SqlBuilder q) {
        w = new WaitingColumns(q, null);
        Condition setAside = w.state.eq(WaitingColumns.SET_ASIDE);
        Condition named = q.in(w.topic, "topics");
        // This keeps a query for named topics on the topic index.
        Field<Long> unindexedDue = unindexed(w.dueAt);
        listAll = inOrder(q, "due", DSL.noCondition(), w.dueAt);
        listNamed = inOrder(q, "topic", named, unindexedDue);
        listSetAside = inOrder(q, "aside", setAside, w.setAsideDueAt);
        rowsAt = q.render(w.withinBytes(
                q.dsl.select(w.rowColumns)
                        .from(w.byPrimaryKey())
                        .where(q.in(w.position, "positions"))
                        .orderBy(unindexedDue, w.position),
                "due_at, position"));
        WaitingQueues queues = new WaitingQueues(q, w);
        total = queues.rows
                .minus(DSL.field(DSL.selectCount().from(w.byIndex("due")).where(w.dueAt.lt(number("due")))))
                .as("total");
        unfolded = queues.unfolded.as("unfolded");
        countAll = queues.render(q.dsl.select(total, unfolded));
        Condition wanted = unindexedDue.ge(number("due")).and(unindexed(w.state).ge(number("state")));
        countNamed = q.render(q.dsl.selectCount().from(w.byIndex("topic")).where(named, wanted));
        countSetAside = q.render(
                q.dsl.selectCount().from(w.byIndex("aside")).where(setAside, w.setAsideDueAt.ge(number("due"))));
        countByTopic = q.render(q.dsl.select(w.topic, rowCount)
                .from(w.byIndex("topic"))
                .where(w.topic.ge(text("from")), w.topic.lt(text("to")), wanted)
                .groupBy(w.topic)
                .orderBy(w.topic)
                .limit(DSL.inline(STEP)));
    }

    private Sql inOrder(SqlBuilder q, String index, Condition which, Field<Long> due) {
        return q.render(q.dsl.select(w.position, w.dueAt, w.topic)
                .from(w.byIndex(index))
                .where(which, q.after(due, w.indexedPosition, number("due"), number("position")))
                .orderBy(due, w.indexedPosition)
                .limit(SqlBuilder.LIMIT));
    }

    static WaitingLists of(SqlBuilder q) {
        return q.once(WaitingLists.class, WaitingLists::new);
    }

    /** Returns a text that sorts after a topic and before the next, as no name holds a control character. */
    static String justAfter(String topic) {
        return topic + '\u0001';
    }

    List<WaitingTable.Row> list(
            Session session, WaitingTable.Selection selection, long due, long position, int maxRows, long maxBytes)
            throws SQLException {
        Listed after = due < selection.minDue() ? new Listed(selection.minDue(), 0, "") : new Listed(due, position, "");
        List<Listed> wanted = selection.topics().patterns().isEmpty() && !selection.onlySetAside()
                ? read(
                        session.call(listNamed)
                                .withTexts("topics", selection.topics().names()),
                        after,
                        maxRows)
                : matching(session, selection, after, maxRows);
        return session.call(rowsAt)
                .with("positions", wanted.stream().mapToLong(Listed::position).toArray())
                .withByteLimit(maxBytes)
                .page(w::row, row -> row.content().body().length(), maxBytes);
    }

    /** Patterns that match most rows fill their page from the first in due order. Others go on by their topics. */
    private List<Listed> matching(Session session, WaitingTable.Selection selection, Listed start, int maxRows)
            throws SQLException {
        boolean hasRanges = !selection.onlySetAside()
                && !TopicPrefixes.of(selection.topics()).contains("");
        List<Listed> wanted = new ArrayList<>();
        Listed after = start;
        for (int limit = hasRanges ? 2 * maxRows + 10 : maxRows; ; limit = STEP) {
            List<Listed> step = read(session.call(selection.onlySetAside() ? listSetAside : listAll), after, limit);
            step.stream()
                    .filter(listed -> selection.topics().matches(listed.topic))
                    .limit(maxRows - wanted.size())
                    .forEach(wanted::add);
            if (wanted.size() == maxRows || step.size() < limit) {
                return wanted;
            }
            if (hasRanges) {
                return byTopic(session, selection, start, maxRows);
            }
            after = step.get(limit - 1);
        }
    }

    private List<Listed> byTopic(Session session, WaitingTable.Selection selection, Listed after, int maxRows)
            throws SQLException {
        List<Listed> first = new ArrayList<>(
                read(session.call(listNamed).withTexts("topics", namesOutside(selection)), after, maxRows));
        forMatchingTopics(session, selection, page -> {
            List<String> names = page.stream().map(TopicCount::topic).toList();
            first.addAll(read(session.call(listNamed).withTexts("topics", names), after, maxRows));
            first.sort(Listed.ORDER);
            first.subList(Math.min(maxRows, first.size()), first.size()).clear();
        });
        return first;
    }

    private List<Listed> read(Call listing, Listed after, int limit) throws SQLException {
        return listing.with("due", after.dueAt)
                .with("position", after.position)
                .with("limit", limit)
                .list(row -> new Listed(row.number(w.dueAt), row.number(w.position), row.text(w.topic)));
    }

    Tallied<Long> count(Session session, WaitingTable.Selection selection) throws SQLException {
        if (selection.topics().equals(Topics.all())) {
            return selection.onlySetAside()
                    ? new Tallied<>(
                            session.call(countSetAside)
                                    .with("due", selection.minDue())
                                    .number(),
                            0)
                    : session.call(countAll)
                            .with("due", selection.minDue())
                            .one(row -> new Tallied<>(row.number(total), row.number(unfolded)));
        }
        List<String> names = namesOutside(selection);
        long[] rows = {
            names.isEmpty()
                    ? 0
                    : selecting(session.call(countNamed), selection)
                            .withTexts("topics", names)
                            .number()
        };
        forMatchingTopics(
                session,
                selection,
                page -> rows[0] += page.stream().mapToLong(TopicCount::rows).sum());
        return new Tallied<>(rows[0], 0);
    }

    private static List<String> namesOutside(WaitingTable.Selection selection) {
        return TopicPrefixes.namesOutside(selection.topics(), TopicPrefixes.of(selection.topics()));
    }

    /** Goes through the selected topics that have rows and start with the fixed part of a pattern. */
    private void forMatchingTopics(Session session, WaitingTable.Selection selection, TopicVisitor visitor)
            throws SQLException {
        for (String prefix : TopicPrefixes.of(selection.topics())) {
            for (String from = prefix; ; ) {
                List<TopicCount> page = selecting(session.call(countByTopic), selection)
                        .with("from", from)
                        .with("to", TopicPrefixes.upperBound(prefix))
                        .list(row -> new TopicCount(row.text(w.topic), row.number(rowCount)));
                List<TopicCount> matching = page.stream()
                        .filter(count -> selection.topics().matches(count.topic))
                        .toList();
                if (!matching.isEmpty()) {
                    visitor.visit(matching);
                }
                if (page.size() < STEP) {
                    break;
                }
                from = justAfter(page.get(STEP - 1).topic);
            }
        }
    }

    private static Call selecting(Call call, WaitingTable.Selection selection) {
        ScheduledMessage.State lowest =
                selection.onlySetAside() ? ScheduledMessage.State.SET_ASIDE : ScheduledMessage.State.WAITING;
        return call.with("due", selection.minDue()).with("state", WaitingColumns.code(lowest));
    }
}
