package dev.topiccache.testing.roles;

import static dev.topiccache.testing.roles.StoreCall.asking;
import static dev.topiccache.testing.roles.StoreCall.telling;

import dev.topiccache.Topics;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.DeadLetterTable;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.Transfer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** Generates calls on consumers and their dead letters. */
final class ConsumerCalls {
    private ConsumerCalls() {}

    static String name(Inputs in) {
        return in.oneOf("billing", "billing", "billing", "Mail", "audit");
    }

    static StoreCall consumers(Inputs in) {
        String name = name(in);
        Optional<ConsumerTable.Row> stored =
                in.reference().consumers().find(name).map(ConsumerTable.Status::row);
        String after = in.oneIn(2) ? "" : name;
        int limit = in.maxRows();
        long time = in.oneIn(2) ? Long.MAX_VALUE : in.time();
        return switch (stored.isEmpty() && in.oneIn(2) ? 0 : in.below(34)) {
            case 0 ->
                StoreCall.of(
                        "create",
                        new ConsumerTable.Row(name, 1 + in.below(5), "first", "start"),
                        (store, row) -> store.consumers().create(row));
            case 1, 2, 3 -> asking("consumers.find", store -> store.consumers().find(name), name);
            case 12 ->
                asking(
                        "consumers.findAll",
                        store -> Set.copyOf(store.consumers().findAll(List.of("Mail", "billing"))));
            case 13, 14 -> asking("due", store -> store.consumers().due(name, time, limit), name, time, limit);
            case 15 -> {
                long item = in.oneIn(2) ? Long.MIN_VALUE : in.sequence();
                yield asking(
                        "pendingAfter", store -> store.consumers().pendingAfter(name, item, limit), name, item, limit);
            }
            case 4, 5 ->
                asking(
                        "consumers.list, count",
                        store -> List.of(
                                store.consumers().list(after, limit),
                                store.consumers().count()),
                        after,
                        limit);
            case 6, 7, 8 -> asking("pending", store -> store.consumers().pending(name, time, limit), name, time, limit);
            case 9, 10 -> {
                String expected = stored.map(ConsumerTable.Row::definition)
                        .filter(any -> !in.oneIn(4))
                        .orElse("other");
                String next = "definition " + in.below(10);
                Optional<String> progress = Optional.of("reset").filter(any -> in.oneIn(2));
                yield asking(
                        "redefine",
                        store -> store.consumers().redefine(name, next, expected, progress.orElse(null)),
                        name,
                        next,
                        expected,
                        progress);
            }
            case 11 -> asking("consumers.delete", store -> store.consumers().delete(name), name);
            default ->
                StoreCall.of(
                        "apply",
                        change(in, stored.orElse(new ConsumerTable.Row(name, 1, "", ""))),
                        (store, change) -> store.consumers().apply(change));
        };
    }

    private static ConsumerTable.Change change(Inputs in, ConsumerTable.Row row) {
        long version = row.version() + (in.isOpen() && in.oneIn(10) ? in.oneOf(0, 2) : 1);
        ConsumerTable.Row replacement = in.oneIn(2)
                ? new ConsumerTable.Row(row.name(), version, row.definition(), "at " + in.below(100))
                : null;
        List<ConsumerTable.Pending> present = in.reference().consumers().pending(row.name(), Long.MAX_VALUE, 1000);
        Map<Long, ConsumerTable.Step> steps = new LinkedHashMap<>();
        for (int i = in.below(6); i > 0; i--) {
            Optional<ConsumerTable.Pending> item = in.anyOf(present);
            if (replacement != null && (item.isEmpty() || !in.oneIn(3))) {
                long added = newItem(in, row.name());
                steps.put(added, step(in, row.name(), added, ConsumerTable.ABSENT));
            } else if (item.isPresent()) {
                long lease = in.oneIn(5) ? in.below(3) : item.get().lease();
                steps.put(item.get().item(), step(in, row.name(), item.get().item(), lease));
            }
        }
        return new ConsumerTable.Change(row.name(), in.settingsVersion(), replacement, List.copyOf(steps.values()));
    }

