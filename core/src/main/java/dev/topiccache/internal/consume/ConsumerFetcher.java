package dev.topiccache.internal.consume;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Gap;
import dev.topiccache.Marker;
import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.read.Cursor;
import dev.topiccache.internal.read.LogEntry;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.read.PageSource;
import dev.topiccache.internal.read.StartLookup;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.run.SizeLimit;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.StoreException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Fetches messages for one consumer on this node, in <em>rounds</em>. An <em>item</em> is the store's row for one
 * message that the consumer has not acknowledged, and it takes one of the consumer's {@code maxUnacknowledged} slots.
 *
 * <p>A round reads the consumer's row, makes a {@link FetchPlan} without holding any lock in the store, and commits it
 * only if the row's version is unchanged. If another node was faster, the caller makes another round. Only rounds add
 * items, and each commit raises the version, so all nodes together stay within the slots. Settling a delivery needs no
 * version: it can only free a slot, and it takes effect only while its lease is still the item's.
 */
final class ConsumerFetcher {
    private static final long SAVE_PLACE_NANOS = TimeUnit.SECONDS.toNanos(1);
    private static final long MAX_GIVE_WAY_NANOS = TimeUnit.MILLISECONDS.toNanos(50);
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
    private final PageSource pages;
    private final FetchWaiters waiters;
    private final LaneTurns.Memory laneMemory;
    // Rounds run one at a time. Two at once would read the same version, and one's commit would fail.
    private final ReentrantLock lock = new ReentrantLock(true);
    private volatile boolean mayLackSlot = true;
    private @Nullable CachedConsumer cached;
    // A plan whose commit may have succeeded although its round failed. No caller got its deliveries, so the next round
    // releases them, and reports the gap that went with them.
    private @Nullable FetchPlan inDoubt;
    private @Nullable Gap unreportedGap;
    private boolean offersWithheld;
    private long lostCheckedAt = -1;
    // With order per topic, the items that this check covered.
    private Set<Long> checkedItems = Set.of();
    private long placeSavedAt = System.nanoTime();

    ConsumerFetcher(ConsumerContext context, String name, FetchWaiters waiters) {
        this.context = context;
        this.log = context.cursors().log();
        this.pages = context.reads().backlogPages();
        this.name = name;
        this.waiters = waiters;
        this.laneMemory = new LaneTurns.Memory(log, pages);
    }

    /** Tells whether a round is under way, or the last one left no slot free or a topic waiting its turn. */
    boolean mayLackSlot() {
        return mayLackSlot;
    }

    /**
     * Makes one round, without retrying.
     *
     * @param last whether the caller is about to stop, so that the position is stored even if nothing is delivered
     * @param gapFirst whether a round that reports a gap should deliver nothing. The host's gap listener may take so
     *     long that leases would lapse meanwhile
     * @param handled deliveries to acknowledge in the round's commit, if it makes one. The caller settles those that
     *     have not ended afterwards
     */
    Round round(int max, boolean last, boolean gapFirst, List<LeasedDelivery> handled) {
        long began = 0;
        lock.lock();
        try {
            began = System.nanoTime();
            mayLackSlot = true;
            FetchPlan uncertain = inDoubt;
            if (uncertain != null && !uncertain.offers.isEmpty()) {
                context.apply(name, null, policy -> uncertain.undoing());
            }
            inDoubt = null;
            // A consumer that runs just behind expiry finds a gap in every round. It must still get messages, so
            // deliveries are never withheld twice in a row.
            return planAndCommit(max, last, gapFirst && !offersWithheld, handled);
        } catch (StoreException e) {
            if (e.kind() != StoreException.Kind.STALE) {
                throw e;
            }
            giveWay(System.nanoTime() - began);
            return new Round(List.of(), null, Duration.ZERO);
        } finally {
            lock.unlock();
        }
    }

    /**
     * Waits a few rounds' time after losing to another node. Two nodes that kept in step would both read every message,
     * and one of them in vain.
     */
    private static void giveWay(long roundNanos) {
        LockSupport.parkNanos(ThreadLocalRandom.current().nextLong(1 + Math.min(8 * roundNanos, MAX_GIVE_WAY_NANOS)));
    }

