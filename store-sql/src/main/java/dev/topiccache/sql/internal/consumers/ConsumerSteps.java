package dev.topiccache.sql.internal.consumers;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.DeadLetterTable;
import dev.topiccache.sql.internal.jdbc.MessageValues;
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
public final class ConsumerSteps {
    /** A consumer's version, the store's time and the settings' version, as of taking its lock. */
    private record Locked(long version, long now, long settingsVersion) {}

    private static final int FIRST_ITEM_COLUMN = 7;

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

    public ConsumerSteps(SqlBuilder q) {
        ConsumerTables.Rows c = new ConsumerTables.Rows(q);
        ConsumerTables.Items p = new ConsumerTables.Items(q);
        ConsumerTables.Letters l = new ConsumerTables.Letters(q);
        LogTables.Messages m = new LogTables.Messages(q);
        LogTables.SettingsRow s = new LogTables.SettingsRow(q);
        Condition named = c.name.eq(text("name"));
        Condition own = p.consumer.eq(text("consumer"));
        List<Field<?>> itemColumns = SqlBuilder.concat(p.columns, List.of(p.consumer));
        Field<Long> lowestItem = SqlBuilder.scalar(
                DSL.select(p.firstItem)
                        .from(p.table)
                        .where(c.owns(p))
                        .orderBy(p.item)
                        .limit(SqlBuilder.ONE),
                SqlBuilder.NEVER);
        lock = q.render(
                q.locking(q.dsl.select(
                                c.version,
                                q.now,
                                DSL.field(DSL.select(s.version).from(s.table)))
                        .from(c.table)
                        .where(named)),
                "name");
        replace = q.render(
                q.dsl.update(c.table)
                        .set(c.version, number("version"))
                        .set(c.progress, text("progress"))
                        .set(c.lowItem, DSL.least(lowestItem, number("low")))
                        .where(named),
                "name",
                "version",
                "progress",
                "low");
        // A row is stored under its highest item, so the first one beyond the range can reach into it.
        Field<Long> lastKey = SqlBuilder.scalar(
                DSL.select(DSL.min(p.item)).from(p.table).where(own, p.item.ge(number("high"))), number("high"));
        between = q.render(
                q.dsl.select(p.columns).from(p.table).where(own, p.item.between(number("low"), lastKey)),
                "consumer",
                "low",
                "high");
        insert = q.render(
                q.dsl.insertInto(p.table, itemColumns)
                        .select(DSL.select(given(itemColumns)).from(q.rows(itemColumns))),
                SqlBuilder.names(itemColumns));
        update = q.render(
                q.dsl.update(p.table)
                        .set(p.attempts, given(p.attempts))
                        .set(p.availableAt, given(p.availableAt))
                        .set(p.lease, given(p.lease))
                        .set(p.lastError, given(p.lastError))
                        .from(q.rows(itemColumns))
                        .where(q.keyIs(List.of(p.consumer, p.item), List.of(given(p.consumer), given(p.item)))),
                SqlBuilder.names(itemColumns));
        // Up to version 16, PostgreSQL may check a list against all of a consumer's entries, dead ones too.
        Condition near = p.item.between(number("low"), number("high"));
        delete = q.render(
                q.dsl.deleteFrom(p.table).where(own, near, q.in(p.item, "items")), "items", "consumer", "low", "high");
        holdMessages = q.render(
                q.locking(q.dsl.select(m.sequence)
                        .from(m.table)
                        .where(q.in(m.sequence, "sequences"))
                        .orderBy(m.sequence)),
                "sequences");
        holdLetters = q.render(
                q.locking(q.dsl.select(l.letter)
                        .from(l.table)
                        .where(q.in(l.letter, "letters"))
                        .orderBy(l.letter)),
                "letters");
        deleteLetters = q.render(q.dsl.deleteFrom(l.table).where(q.in(l.letter, "letters")), "letters");
        List<Field<?>> added = SqlBuilder.concat(l.copied, List.of(l.deadAt));
        addLetters = q.render(
                q.dsl.insertInto(l.table, added)
                        .select(DSL.select(given(l.copied))
                                .select(number("dead_at"))
                                .from(q.rows(l.copied))),
                SqlBuilder.names(added));
    }

