package dev.topiccache.internal.consume;

import dev.topiccache.Topics;
import dev.topiccache.internal.read.Cursor;
import dev.topiccache.internal.read.LogEntry;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.read.PageSource;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.run.SizeLimit;
import dev.topiccache.spi.LogReader;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;

/**
 * Plans the first deliveries of one round of a consumer that has lanes. A message comes from a free lane that holds it
 * back, or from the cursor if its topic has no lane. The cursor passes over the other topics' messages, and their lanes
 * hold them back.
 */
final class LaneTurns {
    // Few, as a long round loses to every short one of another node, and then has read in vain.
    private static final int MAX_PAGES = 3;
    private static final int WORTH_STORING = 1000;
    private static final int MAX_SEARCHES = 6;
    private static final int MAX_ROUNDS_WITHOUT_ROOM = 3;
    private static final SizeLimit SUMMARY_PAGE = new SizeLimit(4096, Long.MAX_VALUE);

    /** What one handle remembers from round to round. It makes rounds cheaper, and none depends on it. */
    static final class Memory {
        final HeldMessages held;
        final PageSource pages;
        final Patience patience = new Patience();
        /** Whether the cursor last passed over more than it delivered. */
        boolean mostlyPassing;

        Memory(StoredLog log, PageSource pages) {
            this.held = new HeldMessages(log);
            this.pages = pages;
        }
    }

    private final ConsumerContext context;
    private final StoredLog log;
    private final FetchPlan plan;
    private final Lanes lanes;
    private final Cursor cursor;
    private final Memory memory;
    private final LaneGaps gaps;
    private final long head;
    private final OwedTurns.Owed owed;
    private LogView view;
    private Set<String> blocked = Set.of();
    private Set<Long> unleased = Set.of();
    private long slots;
    private boolean moved;

    /** Starts on a round, given the consumer's topics and a cursor that has adopted the round's view. */
    LaneTurns(ConsumerContext context, FetchPlan plan, Lanes lanes, Topics topics, Cursor cursor, Memory memory) {
        this.context = context;
        this.log = context.cursors().log();
        this.plan = plan;
        this.lanes = lanes;
        this.cursor = cursor;
        this.memory = memory;
        this.view = cursor.view();
        this.head = view.head();
        this.owed = context.owedTurns().of(plan.consumer);
        // After a restore the cursor may have gone back, and will come to the later messages again.
        boolean unused = cursor.takeRestarted();
        for (Lane lane : lanes.holding()) {
            long last = lane.last();
            lane.cutAfter(topics.matches(lane.topic) ? cursor.position().sequence() : 0);
            moved |= lane.last() != last;
        }
        memory.held.keepFor(lanes, view.state().epoch());
        this.gaps = new LaneGaps(context.cursors(), lanes, plan, view.state());
    }

    /**
     * Tells whether this round's retries must come last. Failing topics can keep some due at all times, and would then
     * shut out every other topic.
     */
    boolean goBeforeRetries() {
        return owed.roundsWithoutRoom() >= MAX_ROUNDS_WITHOUT_ROOM;
    }

    /**
     * Plans at most one message of each topic. Returns true if it stopped early, and another round may find more.
     *
     * @param waitingAtLetters the topics that must get none
     * @param unleasedItems the items that wait for a retry
     */
    boolean planOrdered(long freeSlots, Set<String> waitingAtLetters, Set<Long> unleasedItems) {
        unleased = unleasedItems;
        slots = freeSlots;
        blocked = waitingAtLetters;
        lanes.all().removeIf(Lane::isIdle);
        int planned = plan.offers.size();
        boolean hadRoom = plan.room() > 0;
        boolean more = !owed.cursorsTurn() && serve(lanes.all());
        // The count starts again even if redriven letters took the round, or retries would wait for all of them.
        int withoutRoom = goBeforeRetries() ? 1 : owed.roundsWithoutRoom() + 1;
        OwedTurns.Owed next = hadRoom
                ? new OwedTurns.Owed(0, plan.offers.size() > planned && plan.room() == 0)
                : new OwedTurns.Owed(withoutRoom, owed.cursorsTurn());
        context.owedTurns().set(plan.consumer, next);
        more |= readOn();
        more |= serve(lanes.all());
        plan.sortOffersFrom(planned);
        gaps.check(view.state(), cursor.bookmark());
        return more;
    }

    /** Plans what a consumer still holds back from when it was ordered, and returns whether there may be more. */
    boolean planLeftovers(long freeSlots) {
        slots = freeSlots;
        boolean more = serve(lanes.all());
        lanes.all().removeIf(lane -> !lane.holdsBack());
        gaps.check(view.state(), cursor.bookmark());
        return more;
    }

    /** Tells whether the lanes must be stored: one has let go of something, or other nodes would read much again. */
    boolean moved() {
        return moved;
    }

    private long wanted() {
        return Math.min(slots, plan.room());
    }

    private boolean isFree(String topic) {
        return lanes.find(topic) == null && !blocked.contains(topic);
    }

    private boolean getsOn(String topic) {
        Lane lane = lanes.find(topic);
        return lane != null
                && !blocked.contains(topic)
                && (lane.items.isEmpty() || !unleased.contains(lane.items.get(0)));
    }

    private boolean isReady(Lane lane) {
        return lane.holdsBack()
                && (!plan.options.orderPerTopic() || (lane.items.isEmpty() && !blocked.contains(lane.topic)));
    }