    /** A sequence, or one of the consumer's redriven letters. */
    private static long newItem(Inputs in, String consumer) {
        return in.anyOf(in.reference().deadLetters().list(consumer, true, 0, 100, Long.MAX_VALUE))
                .filter(any -> in.oneIn(2))
                .map(letter -> -letter.id())
                .orElseGet(() -> Math.max(1, in.sequence()));
    }

    private static ConsumerTable.Step step(Inputs in, String consumer, long item, long lease) {
        // An item's expiry is its message's, so no step changes it.
        long expiresAt = item > 0 ? (1 + item % 7) * Inputs.HOUR : Long.MAX_VALUE;
        boolean stays = lease == ConsumerTable.ABSENT ? !in.oneIn(8) : in.oneIn(2);
        ConsumerTable.Pending next = new ConsumerTable.Pending(
                item, 1 + in.below(3), in.below(3) * Inputs.SECOND, expiresAt, in.below(3), in.oneOf("", "failed"));
        LogReader.Row copy =
                new LogReader.Row(item > 0 ? item : 1, in.newId(), in.topic(), in.time(), expiresAt, in.body());
        DeadLetterTable.Letter letter =
                new DeadLetterTable.Letter(0, consumer, copy, in.below(100), 1 + in.below(3), "gave up", 0, false);
        return new ConsumerTable.Step(
                item, lease, in.oneIn(4), stays ? next : null, stays || in.oneIn(3) ? null : letter);
    }

    static StoreCall letters(Inputs in) {
        String name = name(in);
        long id = in.anyOf(in.stored(Transfer.Section.LETTERS, Transfer.LetterItem.class))
                .map(Transfer.LetterItem::key)
                .orElse(1L);
        long from = in.oneIn(2) ? 0 : id;
        long through = in.oneOf(id, id + 3, Long.MAX_VALUE);
        boolean redriven = !in.oneIn(3);
        int maxRows = in.maxRows();
        long maxBytes = in.maxBytes();
        String first = in.oneIn(2) ? "" : name;
        String topic = in.topic();
        Topics topics = Topics.of(topic);
        return switch (in.below(14)) {
            case 12, 13 ->
                asking(
                        "letters by topic",
                        store -> List.of(
                                store.deadLetters().listOfTopic(name, topic, from, maxRows, maxBytes),
                                store.deadLetters().queueOfTopic(name, topic),
                                store.deadLetters()
                                        .firstOfEachTopic(name, redriven)
                                        .keySet()),
                        name,
                        topic,
                        from,
                        maxRows,
                        maxBytes,
                        redriven);
            case 0, 1, 2, 3 ->
                asking(
                        "letters.list",
                        store -> store.deadLetters().list(name, redriven, from, maxRows, maxBytes),
                        name,
                        redriven,
                        from,
                        maxRows,
                        maxBytes);
            case 4 ->
                asking(
                        "letters.find",
                        store -> List.of(
                                store.deadLetters().find(id),
                                store.deadLetters().find(id + 1)),
                        id);
            case 5, 6 ->
                asking(
                        "queues, countQueues",
                        store -> List.of(
                                store.deadLetters().queues(first, maxRows),
                                store.deadLetters().countQueues()),
                        first,
                        maxRows);
            case 7 ->
                telling(
                        "letters.purge",
                        store -> WaitingCalls.purge(after -> store.deadLetters().purge(topics, after)),
                        topics);
            default ->
                asking(
                        "take",
                        store -> takeAll(store.deadLetters(), name, from, through, redriven),
                        name,
                        from,
                        through,
                        redriven);
        };
    }

    private static int takeAll(DeadLetterTable letters, String consumer, long from, long through, boolean redrive) {
        return IntStream.generate(() -> letters.take(consumer, from, through, redrive))
                .limit(1000)
                .takeWhile(taken -> taken > 0)
                .sum();
    }
}