    private Round planAndCommit(int max, boolean last, boolean gapFirst, List<LeasedDelivery> handled) {
        ConsumerTable.Status status = context.table()
                .find(name)
                .orElseThrow(() -> new TopicCacheException("consumer \"" + name + "\" has been deleted"));
        ConsumerTable.Row row = status.row();
        LogView view = log.view();
        // If this round fails, the cursor may be ahead of what was committed. So only a round that succeeds keeps it.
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
        FetchPlan plan = new FetchPlan(
                name,
                options,
                context.settings().policy(),
                max,
                context.options().page.bytes());
        ConsumerPosition stored = ConsumerPosition.parse(row.progress()).after(current.definition.change());
        Marker before = cursor.position();
        Redeliveries redeliveries = new Redeliveries(context, plan, current.definition, stored, view);
        Outlook outlook = options.orderPerTopic()
                ? planOrdered(redeliveries, plan, status, current, last)
                : planUnordered(redeliveries, plan, status, current);
        Gap gap = plan.gap(cursor.takeContinuity(), before, view);
        Gap toReport = gap != null ? gap : unreportedGap;
        offersWithheld = gapFirst && toReport != null && !plan.offers.isEmpty();
        if (offersWithheld) {
            plan.withholdOffers();
        }

        ConsumerPosition position = stored.movedTo(cursor.bookmark(), gap != null);
        boolean moved = !position.bookmark().position().equals(stored.bookmark().position());
        long now = view.state().now();
        List<LeasedDelivery> deliveries = List.of();
        if (!plan.isEmpty()
                || gap != null
                || outlook.lanesMoved
                || (moved && (last || System.nanoTime() - placeSavedAt > SAVE_PLACE_NANOS))) {
            row = new ConsumerTable.Row(
                    name,
                    row.version() + 1,
                    row.definition(),
                    position.with(current.lanes).format());
            handled.forEach(plan::acknowledge);
            deliveries = commit(row, plan, toReport, now);
        }
        cached = new CachedConsumer(row, current.definition, cursor, current.lanes);
        mayLackSlot = outlook.waitsForSettling || status.pending() + plan.added() >= options.maxUnacknowledged();
        boolean again = outlook.more
                || offersWithheld
                || plan.room() == 0
                || plan.freesSlots()
                || deliveries.size() < plan.offers.size();
        long untilAvailable = Math.min(Micros.of(idle), Math.max(1000, outlook.lookAgainAt - now));
        Round round =
                new Round(deliveries, toReport, again ? Duration.ZERO : Duration.of(untilAvailable, ChronoUnit.MICROS));
        // Cleared last, when nothing is left that could fail, not even for lack of memory.
        inDoubt = null;
        unreportedGap = null;
        return round;
    }

    private Outlook planUnordered(
            Redeliveries redeliveries, FetchPlan plan, ConsumerTable.Status status, CachedConsumer current) {
        LogView view = current.cursor.view();
        long slots = planRedeliveries(redeliveries, plan, status, view);
        boolean hasLanes = !current.lanes.isEmpty();
        boolean more = false;
        boolean lanesMoved = false;
        if (hasLanes) {
            LaneTurns turns = turns(plan, current);
            int added = plan.added();
            more = turns.planLeftovers(slots);
            slots -= plan.added() - added;
            lanesMoved = turns.moved();
        }
        // If order came on again, a lane that new messages had overtaken would extend its range over them.
        more = more || planNew(plan, current.cursor, slots, view.head());
        return new Outlook(more, status.nextAvailable(), false, lanesMoved);
    }

    private Outlook planOrdered(
            Redeliveries redeliveries,
            FetchPlan plan,
            ConsumerTable.Status status,
            CachedConsumer current,
            boolean last) {
        LogReader.State state = current.cursor.view().state();
        OrderedRound round = new OrderedRound(context, plan, status, current.lanes, state.now());
        planLostWaiting(redeliveries, round.waiting(), status, state);
        LaneTurns turns = turns(plan, current);
        laneMemory.patience.begin(last, current.cursor, current.lanes);
        boolean more = round.plan(redeliveries, turns);
        boolean patient = laneMemory.patience.waits();
        long lookAgainAt = round.nextAvailable();
        if (patient || round.waitsAtLetter()) {
            // Within a polling interval, as a longer wait lasts until the consumer's status changes.
            long poll = Micros.of(context.options().pollingInterval) - 1;
            lookAgainAt =
                    Math.min(lookAgainAt, state.now() + (patient ? Math.min(poll, Micros.of(Patience.PAUSE)) : poll));
        }
        return new Outlook(more, lookAgainAt, patient || round.waitsForSettling(), turns.moved());
    }

    /** An item that was out at the last check was not checked, and its message may have gone before it came back. */
    private void planLostWaiting(
            Redeliveries redeliveries,
            List<ConsumerTable.Pending> waiting,
            ConsumerTable.Status status,
            LogReader.State state) {
        List<ConsumerTable.Pending> unchecked = mayHaveLostItems(status, state)
                ? waiting
                : waiting.stream()
                        .filter(item -> item.item() <= state.removedThrough() && !checkedItems.contains(item.item()))
                        .toList();
        lostCheckedAt = !unchecked.isEmpty() && redeliveries.planLost(unchecked) ? -1 : state.removals();
        checkedItems = waiting.stream().map(ConsumerTable.Pending::item).collect(Collectors.toSet());
    }