    private void deliver(LogEntry entry) {
        plan.first(entry.sequence(), entry, log.readableUntil(entry.topic(), entry.expiresAt()));
        slots--;
        if (plan.options.orderPerTopic()) {
            Lane lane = lanes.of(entry.topic());
            lane.items.add(entry.sequence());
            lanes.served(lane);
        }
    }

    /** Moves the cursor on until it has found as many free topics as there is room for. */
    private boolean readOn() {
        // A lane that is ready keeps a slot, so the lanes that can be served never outnumber the slots.
        long left = Math.min(
                plan.room(), slots - lanes.all().stream().filter(this::isReady).count());
        int found = 0;
        int passed = 0;
        int pages = 0;
        boolean whole = false;
        // Of these free topics only a summary was read.
        List<Lane> unread = new ArrayList<>();
        while (found < left && plan.room() > 0) {
            LogEntry entry = cursor.peek();
            if (entry != null) {
                boolean free = isFree(entry.topic());
                if (free && whole) {
                    deliver(entry);
                } else {
                    Lane lane = lanes.of(entry.topic());
                    lane.hold(entry.sequence());
                    gaps.watch(lane);
                    if (free) {
                        unread.add(lane);
                    }
                }
                found += free ? 1 : 0;
                passed += free ? 0 : 1;
                cursor.advance();
            } else if (!cursor.isBefore(head) || ++pages > MAX_PAGES) {
                break;
            } else {
                whole = pages == 1 && !memory.mostlyPassing;
                fetchPage(whole, left);
                if (memory.patience.waitsAt(cursor, this::isFree, this::getsOn)) {
                    break;
                }
            }
        }
        cursor.dropPage();
        moved |= passed >= WORTH_STORING;
        memory.mostlyPassing = found + passed == 0 ? memory.mostlyPassing && !memory.patience.waits() : passed > found;
        return serve(unread) || pages > MAX_PAGES;
    }

    private void fetchPage(boolean whole, long topicsWanted) {
        if (whole) {
            int rows = (int) Math.min(topicsWanted, context.options().page.messages());
            cursor.fetch(memory.pages, head, new SizeLimit(rows, plan.roomBytes()));
        } else {
            cursor.fetch(new SummaryPages(log, context.settings().policy().codec()), head, SUMMARY_PAGE);
        }
        if (cursor.takeRestarted()) {
            throw StoredLog.historyChanged();
        }
    }

    /** Gives those of some lanes that are ready their turns, and returns whether it gave up on some for now. */
    private boolean serve(Collection<Lane> candidates) {
        for (int searches = 0; wanted() > 0; searches++) {
            List<Lane> ready =
                    candidates.stream().filter(this::isReady).limit(wanted()).toList();
            if (ready.isEmpty() || searches == MAX_SEARCHES) {
                return !ready.isEmpty();
            }
            memory.held.readOn(
                    ready.stream().filter(lane -> lane.next() < lane.last()).toList(), searches);
            NavigableMap<Long, Lane> picks = new TreeMap<>();
            long each = plan.options.orderPerTopic() ? 1 : wanted() / ready.size();
            ready.forEach(lane -> pick(lane, each, picks));
            deliver(picks);
            ready.stream().filter(Lane::isIdle).forEach(lanes::remove);
            moved = true;
        }
        return false;
    }

    /** Picks a lane's next messages, if any is known, and passes over what lies before them. */
    private void pick(Lane lane, long most, Map<Long, Lane> picks) {
        if (lane.next() == lane.last()) {
            picks.put(lane.next(), lane);
            return;
        }
        HeldMessages.Known known = memory.held.of(lane);
        int picked = 0;
        for (LogReader.Key key : known.summaries) {
            if (picked == most || key.sequence() > lane.last()) {
                break;
            }
            if (picked > 0 || wants(key)) {
                picks.put(key.sequence(), lane);
                picked++;
            }
        }
        if (picked == 0) {
            lane.pass(known.through);
        }
    }

    private void deliver(NavigableMap<Long, Lane> picks) {
        long[] sequences = picks.keySet().stream().mapToLong(Long::longValue).toArray();
        PageSource.Fetched fetched = sequences.length == 0
                ? new PageSource.Fetched(List.of(), 0, log.view())
                : log.readAt(view, sequences, plan.roomBytes());
        if (!fetched.after().continues(view)) {
            throw StoredLog.historyChanged();
        }
        view = fetched.after();
        Map<Long, LogEntry> entries = new HashMap<>();
        fetched.entries().forEach(entry -> entries.put(entry.sequence(), entry));
        String skipId = cursor.bookmark().skipId();
        picks.headMap(fetched.reached(), true).forEach((sequence, lane) -> {
            LogEntry entry = entries.get(sequence);
            if (entry == null) {
                // More of what is known may be gone. The watermarks tell whether it is a gap.
                memory.held.forget(lane);
            } else if (!entry.id().equals(skipId)
                    && wants(new LogReader.Key(sequence, entry.topic(), entry.publishedAt(), entry.expiresAt(), 0))) {
                deliver(entry);
            }
            lane.pass(sequence);
        });
    }

    /** The cursor knows what the consumer is owed, and notes the gap if such a message has expired. */
    private boolean wants(LogReader.Key summary) {
        boolean wanted = cursor.wants(summary);
        if (!wanted) {
            plan.passedOver(summary.sequence());
        }
        return wanted;
    }
}
