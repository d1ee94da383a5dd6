package dev.topiccache.internal.consume;

import dev.topiccache.Topics;
import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.internal.read.LogEntry;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.read.PageSource;
import dev.topiccache.internal.read.ReplacedValues;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.read.TopicNote;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.DeadLetterTable;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.StandIns;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;

/** Plans the part of one round that was delivered before: items that are due again or lost, and redriven letters. */
final class Redeliveries {
    /** Of this many items that have been due the longest, even the smallest fetch gets the lowest. */
    private static final int SORTED_DUE = 64;

    /** If this many topics have lost later messages, a replaced value is taken to be of one of them. */
    private static final int MAX_WATERMARKS = 10_000;

    private final ConsumerContext context;
    private final StoredLog log;
    private final FetchPlan plan;
    private final ConsumerDefinition definition;
    private final ConsumerPosition position;
    private final LogView view;
    private final long now;

    Redeliveries(
            ConsumerContext context,
            FetchPlan plan,
            ConsumerDefinition definition,
            ConsumerPosition position,
            LogView view) {
        this.context = context;
        this.log = context.cursors().log();
        this.plan = plan;
        this.definition = definition;
        this.position = position;
        this.view = view;
        this.now = view.state().now();
    }

    /** Plans items whose lease has lapsed or whose delay is over, and returns whether it got to the end of them. */
    boolean planDue() {
        return planDue(context.table().due(plan.consumer, now, Math.max(plan.room(), SORTED_DUE)));
    }

    /** Does the same for some items, of which the one that has been due the longest comes first. */
    boolean planDue(List<ConsumerTable.Pending> candidates) {
        int wanted = plan.room();
        List<ConsumerTable.Pending> due = candidates.stream()
                .limit(Math.max(wanted, SORTED_DUE))
                .sorted(Comparator.comparingLong(ConsumerTable.Pending::item))
                .limit(wanted)
                .toList();
        BodyCodec codec = context.settings().policy().codec();
        List<ConsumerTable.Pending> letters = due.stream()
                .filter(pending -> pending.item() < 0)
                .sorted(Comparator.comparingLong(pending -> -pending.item()))
                .toList();
        for (ConsumerTable.Pending pending : letters) {
            if (plan.room() > 0) {
                context.store()
                        .deadLetters()
                        .find(-pending.item())
                        .ifPresentOrElse(
                                letter -> plan.deliver(pending, new LogEntry(letter.message(), letter.epoch(), codec)),
                                () -> plan.drop(pending, false));
            }
        }
        long[] sequences = sequences(due);
        if (sequences.length == 0 || plan.room() == 0) {
            return due.size() < wanted && plan.room() > 0;
        }
        ReplacedValues replaced = new ReplacedValues(context.cursors(), definition.topics(), sequences[0], view.head());
        replaced.lookAhead();
        PageSource.Fetched fetched = log.readAt(view, sequences, plan.roomBytes());
        Map<Long, LogEntry> entries = replaced.without(fetched.entries(), view.head()).stream()
                .collect(Collectors.toMap(LogEntry::sequence, entry -> entry));
        List<ConsumerTable.Pending> lost = new ArrayList<>();
        for (ConsumerTable.Pending pending : due) {
            LogEntry entry = entries.get(pending.item());
            if (entry != null
                    && (log.readableUntil(entry.topic(), entry.expiresAt()) > now
                            || pending.attempts() >= plan.options.maxDeliveries())) {
                plan.deliver(pending, entry);
            } else if (pending.item() > 0 && pending.item() <= fetched.reached()) {
                lost.add(pending);
            }
        }
        if (!lost.isEmpty()) {
            drop(lost, entries.keySet(), fetched.after());
        }
        return due.size() < wanted && fetched.reached() >= sequences[sequences.length - 1];
    }

    /** Frees the slots of messages that went while they were out or waiting, and returns whether there were any. */
    boolean planLost() {
        return planLost(context.table().pending(plan.consumer, Long.MAX_VALUE, Integer.MAX_VALUE));
    }

