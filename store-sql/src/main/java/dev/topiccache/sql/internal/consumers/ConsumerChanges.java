package dev.topiccache.sql.internal.consumers;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.DeadLetterTable;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.LogTables;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** Applies a change of one consumer under its row's lock, with one statement for each kind of step. */
final class ConsumerChanges {
    /** A consumer's version, the store's time and the settings' version, as of taking its lock. */
    private record LockedConsumer(long version, long now, long settingsVersion) {}

    private final ConsumerColumns c;
    private final PendingColumns p;
    private final LetterColumns l;
    private final Field<Long> now;
    private final Field<Long> settingsVersion;
    private final Sql lock;
    private final Sql replace;
    private final Sql between;
    private final Sql insert;
    private final Sql update;
    private final Sql delete;
    private final Sql holdMessages;
    private final Sql holdLetters;
    private final Sql deleteLetters;
    private final Sql addLetters;

    private ConsumerChanges(SqlBuilder q) {
        c = new ConsumerColumns(q);
        p = new PendingColumns(q);
        l = new LetterColumns(q);
        LogTables.Messages m = new LogTables.Messages(q);
        LogTables.SettingsRow s = new LogTables.SettingsRow(q);
        Condition named = c.name.eq(text("name"));
        Condition own = p.consumer.eq(text("consumer"));
        now = q.now.as("now");
        settingsVersion = DSL.field(DSL.select(s.version).from(s.table)).as("settings_version");
        Field<Long> lowestItem = SqlBuilder.scalar(
                DSL.select(p.firstItem)
                        .from(p.table)
                        .where(p.consumer.eq(c.name), p.item.ge(c.lowItem))
                        .orderBy(p.item)
                        .limit(SqlBuilder.ONE),
                SqlBuilder.NEVER);
        lock = q.render(q.locking(
                q.dsl.select(c.version, now, settingsVersion).from(c.table).where(named)));
        replace = q.render(q.dsl.update(c.table)
                .set(c.version, number("version"))
                .set(c.progress, text("progress"))
                .set(c.lowItem, DSL.least(lowestItem, number("low")))
                .where(named));
        // A row is stored under its highest item, so the first one beyond the range can reach into it.
        Field<Long> lastStored = SqlBuilder.scalar(
                DSL.select(DSL.min(p.item)).from(p.table).where(own, p.item.ge(number("high"))), number("high"));
        between = q.render(
                q.dsl.select(p.rowColumns).from(p.table).where(own, p.item.between(number("low"), lastStored)));
        insert = q.render(q.insertRows(p, p.allColumns));
        update = q.render(q.updateForRows(
                p, List.of(p.consumer, p.item), List.of(p.attempts, p.availableAt, p.lease, p.lastError)));
        // Up to version 16, PostgreSQL may check a list against all of a consumer's entries, dead ones too.
        Condition near = p.item.between(number("low"), number("high"));
        delete = q.render(q.dsl.deleteFrom(p.table).where(own, near, q.in(p.item, "items")));
        holdMessages = q.render(q.locking(q.dsl.select(m.sequence)
                .from(m.table)
                .where(q.in(m.sequence, "sequences"))
                .orderBy(m.sequence)));
        holdLetters = q.render(q.locking(q.dsl.select(l.letter)
                .from(l.table)
                .where(q.in(l.letter, "letters"))
                .orderBy(l.letter)));
        deleteLetters = q.render(q.dsl.deleteFrom(l.table).where(q.in(l.letter, "letters")));
        List<Field<?>> added = SqlBuilder.concat(l.newColumns, List.of(l.deadAt));
        addLetters = q.render(q.dsl.insertInto(l.table, added)
                .select(DSL.select(given(l.newColumns))
                        .select(number("dead_at"))
                        .from(q.rows(l.newColumns))));
    }

    static ConsumerChanges of(SqlBuilder q) {
        return q.once(ConsumerChanges.class, ConsumerChanges::new);
    }

    /** Waits for a consumer's turn, and returns whether it exists. */
    boolean lock(Session session, String name) throws SQLException {
        return session.call(lock).with("name", name).first(row -> true).isPresent();
    }

    Set<Long> apply(Session session, ConsumerTable.Change change) throws SQLException {
        LongSummaryStatistics range =
                change.steps().stream().mapToLong(ConsumerTable.Step::item).summaryStatistics();
        List<LockedConsumer> found = new ArrayList<>();
        List<PendingRow> stored = new ArrayList<>();
        session.call(lock)
                .with("name", change.name())
                .forEachThen(
                        row -> found.add(new LockedConsumer(
                                row.number(c.version), row.number(now), row.number(settingsVersion))),
                        session.call(between)
                                .with("consumer", change.name())
                                .with("low", range.getMin())
                                .with("high", range.getMax()),
                        row -> row.number(p.firstItem) > range.getMax() || stored.add(p.row(row)));
        if (found.isEmpty()) {
            return Set.of();
        }
        LockedConsumer locked = found.get(0);
        change.checkCurrent(locked.version, locked.settingsVersion);
        ConsumerTable.Row row = change.replacement();
        if (row != null) {
            session.call(replace)
                    .with("name", row.name())
                    .with("version", row.version())
                    .with("progress", row.progress())
                    .with("low", range.getMin())
                    .update();
        }
        return apply(session, change, stored, locked.now);
    }

