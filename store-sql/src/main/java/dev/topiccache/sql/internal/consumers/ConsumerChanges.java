package dev.topiccache.sql.internal.consumers;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.DeadLetterTable;
import dev.topiccache.spi.HostAckRule;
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
import java.util.function.Function;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.Record1;
import org.jooq.Select;
import org.jooq.impl.DSL;

/**
 * Applies a change of one consumer under its row's lock, with one statement for each kind of step.
 *
 * <p>A row whose items wait for a retry is <em>parked</em>. The consumer's row counts those, so that no call has to read
 * them all. A node of format 1 keeps no counts, but it changes a parked row only while it raises the consumer's version.
 * So the counts name the version for which they hold, and are made anew when that has moved on.
 */
final class ConsumerChanges {
    /** A consumer's version and bounds, the store's time and the settings' version, as of taking its lock. */
    private record LockedConsumer(
            long version, boolean counted, long lowItem, long lowOut, long now, long settingsVersion) {}

    /** A row as it is stored. One that a node of format 1 wrote may be unleased and yet not parked. */
    private record StoredRow(PendingRow row, boolean parked) {}

    /** How a change moves the counts of the parked rows. */
    private static final class ParkedCounts {
        long items;
        long redelivered;
        boolean touched;

        void add(PendingRow row, int sign) {
            long size = (long) sign * row.items().size();
            items += size;
            redelivered += row.first().attempts() > 1 ? size : 0;
            touched = true;
        }
    }

