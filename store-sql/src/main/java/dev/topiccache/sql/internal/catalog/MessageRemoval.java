package dev.topiccache.sql.internal.catalog;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;

import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.RecentRemovals;
import dev.topiccache.spi.StoredWatermark;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.ChangeBuilder;
import dev.topiccache.sql.internal.jdbc.DeleteReturning;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.LogTables;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** Deletes messages and takes them out of every count, within a transaction that holds the totals row's lock. */
final class MessageRemoval {
    /** The totals row, the time and the version of the settings, as of taking its lock. */
    record LockedTotals(long folded, long removals, long now, long settingsVersion) {
        /** Follows the clock where it can, so that a failover which lost a version does not give it out again. */
        long nextVersion() {
            return Math.max(removals + 1, now);
        }
    }

    /** A topic's row as it is to be written. */
    private record LoweredTopic(long messages, long bytes, StoredWatermark gone) {}

    private static final Field<Long> NOW = LogTables.computed("store_time");
    private static final Field<Long> SETTINGS_VERSION = LogTables.computed("settings_version");

    private final LogTables.Messages m;
    private final LogTables.TotalsRow t;
    private final LogTables.TopicRows p;
    private final LogTables.Segments s;
    private final ExpiryLists expiries;
    private final Sql lock;
    private final DeleteReturning delete;
    private final Sql readTopics;
    private final Sql writeTopics;
    private final Sql lowerSegments;
    private final Sql dropSegments;
    private final Sql lowerTotals;

    MessageRemoval(SqlBuilder q) {
        m = new LogTables.Messages(q);
        t = new LogTables.TotalsRow(q);
        p = new LogTables.TopicRows(q);
        s = new LogTables.Segments(q);
        expiries = q.once(ExpiryLists.class, ExpiryLists::new);
        LogTables.SettingsRow settings = new LogTables.SettingsRow(q);
        Field<Long> version = DSL.field(DSL.select(settings.version).from(settings.table));
        lock = q.render(q.locking(q.dsl.select(t.folded, t.removals, q.now.as(NOW), version.as(SETTINGS_VERSION))
                .from(t.table)));
        delete = new DeleteReturning(q, m, m.sequence, "sequences", DSL.noCondition(), m.summaryColumns);
        List<Field<?>> changed = List.of(
                p.messages, p.bytes, p.goneSequence, p.goneTime, p.goneVersion, p.goneAliveAt, p.goneEarlyVersion);
        List<Field<?>> columns = SqlBuilder.concat(List.of(p.topic), changed);
        readTopics = q.render(q.dsl.select(columns).from(p.byPrimaryKey()).where(q.in(p.topic, "topics")));
        Map<Field<?>, Field<?>> values = ChangeBuilder.asGiven(changed);
        values.put(p.emptiedAt, DSL.when(given(p.messages).eq(ZERO), number("time")));
        writeTopics = q.render(q.changes.updateForRows(
                p, values, q.rows(columns), q.changes.keyIs(List.of(p.topic), List.of(given(p.topic)))));
        List<Field<?>> primaryKey = List.of(s.era, s.topic, s.segment);
        List<Field<?>> givenKey = List.of(LogTables.eraOf(given(s.segment)), given(s.topic), given(s.segment));
        lowerSegments = q.render(q.changes.updateForRows(
                s,
                Map.of(s.messages, s.messages.minus(given(s.messages))),
                q.rows(List.of(s.topic, s.segment, s.messages)),
                q.changes.keyIs(primaryKey, givenKey)));
        dropSegments = q.render(q.changes.deleteForRows(
                s, primaryKey, givenKey, List.of(s.topic, s.segment), s.messages.eq(number("holding"))));
        lowerTotals = q.render(q.dsl.update(t.table)
                .set(t.messages, t.messages.minus(number("messages")))
                .set(t.bytes, t.bytes.minus(number("bytes")))
                .set(t.topics, t.topics.minus(number("topics")))
                .set(t.removals, number("version"))
                .set(
                        t.recentRemovals,
                        DSL.substring(
                                SqlBuilder.text("entry").concat(t.recentRemovals),
                                DSL.inline(1),
                                DSL.inline(RecentRemovals.MAX_LENGTH)))
                .set(t.removedThrough, DSL.greatest(t.removedThrough, number("through"))));
    }

