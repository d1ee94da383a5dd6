package dev.topiccache.internal.consume;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Continuity;
import dev.topiccache.Gap;
import dev.topiccache.Marker;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.Bookmark;
import dev.topiccache.internal.read.Cursor;
import dev.topiccache.internal.read.Entry;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.read.StoredPlaces;
import dev.topiccache.internal.read.View;
import dev.topiccache.internal.run.Bound;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.StoreException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * Fetches for one consumer on this node.
 *
 * <p>A round reads the consumer, plans with no lock of the store's held, and commits only if the consumer's version has
 * not moved. Only rounds add items, and each raises the version, so the limit on unacknowledged items holds across
 * nodes. Settling raises nothing: it only frees slots, and each step names the lease that it expects.
 */
final class Fetcher {
    private static final long SAVE_PLACE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int MAX_PAGES = 16;

    /**
     * What a round gave.
     *
     * @param pause how long to wait for a signal before the next round
     */
    record Round(List<Lease> deliveries, @Nullable Gap gap, Duration pause) {}

    final String name;
    private final Consuming consuming;
    private final StoredLog log;
    private final Waiters waiters;
    // Rounds on one node take turns, as they would only spoil each other's commits.
    private final ReentrantLock lock = new ReentrantLock(true);
    private volatile boolean mayLackSlot = true;
    private @Nullable Known known;
    // A plan that may be committed though its round failed, so that nobody holds its leases or has heard of its gap.
    private @Nullable Plan inDoubt;
    private @Nullable Gap untold;
    private boolean withheld;
    private long lostCheckedAt = -1;
    private long placeSavedAt = System.nanoTime();

    Fetcher(Consuming consuming, String name, Waiters waiters) {
        this.consuming = consuming;
        this.log = consuming.reading().log();
        this.name = name;
        this.waiters = waiters;
    }

    /** Tells whether a round is under way, or the last one left no slot free. */
    boolean mayLackSlot() {
        return mayLackSlot;
    }

    /**
     * Makes one attempt.
     *
     * @param last whether to store the place even if there is nothing to deliver
     * @param gapFirst whether a gap should come in a round that leases nothing, as the host's listener may take any time
     */
    Round round(int max, boolean last, boolean gapFirst) {
        lock.lock();
        try {
            mayLackSlot = true;
            Plan doubted = inDoubt;
            if (doubted != null && !doubted.offers.isEmpty()) {
                consuming.apply(name, null, policy -> doubted.undoing());
            }
            inDoubt = null;
            // Where each round finds a gap, as just ahead of expiry, every other one must still deliver.
            return planAndCommit(max, last, gapFirst && !withheld);
        } catch (StoreException e) {
            if (e.kind() != StoreException.Kind.STALE) {
                throw e;
            }
            return new Round(List.of(), null, Duration.ZERO);
        } finally {
            lock.unlock();
        }
    }

    private Round planAndCommit(int max, boolean last, boolean gapFirst) {
        ConsumerTable.Status status = consuming
                .table()
                .find(name)
                .orElseThrow(() -> new TopicCacheException("consumer \"" + name + "\" has been deleted"));
        ConsumerTable.Row row = status.row();
        View view = log.view();
        // The cursor is about to move, and is right again only if this round ends well.
        Known current = known != null && known.row.equals(row) ? known : read(row, view);
        known = null;
        Duration idle = consuming.options().pollingInterval;
        if (current.definition.paused()) {
            known = current;
            return new Round(List.of(), null, idle);
        }
        Cursor cursor = current.cursor;
        cursor.adopt(view, new StoredPlaces(log, view));
        ConsumerOptions options = Ceilings.clamp(
                current.definition.options(), consuming.settings().policy());
        Plan plan = new Plan(name, options, max, consuming.options().page.bytes());
        Place stored = Place.parse(row.progress()).after(current.definition.change());
        long slots = planRedeliveries(
                new Redeliveries(consuming, plan, current.definition, stored, view), plan, status, view);
        Marker before = cursor.position();
        boolean more = planNew(plan, cursor, slots, view.head());
        Gap gap = gap(plan, cursor.takeContinuity(), before, view);
        Gap told = gap != null ? gap : untold;
        withheld = gapFirst && told != null && !plan.offers.isEmpty();
        if (withheld) {
            plan.withholdOffers();
        }

        Place place = stored.movedTo(cursor.bookmark(), gap != null);
        boolean moved = !place.bookmark().position().equals(stored.bookmark().position());
        long now = view.state().now();
        List<Lease> deliveries = List.of();
        if (!plan.isEmpty()
                || gap != null
                || (moved && (last || System.nanoTime() - placeSavedAt > SAVE_PLACE_NANOS))) {
            row = new ConsumerTable.Row(name, row.version() + 1, row.definition(), place.format());
            deliveries = commit(row, plan, told, now);
        }
        known = new Known(row, current.definition, cursor);
        mayLackSlot = status.pending() + plan.added() >= options.maxUnacknowledged();
        boolean again =
                more || withheld || plan.room() == 0 || plan.freesSlots() || deliveries.size() < plan.offers.size();
        long untilAvailable = Math.min(Micros.of(idle), Math.max(1000, status.nextAvailable() - now));
        Round round =
                new Round(deliveries, told, again ? Duration.ZERO : Duration.of(untilAvailable, ChronoUnit.MICROS));
        // Only here can nothing fail any more, not even for lack of memory.
        inDoubt = null;
        untold = null;
        return round;
    }

