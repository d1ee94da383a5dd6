package dev.topiccache.internal.consume;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Continuity;
import dev.topiccache.Gap;
import dev.topiccache.Marker;
import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.read.Cursor;
import dev.topiccache.internal.read.LogEntry;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.read.StartLookup;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.run.SizeLimit;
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
final class ConsumerFetcher {
    private static final long SAVE_PLACE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final int MAX_PAGES = 16;

    /**
     * What a round gave.
     *
     * @param pause how long to wait for a signal before the next round
     */
    record Round(List<LeasedDelivery> deliveries, @Nullable Gap gap, Duration pause) {}

    final String name;
    private final ConsumerContext context;
    private final StoredLog log;
    private final FetchWaiters waiters;
    // Rounds on one node take turns, as they would only spoil each other's commits.
    private final ReentrantLock lock = new ReentrantLock(true);
    private volatile boolean mayLackSlot = true;
    private @Nullable CachedConsumer cached;
    // A plan that may be committed though its round failed, so that nobody holds its leases or has heard of its gap.
    private @Nullable FetchPlan inDoubt;
    private @Nullable Gap untold;
    private boolean withheld;
    private long lostCheckedAt = -1;
    private long placeSavedAt = System.nanoTime();

    ConsumerFetcher(ConsumerContext context, String name, FetchWaiters waiters) {
        this.context = context;
        this.log = context.cursors().log();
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
     * @param gapFirst whether a gap should come in a round that leases nothing, as the host's listener may take any
     * time
     */
    Round round(int max, boolean last, boolean gapFirst) {
        lock.lock();
        try {
            mayLackSlot = true;
            FetchPlan doubted = inDoubt;
            if (doubted != null && !doubted.offers.isEmpty()) {
                context.apply(name, null, policy -> doubted.undoing());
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
        ConsumerTable.Status status = context.table()
                .find(name)
                .orElseThrow(() -> new TopicCacheException("consumer \"" + name + "\" has been deleted"));
        ConsumerTable.Row row = status.row();
        LogView view = log.view();
        // The cursor is about to move, and is right again only if this round ends well.
        CachedConsumer current = cached != null && cached.row.equals(row) ? cached : read(row, view);
        cached = null;
        Duration idle = context.options().pollingInterval;
        if (current.definition.paused()) {
            cached = current;
            return new Round(List.of(), null, idle);
        }
        Cursor cursor = current.cursor;
        cursor.adopt(view, new StartLookup(log, view));
        ConsumerOptions options =
                Ceilings.clamp(current.definition.options(), context.settings().policy());
        FetchPlan plan =
                new FetchPlan(name, options, max, context.options().page.bytes());
        ConsumerPosition stored = ConsumerPosition.parse(row.progress()).after(current.definition.change());
        long slots =
                planRedeliveries(new Redeliveries(context, plan, current.definition, stored, view), plan, status, view);
        Marker before = cursor.position();
        boolean more = planNew(plan, cursor, slots, view.head());
        Gap gap = gap(plan, cursor.takeContinuity(), before, view);
        Gap told = gap != null ? gap : untold;
        withheld = gapFirst && told != null && !plan.offers.isEmpty();
        if (withheld) {
            plan.withholdOffers();
        }

        ConsumerPosition position = stored.movedTo(cursor.bookmark(), gap != null);
        boolean moved = !position.bookmark().position().equals(stored.bookmark().position());
        long now = view.state().now();
        List<LeasedDelivery> deliveries = List.of();
        if (!plan.isEmpty()
                || gap != null
                || (moved && (last || System.nanoTime() - placeSavedAt > SAVE_PLACE_NANOS))) {
            row = new ConsumerTable.Row(name, row.version() + 1, row.definition(), position.format());
            deliveries = commit(row, plan, told, now);
        }
        cached = new CachedConsumer(row, current.definition, cursor);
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
    private long planRedeliveries(
            Redeliveries redeliveries, FetchPlan plan, ConsumerTable.Status status, LogView view) {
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

    private List<LeasedDelivery> commit(ConsumerTable.Row row, FetchPlan plan, @Nullable Gap gap, long now) {
        Gap earlier = untold;
        inDoubt = plan;
        untold = gap;
        try {
            Set<Long> applied = context.apply(name, row, plan::steps);
            placeSavedAt = System.nanoTime();
            return plan.offers.stream()
                    .filter(offer -> applied.contains(offer.item()))
                    .map(offer -> new LeasedDelivery(context, offer, plan, waiters, now))
                    .toList();
        } catch (StoreException e) {
            if (e.kind() != StoreException.Kind.IN_DOUBT) {
                inDoubt = null;
                untold = earlier;
            }
            throw e;
        }
    }

    private static @Nullable Gap gap(FetchPlan plan, Continuity ahead, Marker position, LogView view) {
        if (plan.gone.isEmpty()) {
            return ahead == Continuity.COMPLETE ? null : new Gap(ahead, position);
        }
        return new Gap(
                ahead == Continuity.COMPLETE ? Continuity.GAP : ahead,
                view.markerAt(Collections.min(plan.gone) - 1, 0));
    }

    private CachedConsumer read(ConsumerTable.Row row, LogView view) {
        ConsumerDefinition definition =
                cached != null && cached.row.definition().equals(row.definition())
                        ? cached.definition
                        : ConsumerDefinition.parse(row.definition());
        return new CachedConsumer(
                row,
                definition,
                ConsumerPosition.parse(row.progress()).openCursor(definition, context.cursors(), view));
    }

    /** Plans messages that were never delivered, and returns whether it stopped short while there was room. */
    private boolean planNew(FetchPlan plan, Cursor cursor, long slots, long head) {
        long left = slots;
        for (int pages = 0; left > 0 && plan.room() > 0; ) {
            LogEntry entry = cursor.peek();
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
                        Math.min(left, plan.room()), context.options().page.messages());
                // Expired messages fill a page too, so each further page is larger.
                cursor.fetch(
                        log, head, new SizeLimit(pages == 1 ? rows : Math.max(rows, 64 * pages), plan.roomBytes()));
            }
        }
        cursor.dropPage();
        return false;
    }

    /** A stored row as this node last read or wrote it. The cursor may be ahead of it, over nothing that matches. */
    private record CachedConsumer(ConsumerTable.Row row, ConsumerDefinition definition, Cursor cursor) {}
}
