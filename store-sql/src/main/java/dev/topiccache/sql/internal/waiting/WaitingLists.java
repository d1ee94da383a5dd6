package dev.topiccache.sql.internal.waiting;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.ScheduledMessage;
import dev.topiccache.Topics;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.MessageValues;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.ResultSet;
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
    private static final String[] PARAMETERS = {"due", "position", "limit", "topics"};

    private final Sql anyPlaces;
    private final Sql namedPlaces;
    private final Sql asidePlaces;
    private final Sql rowsAt;
    private final Sql countAll;
    private final Sql countNamed;
    private final Sql countAside;
    private final Sql countByTopic;
    private final Sql anyAfter;
    private final Sql someNamed;
    private final Sql delete;

    WaitingLists(SqlBuilder q) {
        WaitingColumns w = new WaitingColumns(q, null);
        Condition aside = w.state.eq(WaitingColumns.SET_ASIDE);
        Condition named = q.in(w.topic, "topics");
        // Adding 0 keeps a query for named topics on the topic index.
        Field<Long> unindexedDue = w.dueAt.plus(ZERO);
        Field<Long> position = WaitingResults.order(q, w);
        Field<Long> asideDue = WaitingResults.asideDue(q, w);
        BiFunction<Condition, Field<Long>, Sql> places = (which, due) -> q.render(
                q.dsl.select(w.position, w.dueAt, w.topic)
                        .from(w.table)
                        .where(which, DSL.condition("({0}, {1}) > (@due, @position)", due, position))
                        .orderBy(due, position)
                        .limit(number("limit")),
                PARAMETERS);
        anyPlaces = places.apply(DSL.noCondition(), w.dueAt);
        namedPlaces = places.apply(named, unindexedDue);
        asidePlaces = places.apply(aside, asideDue);
        rowsAt = q.render(
                q.withinBytes(
                        q.dsl.select(w.columns)
                                .from(w.table)
                                .where(q.in(w.position, "positions"))
                                .orderBy(unindexedDue, w.position),
                        "due_at, position"),
                "positions",
                "bytes");
        Function<Condition, Sql> count =
                which -> q.render(q.dsl.selectCount().from(w.table).where(which), "due", "topics");
        countAll = count.apply(w.dueAt.ge(number("due")));
        countNamed = count.apply(named.and(unindexedDue.ge(number("due"))));
        countAside = count.apply(aside.and(asideDue.ge(number("due"))));
        countByTopic = q.render(
                q.dsl.select(w.topic, DSL.count())
                        .from(w.table)
                        .where(w.topic.gt(text("after")), unindexedDue.ge(number("due")))
                        .and(SqlBuilder.unindexed(w.state).ge(number("state")))
                        .groupBy(w.topic)
                        .orderBy(w.topic)
                        .limit(DSL.inline(STEP)),
                "after",
                "due",
                "state");
        List<Field<?>> sized = List.of(w.position, w.topic, DSL.field("length({0})", Long.class, w.payload));
        anyAfter = q.render(
                q.dsl.select(sized)
                        .from(w.table)
                        .where(w.position.gt(number("position")))
                        .orderBy(w.position)
                        .limit(DSL.inline(STEP)),
                "position");
        // Any order would cost all of the topics' rows at each step. None is needed, as every row found is deleted.
        someNamed = q.render(q.dsl.select(sized).from(w.table).where(named).limit(DSL.inline(STEP)), "topics");
        delete = q.render(q.dsl.deleteFrom(w.table).where(q.in(w.position, "positions")), "positions");
    }

    List<WaitingTable.Row> list(
            Session session, WaitingTable.Selection selection, long due, long position, int maxRows, long maxBytes)
            throws SQLException {
        Topics topics = selection.topics();
        Sql sql = selection.onlySetAside() ? asidePlaces : topics.patterns().isEmpty() ? namedPlaces : anyPlaces;
        Place after = due < selection.minDue() ? new Place(0, selection.minDue(), "") : new Place(position, due, "");
        List<Place> wanted = new ArrayList<>();
        for (int limit = maxRows; wanted.size() < maxRows; limit = STEP) {
            List<Place> places = session.list(sql, Place::read, after.due, after.position, limit, names(topics));
            places.stream()
                    .filter(place -> topics.matches(place.topic))
                    .limit(maxRows - wanted.size())
                    .forEach(wanted::add);
            if (places.size() < limit) {
                break;
            }
            after = places.get(limit - 1);
        }
        return WaitingResults.page(
                session, rowsAt, maxBytes, row -> true, MessageValues.numbers(wanted, Place::position), maxBytes);
    }

    long count(Session session, WaitingTable.Selection selection) throws SQLException {
        Topics topics = selection.topics();
        if (topics.equals(Topics.all())) {
            return session.number(selection.onlySetAside() ? countAside : countAll, selection.minDue());
        }
        if (topics.patterns().isEmpty() && !selection.onlySetAside()) {
            return session.number(countNamed, selection.minDue(), names(topics));
        }
        long state = WaitingResults.code(
                selection.onlySetAside() ? ScheduledMessage.State.SET_ASIDE : ScheduledMessage.State.WAITING);
        long total = 0;
        for (String after = ""; ; ) {
            List<Map.Entry<String, Long>> counts = session.list(
                    countByTopic, row -> Map.entry(row.getString(1), row.getLong(2)), after, selection.minDue(), state);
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
        List<Sized> rows = topics.patterns().isEmpty()
                ? session.list(someNamed, Sized::read, names(topics))
                : session.list(anyAfter, Sized::read, position);
        LongStream.Builder doomed = LongStream.builder();
        int seen = 0;
        for (long bytes = 0; seen < rows.size() && bytes < STEP_BYTES; seen++) {
            Sized row = rows.get(seen);
            if (topics.matches(row.topic)) {
                doomed.add(row.position);
                bytes += row.bytes;
            }
        }
        session.update(delete, doomed.build().toArray());
        return seen == rows.size() && seen < STEP ? OptionalLong.empty() : OptionalLong.of(rows.get(seen - 1).position);
    }

    private static Object names(Topics topics) {
        return topics.names().toArray(String[]::new);
    }

    private record Sized(long position, String topic, long bytes) {
        static Sized read(ResultSet row) throws SQLException {
            return new Sized(row.getLong(1), row.getString(2), row.getLong(3));
        }
    }

    private record Place(long position, long due, String topic) {
        static Place read(ResultSet row) throws SQLException {
            return new Place(row.getLong(1), row.getLong(2), row.getString(3));
        }
    }
}