    /** Waits for a consumer's turn, and returns whether it exists. */
    boolean lock(Session session, String name) throws SQLException {
        return session.first(lock, row -> true, name).isPresent();
    }

    Set<Long> apply(Session session, ConsumerTable.Change change) throws SQLException {
        LongSummaryStatistics range =
                change.steps().stream().mapToLong(ConsumerTable.Step::item).summaryStatistics();
        List<Locked> found = new ArrayList<>();
        List<PendingRow> stored = new ArrayList<>();
        session.forEachThen(
                lock,
                row -> found.add(new Locked(row.getLong(1), row.getLong(2), row.getLong(3))),
                between,
                row -> row.getLong(FIRST_ITEM_COLUMN) > range.getMax() || stored.add(PendingRow.read(row)),
                change.name(),
                range.getMin(),
                range.getMax());
        if (found.isEmpty()) {
            return Set.of();
        }
        Locked locked = found.get(0);
        change.checkCurrent(locked.version, locked.settingsVersion);
        ConsumerTable.Row row = change.replacement();
        if (row != null) {
            session.update(replace, row.name(), row.version(), row.progress(), range.getMin());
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
            held.addAll(session.list(holdMessages, row -> row.getLong(1), sequences));
        }
        if (letters.length > 0) {
            held.addAll(session.list(holdLetters, row -> -row.getLong(1), letters));
        }
        return held;
    }

    private static long[] letterIds(LongStream items) {
        return items.filter(item -> item < 0).map(item -> -item).toArray();
    }

    private Set<Long> apply(Session session, ConsumerTable.Change change, List<PendingRow> stored, long now)
            throws SQLException {
        Map<Long, ConsumerTable.Pending> present = new HashMap<>();
        stored.forEach(row -> row.items().forEach(item -> present.put(item.item(), item)));
        List<ConsumerTable.Step> effects = change.effects(present::get, holdOriginals(session, change)::contains, now);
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
            session.update(deleteLetters, settled);
        }
        if (!letters.isEmpty()) {
            session.updateRows(addLetters, ConsumerTables.Letters.values(letters, now));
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
        NavigableSet<Long> keys = new TreeSet<>();
        List<PendingRow> deleted = new ArrayList<>();
        List<PendingRow> changed = new ArrayList<>();
        List<PendingRow> inserted = new ArrayList<>();
        for (PendingRow row : stored) {
            List<ConsumerTable.Pending> left = row.items().stream()
                    .map(item -> present.get(item.item()))
                    .filter(Objects::nonNull)
                    .toList();
            left.forEach(item -> keys.add(item.item()));
            boolean untouched = left.equals(row.items());
            if (row.items().size() == 1 && !left.isEmpty()) {
                changed.addAll(untouched ? List.of() : PendingRow.singles(left));
            } else if (!untouched || row.surroundsAny(added)) {
                deleted.add(row);
                inserted.addAll(PendingRow.singles(left));
            }
        }
        for (PendingRow row : PendingRow.pack(added)) {
            boolean alone = keys.subSet(row.first().item(), row.key()).isEmpty();
            inserted.addAll(alone ? List.of(row) : PendingRow.singles(row.items()));
        }
        if (!deleted.isEmpty()) {
            long[] gone = MessageValues.numbers(deleted, PendingRow::key);
            LongSummaryStatistics range = LongStream.of(gone).summaryStatistics();
            session.update(delete, gone, name, range.getMin(), range.getMax());
        }
        if (!changed.isEmpty()) {
            session.updateRows(update, values(changed, name));
        }
        if (!inserted.isEmpty()) {
            session.updateRows(insert, values(inserted, name));
        }
    }

    private static Object[] values(List<PendingRow> rows, String consumer) {
        return PendingRow.values(rows, MessageValues.texts(rows, row -> consumer));
    }
}
