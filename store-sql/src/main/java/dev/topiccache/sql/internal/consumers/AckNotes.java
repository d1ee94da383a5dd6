package dev.topiccache.sql.internal.consumers;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.HostAckRule;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.StoreTable;
import dev.topiccache.sql.internal.log.LogTables;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;

/**
 * The table of the acknowledgements that hosts make in their own transactions. A note keeps such a transaction off the
 * pending rows, which items share.
 *
 * <p>Others cannot see a note before its commit, so the host also locks its delivery: the lease shared, and a key of the
 * lease and the item alone. A change that would end a lease tries those locks and never waits. It tries an item's only
 * if its lease's is taken, so it needs about one lock for each fetch and not for each item.
 *
 * <p>A database without such locks tries the lock on the note itself. That keeps no later host out, so there the host
 * waits for the consumer's row once its note is in, and then looks at its lease.
 */
final class AckNotes {
    static final int PAGE = 1000;

    record Note(long item, long lease) {
        long lockKey() {
            return lease ^ (item * 0x9E3779B97F4A7C15L);
        }
    }

    private static final class Columns extends StoreTable {
        final Field<String> consumer = text("consumer");
        final Field<Long> item = number("item");
        final Field<Long> lease = number("lease");

        Columns(SqlBuilder q) {
            super(q, "acks", null);
        }
    }

    private static final Field<Long> LOCK_KEY = LogTables.computed("lock_key");

    /** Holds for a row of the consumers' table if it has notes to settle. */
    final Condition anyOfConsumer;

    private final Columns a;
    private final Optional<Sql> lock;
    private final Optional<Sql> locked;
    private final Sql insert;
    private final Sql delete;
    private final Sql between;
    private final Optional<Sql> freeBetween;
    private final Sql ofLeases;
    private final Sql firstConsumer;

    private AckNotes(SqlBuilder q) {
        a = new Columns(q);
        ConsumerColumns c = new ConsumerColumns(q);
        List<Field<?>> key = List.of(a.consumer, a.item, a.lease);
        Condition own = a.consumer.eq(text("consumer"));
        // No item below this has a lease. The bound spares a walk over the index entries of deleted notes.
        Field<Long> lowestLeased = DSL.when(c.isCounted, c.lowOut).otherwise(c.lowItem);
        anyOfConsumer = SqlBuilder.exists(
                DSL.selectOne().from(a.byPrimaryKey()).where(a.consumer.eq(c.name), a.item.ge(lowestLeased)));
        lock = q.dialect.lockDelivery().map(Sql::of);
        locked = q.dialect.lockedDeliveries().map(Sql::of);
        insert = q.render(q.changes.unlessPresent(q.changes.insertRows(a, key)));
        delete = q.render(q.changes.deleteForRows(a, key, given(key), key, DSL.trueCondition()));
        between = q.render(q.dsl.select(a.item, a.lease)
                .from(a.byPrimaryKey())
                .where(own, a.item.between(number("low"), number("high")))
                .orderBy(a.item)
                .limit(SqlBuilder.LIMIT));
        freeBetween = isOnlyLock()
                ? Optional.of(q.render(q.dsl.select(a.item, a.lease)
                        .from(a.byPrimaryKey())
                        .where(own, a.item.between(number("low"), number("high")))
                        .forUpdate()
                        .skipLocked()))
                : Optional.empty();
        ofLeases = q.render(q.dsl.select(a.item, a.lease)
                .from(a.byPrimaryKey())
                .where(own, a.item.ge(DSL.select(lowestLeased).from(c.table).where(c.name.eq(text("consumer")))))
                .orderBy(a.item)
                .limit(DSL.inline(PAGE)));
        firstConsumer = q.render(q.dsl.select(a.consumer)
                .from(a.byPrimaryKey())
                .where(a.consumer.gt(text("after")))
                .orderBy(a.consumer)
                .limit(SqlBuilder.ONE));
    }

    static AckNotes of(SqlBuilder q) {
        return q.once(AckNotes.class, AckNotes::new);
    }