    private final ConsumerColumns c;
    private final PendingColumns p;
    private final LetterColumns l;
    private final Field<Long> now;
    private final Field<Long> settingsVersion;
    private final AckNotes notes;
    private final Sql lock;
    private final Sql replace;
    private final Sql between;
    private final Sql atOrAbove;
    private final Sql repark;
    private final Sql recount;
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
        notes = AckNotes.of(q);
        LogTables.Messages m = new LogTables.Messages(q);
        LogTables.SettingsRow s = new LogTables.SettingsRow(q);
        Condition named = c.name.eq(text("name"));
        Condition own = p.consumer.eq(text("consumer"));
        now = q.now.as("now");
        settingsVersion = DSL.field(DSL.select(s.version).from(s.table)).as("settings_version");
        lock = q.render(q.locking(q.dsl.select(c.version, c.countedVersion, c.lowItem, c.lowOut, now, settingsVersion)
                .from(c.table)
                .where(named)));
        // The bounds are parameters, as some databases do not seek from the row that they update.
        Field<Long> lowestItem = p.firstItemFrom(text("name"), number("low_item"));
        Field<Long> lowestOut = p.firstOutFrom(text("name"), number("low_out"));
        replace = q.render(q.dsl.update(c.table)
                .set(c.version, number("version"))
                .set(c.countedVersion, number("version"))
                .set(c.progress, DSL.coalesce(text("progress"), c.progress))
                .set(c.lowItem, DSL.least(lowestItem, number("low")))
                .set(c.lowOut, DSL.least(lowestOut, number("low")))
                .set(c.parkedItems, c.parkedItems.plus(number("parked")))
                .set(c.parkedRedelivered, c.parkedRedelivered.plus(number("redelivered")))
                .where(named));
        Field<Long> unleased =
                DSL.when(p.lease.eq(SqlBuilder.ZERO), SqlBuilder.ONE).otherwise(SqlBuilder.ZERO);
        repark = q.render(q.dsl.update(p.table).set(p.parked, unleased).where(own, p.parked.ne(unleased)));
        Function<Field<Long>, Select<Record1<Long>>> ofParked =
                sum -> DSL.select(sum).from(p.byIndex("due")).where(p.isParkedOf(c.name));
        recount = q.render(q.dsl.update(c.table)
                .set(c.countedVersion, c.version)
                .set(c.lowOut, c.lowItem)
                .set(c.parkedItems, ofParked.apply(SqlBuilder.sum(p.items)))
                .set(c.parkedRedelivered, ofParked.apply(p.sumRedelivered()))
                .where(named));
        // A row is stored under its highest item, so the first one beyond the range can reach into it.
        Field<Long> lastStored = SqlBuilder.scalar(
                DSL.select(DSL.min(p.item)).from(p.byPrimaryKey()).where(own, p.item.ge(number("high"))),
                number("high"));
        between = q.render(q.dsl.select(p.rowColumns)
                .from(p.byPrimaryKey())
                .where(own, p.item.between(number("low"), lastStored))
                .orderBy(p.item)
                .limit(SqlBuilder.LIMIT));
        atOrAbove = q.render(p.atOrAbove(own));
        insert = q.render(q.changes.insertRows(p, p.allColumns));
        List<Field<?>> key = List.of(p.consumer, p.item);
        update = q.render(
                q.changes.updateForRows(p, key, List.of(p.attempts, p.availableAt, p.lease, p.lastError, p.parked)));
        delete = q.render(q.changes.deleteForRows(p, key, given(key), key, DSL.trueCondition()));
        holdMessages = q.render(q.locking(q.dsl.select(m.sequence)
                .from(m.byPrimaryKey())
                .where(q.in(m.sequence, "sequences"))
                .orderBy(m.sequence)));
        holdLetters = q.render(q.locking(q.dsl.select(l.letter)
                .from(l.byPrimaryKey())
                .where(q.in(l.letter, "letters"))
                .orderBy(l.letter)));
        deleteLetters = q.render(q.changes.deleteByKeys(l, l.letter, "letters"));
        List<Field<?>> added = SqlBuilder.concat(l.newColumns, List.of(l.deadAt));
        addLetters = q.render(q.changes.insertWithNewKeys(
                l,
                added,
                SqlBuilder.concat(given(l.newColumns), List.of(number("dead_at"))),
                l.newColumns,
                DSL.noCondition()));
    }

    static ConsumerChanges of(SqlBuilder q) {
        return q.once(ConsumerChanges.class, ConsumerChanges::new);
    }

    /** Waits for a consumer's turn, and returns whether it exists. */
    boolean lock(Session session, String name) throws SQLException {
        return session.call(lock).with("name", name).first(row -> true).isPresent();
    }

    /** Reads one item as it is stored, without a lock. */
    Optional<ConsumerTable.Pending> find(Session session, String name, long item) throws SQLException {
        return rowsAtOrAbove(session, name, new long[] {item}).stream()
                .flatMap(stored -> stored.row.items().stream())
                .filter(found -> found.item() == item)
                .findFirst();
    }

    /** Parks exactly the unleased rows of a locked consumer, and counts them. */
    void recount(Session session, String name) throws SQLException {
        session.call(repark).with("consumer", name).update();
        session.call(recount).with("name", name).update();
    }

    Set<Long> apply(Session session, ConsumerTable.Change change) throws SQLException {
        long[] items =
                change.steps().stream().mapToLong(ConsumerTable.Step::item).toArray();
        LongSummaryStatistics range = LongStream.of(items).summaryStatistics();
        int fewRows = 2 * items.length + 1;
        List<LockedConsumer> found = new ArrayList<>();
        List<StoredRow> inRange = new ArrayList<>();
        session.call(lock)
                .with("name", change.name())
                .forEachThen(
                        row -> found.add(new LockedConsumer(
                                row.number(c.version),
                                row.number(c.countedVersion) == row.number(c.version),
                                row.number(c.lowItem),
                                row.number(c.lowOut),
                                row.number(now),
                                row.number(settingsVersion))),
                        session.call(between)
                                .with("consumer", change.name())
                                .with("low", range.getMin())
                                .with("high", range.getMax())
                                .with("limit", fewRows),
                        row -> row.number(p.firstItem) > range.getMax() || inRange.add(stored(row)));
        if (found.isEmpty()) {
            return Set.of();
        }
        LockedConsumer locked = found.get(0);
        change.checkCurrent(locked.version, locked.settingsVersion);
        if (!locked.counted) {
            recount(session, change.name());
        }
        // A whole backlog can lie between a retry and a new message.
        List<StoredRow> stored =
                locked.counted && inRange.size() < fewRows ? inRange : rowsAtOrAbove(session, change.name(), items);
        ParkedCounts counts = new ParkedCounts();
        Set<Long> applied = apply(session, change, stored, locked.now, counts);
        ConsumerTable.Row row = change.replacement();
        // Splitting a row leaves nothing below its first item, so a plain acknowledgement needs no new bounds.
        if (row != null || counts.touched) {
            session.call(replace)
                    .with("name", change.name())
                    .with("version", row == null ? locked.version : row.version())
                    .with("progress", row == null ? null : row.progress())
                    .with("low_item", locked.lowItem)
                    .with("low_out", locked.counted ? locked.lowOut : locked.lowItem)
                    .with("low", range.getMin())
                    .with("parked", counts.items)
                    .with("redelivered", counts.redelivered)
                    .update();
        }
        return applied;
    }

    /** Reads for each item the row that holds it, or else the next one, which shows whether new items are neighbours. */
    private List<StoredRow> rowsAtOrAbove(Session session, String name, long[] items) throws SQLException {
        return items.length == 0
                ? List.of()
                : p.readAtOrAbove(
                        items,
                        () -> session.call(atOrAbove).with("consumer", name),
                        this::stored,
                        found -> found.row.highestItem());
    }

    private StoredRow stored(ResultRow row) throws SQLException {
        return new StoredRow(p.row(row), row.flag(p.parked));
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

    private Set<Long> apply(
            Session session, ConsumerTable.Change change, List<StoredRow> stored, long time, ParkedCounts counts)
            throws SQLException {
        Map<Long, ConsumerTable.Pending> present = new HashMap<>();
        stored.forEach(one -> one.row.items().forEach(item -> present.put(item.item(), item)));
        List<ConsumerTable.Step> effects = change.effects(present::get, holdOriginals(session, change)::contains, time);
        Set<Long> applied = new HashSet<>(2 * effects.size());
        List<ConsumerTable.Pending> added = new ArrayList<>();
        List<DeadLetterTable.Letter> letters = new ArrayList<>();
        LongStream.Builder ended = LongStream.builder();
        HostAckRule hosts = notes.ruleFor(session, change.name(), effects);
        for (ConsumerTable.Step step : hosts.revise(effects, present::get, time)) {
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
        write(session, change.name(), stored, present, added, counts);
        applied.removeAll(hosts.overruled());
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
            List<StoredRow> stored,
            Map<Long, ConsumerTable.Pending> present,
            List<ConsumerTable.Pending> added,
            ParkedCounts counts)
            throws SQLException {
        NavigableSet<Long> remaining = new TreeSet<>();
        List<PendingRow> deleted = new ArrayList<>();
        List<PendingRow> changed = new ArrayList<>();
        List<PendingRow> inserted = new ArrayList<>();
        for (StoredRow one : stored) {
            PendingRow row = one.row;
            List<ConsumerTable.Pending> left = row.items().stream()
                    .map(item -> present.get(item.item()))
                    .filter(Objects::nonNull)
                    .toList();
            left.forEach(item -> remaining.add(item.item()));
            if (left.equals(row.items()) && !row.surroundsAny(added)) {
                continue;
            }
            if (row.items().size() == 1 && !left.isEmpty()) {
                changed.add(new PendingRow(left));
            } else {
                deleted.add(row);
                inserted.addAll(PendingRow.singles(left));
            }
            if (one.parked) {
                counts.add(row, -1);
            }
        }
        for (PendingRow row : PendingRow.pack(added)) {
            boolean alone =
                    remaining.subSet(row.first().item(), row.highestItem()).isEmpty();
            inserted.addAll(alone ? List.of(row) : PendingRow.singles(row.items()));
        }
        Stream.concat(changed.stream(), inserted.stream())
                .filter(PendingRow::isUnleased)
                .forEach(row -> counts.add(row, 1));
        if (!deleted.isEmpty()) {
            session.call(delete)
                    .rows(deleted)
                    .text(p.consumer, row -> name)
                    .number(p.item, PendingRow::highestItem)
                    .update();
        }
        if (!changed.isEmpty()) {
            session.call(update)
                    .rows(changed)
                    .text(p.consumer, row -> name)
                    .number(p.parked, row -> row.isUnleased() ? 1 : 0)
                    .part(PendingRow::first)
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