    /** Does the same among some items, which are given lowest first. */
    boolean planLost(List<ConsumerTable.Pending> all) {
        List<LogReader.Key> stored = log.primary().keysAt(sequences(all));
        Set<Long> readable = stored.stream()
                .filter(summary -> log.readableUntil(summary.topic(), summary.expiresAt()) > now)
                .map(LogReader.Key::sequence)
                .collect(Collectors.toSet());
        List<ConsumerTable.Pending> lost = all.stream()
                .filter(pending -> pending.item() > 0 && !readable.contains(pending.item()))
                .toList();
        if (!lost.isEmpty()) {
            LogView after = log.view();
            ReplacedValues replaced = new ReplacedValues(
                    context.cursors(), definition.topics(), lost.get(0).item(), after.head());
            Set<Long> expired = stored.stream()
                    .filter(summary -> !readable.contains(summary.sequence()) && !replaced.hides(summary, after.head()))
                    .map(LogReader.Key::sequence)
                    .collect(Collectors.toSet());
            drop(lost, expired, after);
        }
        return !lost.isEmpty();
    }

    /**
     * Drops items whose messages cannot be read. That is a gap if the message has expired but is still stored, or if a
     * watermark may cover it. Otherwise it was retracted or replaced, which is no gap.
     */
    private void drop(List<ConsumerTable.Pending> lost, Set<Long> stored, LogView after) {
        long lowest = lost.get(0).item();
        Set<String> former = definition.change().former();
        List<Topics> places = new ArrayList<>(StandIns.searchOrder(definition.topics()));
        if (lowest <= position.formerThrough() && !former.isEmpty()) {
            places.addAll(StandIns.searchOrder(Topics.matching(former)));
        }
        int limit = lost.stream().allMatch(pending -> TopicNote.on(pending).isEmpty()) ? 1 : MAX_WATERMARKS;
        // The highest sequence that is gone from each noted topic, and from a topic that cannot be named.
        Map<String, Long> goneThrough = new HashMap<>();
        long unnamedThrough = after.state().forgottenThrough();
        for (int i = 0; i < places.size() && unnamedThrough < Long.MAX_VALUE; i++) {
            List<LogReader.Watermark> marks = log.primary()
                    .watermarks(
                            new LogReader.WatermarkFilter(places.get(i), lowest - 1, Long.MIN_VALUE, 0, Long.MIN_VALUE),
                            limit);
            marks.forEach(mark -> goneThrough.merge(TopicNote.of(mark.topic()), mark.sequence(), Math::max));
            unnamedThrough = marks.size() < limit ? unnamedThrough : Long.MAX_VALUE;
        }
        for (ConsumerTable.Pending pending : lost) {
            String note = TopicNote.on(pending);
            boolean removed =
                    note.isEmpty() ? !goneThrough.isEmpty() : goneThrough.getOrDefault(note, 0L) >= pending.item();
            plan.drop(pending, removed || unnamedThrough >= pending.item() || stored.contains(pending.item()));
        }
    }

    /** Forgets the item of a redriven letter, if a purge has taken that. */
    void planIfPurged(ConsumerTable.Pending item) {
        if (context.store().deadLetters().find(-item.item()).isEmpty()) {
            plan.drop(item, false);
        }
    }

    /** Plans the first delivery of redriven letters, and returns how many it took. */
    int planRedriven(long slots) {
        int wanted = (int) Math.min(slots, plan.room());
        if (wanted <= 0) {
            return 0;
        }
        BodyCodec codec = context.settings().policy().codec();
        List<DeadLetterTable.Letter> letters =
                context.store().deadLetters().list(plan.consumer, true, 0, wanted, plan.roomBytes());
        for (DeadLetterTable.Letter letter : letters) {
            plan.first(-letter.id(), new LogEntry(letter.message(), letter.epoch(), codec), Long.MAX_VALUE);
        }
        return letters.size();
    }

    /** Plans the first delivery of one redriven letter, and returns whether it is still there. */
    boolean planRedrivenLetter(long id) {
        BodyCodec codec = context.settings().policy().codec();
        Optional<DeadLetterTable.Letter> found = context.store().deadLetters().find(id);
        found.ifPresent(
                letter -> plan.first(-id, new LogEntry(letter.message(), letter.epoch(), codec), Long.MAX_VALUE));
        return found.isPresent();
    }

    private static long[] sequences(List<ConsumerTable.Pending> items) {
        return items.stream()
                .mapToLong(ConsumerTable.Pending::item)
                .filter(item -> item > 0)
                .toArray();
    }
}