    private LaneTurns turns(FetchPlan plan, CachedConsumer current) {
        return new LaneTurns(context, plan, current.lanes, current.definition.topics(), current.cursor, laneMemory);
    }

    private boolean mayHaveLostItems(ConsumerTable.Status status, LogReader.State state) {
        return (state.removals() != lostCheckedAt && state.removedThrough() >= status.lowestSequence())
                || status.nextExpiry() <= state.now();
    }

    /**
     * Plans the items that are due again, and then redriven dead letters. Returns how many new messages may follow.
     * Those come last, so it returns 0 if redeliveries are left over for the next round.
     */
    private long planRedeliveries(
            Redeliveries redeliveries, FetchPlan plan, ConsumerTable.Status status, LogView view) {
        LogReader.State state = view.state();
        if (status.nextAvailable() <= state.now() && !redeliveries.planDue()) {
            return 0;
        }
        long slots = plan.options.maxUnacknowledged() - status.pending();
        if (slots <= 0 && plan.isEmpty() && mayHaveLostItems(status, state)) {
            lostCheckedAt = redeliveries.planLost() ? -1 : state.removals();
        }
        int redriven = status.redriven() > 0 ? redeliveries.planRedriven(slots) : 0;
        return redriven < status.redriven() && plan.freesSlots() ? 0 : slots - redriven;
    }

    private List<LeasedDelivery> commit(ConsumerTable.Row row, FetchPlan plan, @Nullable Gap gap, long now) {
        Gap earlier = unreportedGap;
        inDoubt = plan;
        unreportedGap = gap;
        try {
            Set<Long> applied = context.apply(name, row, plan::steps);
            plan.acknowledged.forEach(lease -> lease.endIfAmong(applied));
            placeSavedAt = System.nanoTime();
            return plan.offers.stream()
                    .filter(offer -> applied.contains(offer.item()))
                    .map(offer -> new LeasedDelivery(context, offer, plan, waiters, now))
                    .toList();
        } catch (StoreException e) {
            if (e.kind() != StoreException.Kind.IN_DOUBT) {
                inDoubt = null;
                unreportedGap = earlier;
            }
            throw e;
        }
    }

    private CachedConsumer read(ConsumerTable.Row row, LogView view) {
        ConsumerDefinition definition =
                cached != null && cached.row.definition().equals(row.definition())
                        ? cached.definition
                        : ConsumerDefinition.parse(row.definition());
        ConsumerPosition position = ConsumerPosition.parse(row.progress());
        return new CachedConsumer(
                row,
                definition,
                position.openCursor(definition, context.cursors(), view),
                Lanes.parse(position.lanes()));
    }

    /** Plans messages that were never delivered. Returns true if it stopped early, and another round may find more. */
    private boolean planNew(FetchPlan plan, Cursor cursor, long slots, long head) {
        long left = slots;
        for (int reads = 0; left > 0 && plan.room() > 0; ) {
            LogEntry entry = cursor.peek();
            if (entry != null) {
                plan.first(entry.sequence(), entry, log.readableUntil(entry.topic(), entry.expiresAt()));
                cursor.advance();
                left--;
            } else if (!cursor.isBefore(head)) {
                return false;
            } else if (cursor.takeRestarted() || ++reads > MAX_PAGES) {
                return true;
            } else {
                int rows = (int) Math.min(
                        Math.min(left, plan.room()), context.options().page.messages());
                // Expired messages fill a page too, so each further page is larger.
                cursor.fetch(
                        pages, head, new SizeLimit(reads == 1 ? rows : Math.max(rows, 64 * reads), plan.roomBytes()));
            }
        }
        cursor.dropPage();
        return false;
    }

    /**
     * The consumer's row as this node last read or wrote it, parsed. The cursor may be ahead of the row's position, but
     * only past messages that the consumer does not want, or that the lanes hold back.
     */
    private record CachedConsumer(ConsumerTable.Row row, ConsumerDefinition definition, Cursor cursor, Lanes lanes) {}

    /**
     * What planning has found out about the rounds to come.
     *
     * @param more whether it stopped early, so that another round may find more at once
     * @param lookAgainAt the store's time at which a round may find something without a wake-up
     * @param waitsForSettling whether a topic waits for one of its deliveries to be settled
     * @param lanesMoved whether the lanes must be stored even if nothing is delivered
     */
    private record Outlook(boolean more, long lookAgainAt, boolean waitsForSettling, boolean lanesMoved) {}
}