    /**
     * Plans what is due again, and then redriven letters, and returns how many new messages may follow. That is none
     * while some of those are left: an item that is dropped or buried leaves room that belongs to them.
     */
    private long planRedeliveries(Redeliveries redeliveries, Plan plan, ConsumerTable.Status status, View view) {
        LogReader.State state = view.state();
        if (status.nextAvailable() <= state.now() && !redeliveries.planDue()) {
            return 0;
        }
        long slots = plan.options.maxUnacknowledged() - status.pending();
        boolean removed = state.removals() != lostCheckedAt && state.removedThrough() >= status.lowestSequence();
        if (slots <= 0 && plan.isEmpty() && (removed || status.nextExpiry() <= state.now())) {
            lostCheckedAt = redeliveries.planLost() ? -1 : state.removals();
        }
        int redriven = status.redriven() > 0 ? redeliveries.planRedriven(slots) : 0;
        return redriven < status.redriven() && plan.freesSlots() ? 0 : slots - redriven;
    }

    private List<Lease> commit(ConsumerTable.Row row, Plan plan, @Nullable Gap gap, long now) {
        Gap earlier = untold;
        inDoubt = plan;
        untold = gap;
        try {
            Set<Long> applied = consuming.apply(name, row, plan::steps);
            placeSavedAt = System.nanoTime();
            return plan.offers.stream()
                    .filter(offer -> applied.contains(offer.item()))
                    .map(offer -> new Lease(consuming, offer, plan, waiters, now))
                    .toList();
        } catch (StoreException e) {
            if (e.kind() != StoreException.Kind.IN_DOUBT) {
                inDoubt = null;
                untold = earlier;
            }
            throw e;
        }
    }

    private static @Nullable Gap gap(Plan plan, Continuity ahead, Marker position, View view) {
        if (plan.gone.isEmpty()) {
            return ahead == Continuity.COMPLETE ? null : new Gap(ahead, position);
        }
        return new Gap(
                ahead == Continuity.COMPLETE ? Continuity.GAP : ahead,
                view.markerAt(Collections.min(plan.gone) - 1, 0));
    }

    private Known read(ConsumerTable.Row row, View view) {
        Definition definition = known != null && known.row.definition().equals(row.definition())
                ? known.definition
                : Definition.parse(row.definition());
        Place place = Place.parse(row.progress());
        Bookmark bookmark = place.bookmark();
        Continuity ofAdded = place.topicChange() == definition.change().number()
                ? Continuity.COMPLETE
                : continuityOf(definition.change().added(), bookmark, view);
        if (ofAdded == Continuity.COMPLETE || bookmark.untold() != Continuity.COMPLETE) {
            return new Known(row, definition, consuming.reading().resume(definition.topics(), bookmark, view));
        }
        Cursor cursor = consuming
                .reading()
                .resume(definition.topics(), with(bookmark, bookmark.checkedRemovals(), ofAdded), view);
        // The newest of those removals would otherwise be found again, as a second gap.
        cursor.checkRemovals(log, view);
        return new Known(row, definition, cursor);
    }

    /** Tells whether added topics lost messages past a place, in removals that were checked only for the other topics. */
    private Continuity continuityOf(Set<String> added, Bookmark bookmark, View view) {
        if (added.isEmpty()) {
            return Continuity.COMPLETE;
        }
        Cursor unchecked =
                consuming.reading().resume(Topics.matching(added), with(bookmark, 0, Continuity.COMPLETE), view);
        unchecked.checkRemovals(log, view);
        return unchecked.takeContinuity();
    }

    private static Bookmark with(Bookmark bookmark, long checkedRemovals, Continuity untold) {
        return new Bookmark(
                bookmark.position(),
                bookmark.owedAfter(),
                bookmark.notBefore(),
                bookmark.skipId(),
                checkedRemovals,
                bookmark.owedFrom(),
                bookmark.toldForgotten(),
                bookmark.picksThrough(),
                untold,
                bookmark.startHead());
    }

    /** Plans messages that were never delivered, and returns whether it stopped short while there was room. */
    private boolean planNew(Plan plan, Cursor cursor, long slots, long head) {
        long left = slots;
        for (int pages = 0; left > 0 && plan.room() > 0; ) {
            Entry entry = cursor.peek();
            if (entry != null) {
                plan.first(entry.sequence(), entry, entry.expiresAt());
                cursor.advance();
                left--;
            } else if (!cursor.isBefore(head)) {
                return false;
            } else if (cursor.takeRestarted() || ++pages > MAX_PAGES) {
                return true;
            } else {
                int rows = (int) Math.min(
                        Math.min(left, plan.room()), consuming.options().page.messages());
                // Expired messages fill a page too, so each further page is larger.
                cursor.fetch(log, head, new Bound(pages == 1 ? rows : Math.max(rows, 64 * pages), plan.roomBytes()));
            }
        }
        cursor.dropPage();
        return false;
    }

    /** A stored row as this node last read or wrote it. The cursor may be ahead of it, over nothing that matches. */
    private record Known(ConsumerTable.Row row, Definition definition, Cursor cursor) {}
}