    LockedTotals lock(Session session) throws SQLException {
        return session.call(lock)
                .one(row -> new LockedTotals(
                        row.number(t.folded), row.number(t.removals), row.number(NOW), row.number(SETTINGS_VERSION)));
    }

    /** Removes those of the sequences that are folded and stored, and returns their summaries. */
    List<LogReader.Key> remove(Session session, LockedTotals locked, long[] sequences, boolean retraction)
            throws SQLException {
        long[] folded = Arrays.stream(sequences)
                .filter(sequence -> sequence <= locked.folded)
                .toArray();
        List<LogReader.Key> removed = delete.run(session, call -> call.with("sequences", folded), m::summary);
        if (removed.isEmpty()) {
            return removed;
        }
        long emptied = lowerTopics(session, locked, removed, retraction);
        lowerSegments(session, removed);
        expiries.removed(session, locked, removed);
        session.call(lowerTotals)
                .with("messages", removed.size())
                .with("bytes", bytes(removed))
                .with("topics", emptied)
                .with("version", locked.nextVersion())
                .with("entry", RecentRemovals.entry(locked.removals, locked.nextVersion(), removed, retraction))
                .with(
                        "through",
                        removed.stream()
                                .mapToLong(LogReader.Key::sequence)
                                .max()
                                .orElseThrow())
                .update();
        return removed;
    }

    /** Returns how many topics it has emptied. Whoever changes a topic's row holds the same lock as we do. */
    private long lowerTopics(Session session, LockedTotals locked, List<LogReader.Key> removed, boolean retraction)
            throws SQLException {
        Map<String, List<LogReader.Key>> byTopic =
                removed.stream().collect(Collectors.groupingBy(LogReader.Key::topic));
        List<LoweredTopic> topics = session.call(readTopics)
                .withTexts("topics", byTopic.keySet())
                .list(row -> {
                    StoredWatermark gone = p.watermark(row);
                    List<LogReader.Key> own =
                            Objects.requireNonNull(byTopic.get(gone.watermark().topic()));
                    if (!retraction) {
                        for (LogReader.Key summary : own) {
                            gone = gone.raisedBy(summary, locked.nextVersion(), locked.now);
                        }
                    }
                    return new LoweredTopic(
                            row.number(p.messages) - own.size(), row.number(p.bytes) - bytes(own), gone);
                });
        session.call(writeTopics)
                .with("time", locked.now)
                .rows(topics)
                .number(p.messages, LoweredTopic::messages)
                .number(p.bytes, LoweredTopic::bytes)
                .number(p.goneEarlyVersion, topic -> topic.gone.earlyVersion())
                .part(topic -> topic.gone.watermark())
                .text(p.topic, LogReader.Watermark::topic)
                .number(p.goneSequence, LogReader.Watermark::sequence)
                .number(p.goneTime, LogReader.Watermark::time)
                .number(p.goneVersion, LogReader.Watermark::version)
                .number(p.goneAliveAt, LogReader.Watermark::aliveAt)
                .update();
        return topics.stream().filter(topic -> topic.messages == 0).count();
    }

    private void lowerSegments(Session session, List<LogReader.Key> removed) throws SQLException {
        List<List<LogReader.Key>> groups = List.copyOf(removed.stream()
                .collect(Collectors.groupingBy(summary -> List.of(summary.topic(), segmentOf(summary))))
                .values());
        // Among many topics, most rows count one message. Dropping those first spares them the update.
        dropSegments(session, groups.stream().filter(group -> group.size() == 1).toList(), 1);
        forSegments(session.call(lowerSegments), groups)
                .number(s.messages, List::size)
                .update();
        dropSegments(session, groups.stream().filter(group -> group.size() > 1).toList(), 0);
    }

    private void dropSegments(Session session, List<List<LogReader.Key>> groups, long holding) throws SQLException {
        if (!groups.isEmpty()) {
            forSegments(session.call(dropSegments).with("holding", holding), groups)
                    .update();
        }
    }

    private Call.Rows<List<LogReader.Key>> forSegments(Call call, List<List<LogReader.Key>> groups) {
        return call.rows(groups)
                .text(s.topic, group -> group.get(0).topic())
                .number(s.segment, group -> segmentOf(group.get(0)));
    }

    static long bytes(List<LogReader.Key> summaries) {
        return summaries.stream().mapToLong(LogReader.Key::size).sum();
    }

    private static long segmentOf(LogReader.Key summary) {
        return summary.sequence() >> LogTables.SEGMENT_BITS;
    }
}