    /**
     * Locks the messages and redriven letters that a change makes letters of, and returns the items of those that are
     * stored. So a removal has either taken one already, or waits until the new letter is there for a purge to find.
     */
    private Set<Long> holdOriginals(Session session, ConsumerTable.Change change) throws SQLException {
        long[] items = change.steps().stream()
                .filter(step -> step.letter() != null)
                .mapToLong(ConsumerTable.Step::item)
                .toArray();
        long[] sequences = LongStream.of(items).filter(item -> item > 0).toArray();
        long[] letters = letterIds(LongStream.of(items));
        Set<Long> held = new HashSet<>();
        if (sequences.length > 0) {
            held.addAll(session.call(holdMessages).with("sequences", sequences).list(ResultRow::onlyNumber));
        }
        if (letters.length > 0) {
            held.addAll(session.call(holdLetters).with("letters", letters).list(row -> -row.onlyNumber()));
        }
        return held;
    }

    private static long[] letterIds(LongStream items) {
        return items.filter(item -> item < 0).map(item -> -item).toArray();
    }

    private Set<Long> apply(Session session, ConsumerTable.Change change, List<PendingRow> stored, long time)
            throws SQLException {
        Map<Long, ConsumerTable.Pending> present = new HashMap<>();
        stored.forEach(row -> row.items().forEach(item -> present.put(item.item(), item)));
        List<ConsumerTable.Step> effects = change.effects(present::get, holdOriginals(session, change)::contains, time);
        Set<Long> applied = new HashSet<>(2 * effects.size());
        List<ConsumerTable.Pending> added = new ArrayList<>();
        List<DeadLetterTable.Letter> letters = new ArrayList<>();
        LongStream.Builder ended = LongStream.builder();
        for (ConsumerTable.Step step : effects) {
            applied.add(step.item());
            ConsumerTable.Pending next = step.next();
            if (next == null) {
                present.remove(step.item());
                ended.add(step.item());
            } else if (step.lease() == ConsumerTable.ABSENT) {
                added.add(next);
            } else {
                present.put(step.item(), next);
            }
            Optional.ofNullable(step.letter()).ifPresent(letters::add);
        }
        write(session, change.name(), stored, present, added);
        long[] settled = letterIds(ended.build());
        if (settled.length > 0) {
            session.call(deleteLetters).with("letters", settled).update();
        }
        if (!letters.isEmpty()) {
            l.bindNew(session.call(addLetters).with("dead_at", time).rows(letters))
                    .update();
        }
        return applied;
    }

    /** Stores what has become of the rows. One that is changed in part is split once, rather than rewritten each time. */
    private void write(
            Session session,
            String name,
            List<PendingRow> stored,
            Map<Long, ConsumerTable.Pending> present,
            List<ConsumerTable.Pending> added)
            throws SQLException {
        NavigableSet<Long> remaining = new TreeSet<>();
        List<PendingRow> deleted = new ArrayList<>();
        List<ConsumerTable.Pending> changed = new ArrayList<>();
        List<PendingRow> inserted = new ArrayList<>();
        for (PendingRow row : stored) {
            List<ConsumerTable.Pending> left = row.items().stream()
                    .map(item -> present.get(item.item()))
                    .filter(Objects::nonNull)
                    .toList();
            left.forEach(item -> remaining.add(item.item()));
            boolean untouched = left.equals(row.items());
            if (row.items().size() == 1 && !left.isEmpty()) {
                changed.addAll(untouched ? List.of() : left);
            } else if (!untouched || row.surroundsAny(added)) {
                deleted.add(row);
                inserted.addAll(PendingRow.singles(left));
            }
        }
        for (PendingRow row : PendingRow.pack(added)) {
            boolean alone =
                    remaining.subSet(row.first().item(), row.highestItem()).isEmpty();
            inserted.addAll(alone ? List.of(row) : PendingRow.singles(row.items()));
        }
        if (!deleted.isEmpty()) {
            long[] gone = deleted.stream().mapToLong(PendingRow::highestItem).toArray();
            LongSummaryStatistics range = LongStream.of(gone).summaryStatistics();
            session.call(delete)
                    .with("consumer", name)
                    .with("items", gone)
                    .with("low", range.getMin())
                    .with("high", range.getMax())
                    .update();
        }
        if (!changed.isEmpty()) {
            session.call(update)
                    .rows(changed)
                    .text(p.consumer, row -> name)
                    .number(p.item, ConsumerTable.Pending::item)
                    .number(p.attempts, ConsumerTable.Pending::attempts)
                    .number(p.availableAt, ConsumerTable.Pending::availableAt)
                    .number(p.lease, ConsumerTable.Pending::lease)
                    .text(p.lastError, ConsumerTable.Pending::lastError)
                    .update();
        }
        if (!inserted.isEmpty()) {
            p.bindRows(session.call(insert).rows(inserted))
                    .text(p.consumer, row -> name)
                    .update();
        }
    }
}