    /** Waits for the changes of a delivery that are under way, and keeps later ones off it. */
    void lock(Session session, Note note) throws SQLException {
        if (lock.isPresent()) {
            session.call(lock.get())
                    .with("lease", note.lease)
                    .with("key", note.lockKey())
                    .forEach(row -> true);
        }
    }

    /** Tells whether a host must itself wait for the changes that were under way before its note. */
    boolean isOnlyLock() {
        return lock.isEmpty() && locked.isPresent();
    }

    /** Returns false if that note is there already. */
    boolean insert(Session session, String consumer, Note note) throws SQLException {
        return update(session.call(insert), consumer, List.of(note)) == 1;
    }

    void delete(Session session, String consumer, List<Note> notes) throws SQLException {
        if (!notes.isEmpty()) {
            update(session.call(delete), consumer, notes);
        }
    }

    /**
     * Deletes settled notes, and returns how many. Where the note is the only lock, a host that repeats an acknowledgement
     * holds it, and may go on to wait for the consumer's row. Such a note stays for a later turn.
     */
    int deleteSettled(Session session, String consumer, List<Note> notes) throws SQLException {
        List<Note> free = notes;
        if (freeBetween.isPresent() && !notes.isEmpty()) {
            LongSummaryStatistics range = notes.stream().mapToLong(Note::item).summaryStatistics();
            Set<Note> ours = Set.copyOf(session.call(freeBetween.get())
                    .with("consumer", consumer)
                    .with("low", range.getMin())
                    .with("high", range.getMax())
                    .list(this::note));
            free = notes.stream().filter(ours::contains).toList();
        }
        delete(session, consumer, free);
        return free.size();
    }

    private int update(Call call, String consumer, List<Note> notes) throws SQLException {
        return call.rows(notes)
                .text(a.consumer, note -> consumer)
                .number(a.item, Note::item)
                .number(a.lease, Note::lease)
                .update();
    }

    /** Reads a page of the notes whose items can still have a lease. */
    List<Note> current(Session session, String consumer) throws SQLException {
        return session.call(ofLeases).with("consumer", consumer).list(this::note);
    }

    /** Reads a page of all of a consumer's notes, whether or not it exists. */
    List<Note> all(Session session, String consumer) throws SQLException {
        return between(session, consumer, Long.MIN_VALUE, Long.MAX_VALUE, PAGE);
    }

    Optional<String> consumerAfter(Session session, String after) throws SQLException {
        return session.call(firstConsumer).with("after", after).first(ResultRow::onlyText);
    }

    /** Finds the acknowledgements that stand in a change's way, and deletes the notes that its revision will settle. */
    HostAckRule ruleFor(Session session, String consumer, List<ConsumerTable.Step> effects) throws SQLException {
        List<Note> contested = HostAckRule.contested(effects).stream()
                .map(step -> new Note(step.item(), step.lease()))
                .toList();
        if (contested.isEmpty()) {
            return new HostAckRule(Set.of(), Set.of());
        }
        // The locks come first: a transaction that ends in between has left its note.
        Set<Long> open = new HashSet<>();
        if (locked.isPresent()) {
            Call call = session.call(locked.get()).withIfUsed("consumer", consumer);
            call.rows(contested)
                    .number(a.item, Note::item)
                    .number(a.lease, Note::lease)
                    .number(LOCK_KEY, Note::lockKey);
            open.addAll(call.list(ResultRow::onlyNumber));
        }
        LongSummaryStatistics range = contested.stream().mapToLong(Note::item).summaryStatistics();
        Set<Note> stored = Set.copyOf(between(session, consumer, range.getMin(), range.getMax(), Integer.MAX_VALUE));
        List<Note> committed = contested.stream().filter(stored::contains).toList();
        deleteSettled(session, consumer, committed);
        return new HostAckRule(committed.stream().map(Note::item).collect(Collectors.toSet()), open);
    }

    private List<Note> between(Session session, String consumer, long low, long high, int limit) throws SQLException {
        return session.call(between)
                .with("consumer", consumer)
                .with("low", low)
                .with("high", high)
                .with("limit", limit)
                .list(this::note);
    }

    private Note note(ResultRow row) throws SQLException {
        return new Note(row.number(a.item), row.number(a.lease));
    }
}
