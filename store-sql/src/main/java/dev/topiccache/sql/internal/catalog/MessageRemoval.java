package dev.topiccache.sql.internal.catalog;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;

import dev.topiccache.spi.LogReader;
import dev.topiccache.sql.internal.jdbc.MessageValues;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.LogTables;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** Deletes messages and takes them out of every count, within a transaction that holds the totals row's lock. */
final class MessageRemoval {
    /** The totals row and the time, as of taking its lock. */
    record Locked(long folded, long removals, long now) {
        /** Follows the clock where it can, so that a failover which lost a version does not give it out again. */
        long nextVersion() {
            return Math.max(removals + 1, now);
        }
    }

    private final Sql lock;
    private final Sql delete;
    private final Sql lowerTopics;
    private final Sql lowerSegments;
    private final Sql dropSegments;
    private final Sql emptied;
    private final Sql lowerTotals;

    MessageRemoval(SqlBuilder q) {
        LogTables.Messages m = new LogTables.Messages(q);
        LogTables.TotalsRow t = new LogTables.TotalsRow(q);
        LogTables.TopicRows p = new LogTables.TopicRows(q);
        LogTables.Segments s = new LogTables.Segments(q);
        lock = q.render(q.locking(q.dsl.select(t.folded, t.removals, q.now).from(t.table)));
        delete = q.render(
                DSL.query(
                        "{0} returning sequence, topic, published_at, expires_at, size",
                        q.dsl.deleteFrom(m.table).where(q.in(m.sequence, "sequences"))),
                "sequences");
        lowerTopics = q.render(
                q.dsl.update(p.table)
                        .set(p.messages, p.messages.minus(given(p.messages)))
                        .set(p.bytes, p.bytes.minus(given(p.bytes)))
                        .set(p.goneSequence, DSL.greatest(p.goneSequence, given(p.goneSequence)))
                        .set(p.goneTime, DSL.greatest(p.goneTime, given(p.goneTime)))
                        .set(p.goneAliveAt, DSL.greatest(p.goneAliveAt, given(p.goneAliveAt)))
                        .set(p.goneVersion, DSL.greatest(p.goneVersion, number("version")))
                        .set(p.emptiedAt, DSL.when(p.messages.eq(given(p.messages)), number("time")))
                        .from(q.rows(List.of(p.topic, p.messages, p.bytes, p.goneSequence, p.goneTime, p.goneAliveAt)))
                        .where(q.keyIs(List.of(p.topic), List.of(given(p.topic)))),
                "topic",
                "messages",
                "bytes",
                "gone_sequence",
                "gone_time",
                "gone_alive_at",
                "version",
                "time");
        List<Field<?>> segment = List.of(s.topic, s.segment, s.messages);
        List<Field<?>> key = List.of(s.era, s.topic, s.segment);
        List<Field<?>> givenKey = List.of(LogTables.eraOf(given(s.segment)), given(s.topic), given(s.segment));
        lowerSegments = q.render(
                q.dsl.update(s.table)
                        .set(s.messages, s.messages.minus(given(s.messages)))
                        .from(q.rows(segment))
                        .where(q.keyIs(key, givenKey)),
                SqlBuilder.names(segment));
        dropSegments = q.render(
                q.deleteForRows(s, key, givenKey, List.of(s.topic, s.segment), s.messages.eq(ZERO)),
                "topic",
                "segment");
        emptied = q.render(
                q.dsl.selectCount().from(p.table).where(q.in(p.topic, "topics"), p.messages.eq(ZERO)), "topics");
        lowerTotals = q.render(
                q.dsl.update(t.table)
                        .set(t.messages, t.messages.minus(number("messages")))
                        .set(t.bytes, t.bytes.minus(number("bytes")))
                        .set(t.topics, t.topics.minus(number("topics")))
                        .set(t.removals, number("version"))
                        .set(t.removedThrough, DSL.greatest(t.removedThrough, number("through"))),
                "messages",
                "bytes",
                "topics",
                "version",
                "through");
    }

    Locked lock(Session session) throws SQLException {
        return session.one(lock, row -> new Locked(row.getLong(1), row.getLong(2), row.getLong(3)));
    }

    /** Removes those of the sequences that are folded and stored, and returns their keys. */
    List<LogReader.Key> remove(Session session, Locked locked, long[] sequences, boolean retraction)
            throws SQLException {
        long[] folded = Arrays.stream(sequences)
                .filter(sequence -> sequence <= locked.folded)
                .toArray();
        List<LogReader.Key> removed = session.list(delete, LogTables.Messages::key, folded);
        if (removed.isEmpty()) {
            return removed;
        }
        List<List<LogReader.Key>> byTopic = groups(removed, LogReader.Key::topic);
        Object topics = MessageValues.texts(byTopic, keys -> keys.get(0).topic());
        // A retraction raises no watermark.
        Function<ToLongFunction<LogReader.Key>, long[]> gone =
                value -> MessageValues.numbers(byTopic, keys -> retraction ? 0 : highest(keys, value));
        session.updateRows(
                lowerTopics,
                topics,
                MessageValues.numbers(byTopic, List::size),
                MessageValues.numbers(byTopic, MessageRemoval::bytes),
                gone.apply(LogReader.Key::sequence),
                gone.apply(LogReader.Key::publishedAt),
                gone.apply(key -> key.expiresAt() - 1),
                retraction ? 0 : locked.nextVersion(),
                locked.now);

        List<List<LogReader.Key>> bySegment = groups(removed, key -> List.of(key.topic(), segmentOf(key)));
        Object owners = MessageValues.texts(bySegment, keys -> keys.get(0).topic());
        long[] segments = MessageValues.numbers(bySegment, keys -> segmentOf(keys.get(0)));
        session.updateRows(lowerSegments, owners, segments, MessageValues.numbers(bySegment, List::size));
        session.updateRows(dropSegments, owners, segments);
        session.update(
                lowerTotals,
                removed.size(),
                bytes(removed),
                session.number(emptied, topics),
                locked.nextVersion(),
                highest(removed, LogReader.Key::sequence));
        return removed;
    }

    static long bytes(List<LogReader.Key> keys) {
        return keys.stream().mapToLong(LogReader.Key::size).sum();
    }

    private static long segmentOf(LogReader.Key key) {
        return key.sequence() >> LogTables.SEGMENT_BITS;
    }

    private static long highest(List<LogReader.Key> keys, ToLongFunction<LogReader.Key> value) {
        return keys.stream().mapToLong(value).max().orElseThrow();
    }

    private static List<List<LogReader.Key>> groups(List<LogReader.Key> keys, Function<LogReader.Key, Object> by) {
        return List.copyOf(keys.stream().collect(Collectors.groupingBy(by)).values());
    }
}
