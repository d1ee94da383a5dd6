package dev.topiccache.sql.internal.waiting;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.Topics;
import dev.topiccache.spi.TopicPrefixes;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import org.jooq.Field;
import org.jooq.impl.DSL;

/**
 * Deletes topics' waiting rows in bounded steps, which go through the patterns' ranges of names. A step ends with the
 * position of the last row that it kept, and the next goes on after that row's topic. If the row has gone meanwhile, it
 * starts over.
 */
final class WaitingPurge {
    private static final int STEP = 2000;
    private static final long STEP_BYTES = 16 << 20;

    private record Purgeable(long position, String topic, long bytes) {}

    private final WaitingColumns w;
    private final Field<Long> payloadBytes;
    private final Sql topicAt;
    private final Sql someNamed;
    private final Sql firstInRange;
    private final Sql delete;

    private WaitingPurge(SqlBuilder q) {
        w = new WaitingColumns(q, null);
        payloadBytes = w.bodyBytes.as("payload_bytes");
        List<Field<?>> sized = List.of(w.position, w.topic, payloadBytes);
        topicAt = q.render(q.dsl.select(w.topic).from(w.table).where(w.position.eq(number("position"))));
        // Any order would cost all of the topics' rows at each step. None is needed, as every row found is deleted.
        someNamed = q.render(q.dsl.select(sized)
                .from(w.byIndex("topic"))
                .where(q.in(w.topic, "topics"))
                .limit(DSL.inline(STEP)));
        firstInRange = q.render(q.dsl.select(sized)
                .from(w.byIndex("topic"))
                .where(w.topic.ge(text("from")), w.topic.lt(text("to")))
                .orderBy(w.topic)
                .limit(SqlBuilder.LIMIT));
        delete = q.render(q.changes.deleteByKeys(w, w.position, "positions"));
    }

    static WaitingPurge of(SqlBuilder q) {
        return q.once(WaitingPurge.class, WaitingPurge::new);
    }

    OptionalLong step(Session session, Topics topics, long lastKept) throws SQLException {
        List<Purgeable> rows = next(session, topics, lastKept);
        LongStream.Builder matching = LongStream.builder();
        long kept = lastKept;
        int seen = 0;
        for (long bytes = 0; seen < rows.size() && bytes < STEP_BYTES; seen++) {
            Purgeable row = rows.get(seen);
            if (topics.matches(row.topic)) {
                matching.add(row.position);
                bytes += row.bytes;
            } else {
                kept = row.position;
            }
        }
        long[] positions = matching.build().toArray();
        if (positions.length > 0) {
            session.call(delete).with("positions", positions).update();
        }
        return seen == rows.size() && seen < STEP ? OptionalLong.empty() : OptionalLong.of(kept);
    }

    private List<Purgeable> next(Session session, Topics topics, long lastKept) throws SQLException {
        List<String> prefixes = TopicPrefixes.of(topics);
        List<String> names = TopicPrefixes.namesOutside(topics, prefixes);
        List<Purgeable> rows = new ArrayList<>();
        if (!names.isEmpty()) {
            rows.addAll(read(session.call(someNamed).withTexts("topics", names)));
        }
        String start = lastKept == 0
                ? ""
                : session.call(topicAt)
                        .with("position", lastKept)
                        .first(row -> WaitingLists.justAfter(row.text(w.topic)))
                        .orElse("");
        for (String prefix : prefixes.stream().sorted(TopicPrefixes.ORDER).toList()) {
            String end = TopicPrefixes.upperBound(prefix);
            if (rows.size() < STEP && TopicPrefixes.ORDER.compare(start, end) < 0) {
                rows.addAll(read(session.call(firstInRange)
                        .with("from", TopicPrefixes.ORDER.compare(start, prefix) > 0 ? start : prefix)
                        .with("to", end)
                        .with("limit", STEP - rows.size())));
            }
        }
        return rows;
    }

    private List<Purgeable> read(Call query) throws SQLException {
        return query.list(row -> new Purgeable(row.number(w.position), row.text(w.topic), row.number(payloadBytes)));
    }
}
