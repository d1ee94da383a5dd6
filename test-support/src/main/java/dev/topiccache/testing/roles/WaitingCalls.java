package dev.topiccache.testing.roles;

import static dev.topiccache.testing.roles.StoreCall.asking;
import static dev.topiccache.testing.roles.StoreCall.telling;

import dev.topiccache.ScheduledMessage;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Transfer;
import dev.topiccache.spi.WaitingTable;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.LongFunction;

/** Generates calls on waiting rows and their claims. */
final class WaitingCalls {
    private WaitingCalls() {}

    static StoreCall table(Inputs in) {
        int maxRows = in.maxRows();
        long maxBytes = in.maxBytes();
        String topic = in.topic();
        String key = Objects.requireNonNull(in.keyOneIn(1));
        String id = in.waitingId();
        return switch (in.below(20)) {
            case 0 -> asking("outlook", store -> store.waiting().outlook());
            // With nothing to settle, a store need not notice that its mode refuses writes.
            case 1 -> in.isOpen() ? telling("settle", WaitingCalls::settle) : add(in);
            case 2 -> asking("due", store -> store.waiting().due(maxRows, maxBytes), maxRows, maxBytes);
            case 3, 4 -> list(in, maxRows, maxBytes);
            case 5 ->
                StoreCall.of(
                        "count",
                        selection(in),
                        (store, selection) -> store.waiting().count(selection));
            case 6 -> asking("cancel", store -> store.waiting().cancel(topic, key), topic, key);
            case 7, 8 -> asking("cancelById", store -> store.waiting().cancelById(id), id);
            case 9, 10, 11 -> setAside(in);
            case 12, 13 -> {
                String aside = in.anyOf(in.waitingRows().stream()
                                .filter(row -> row.row().state() == ScheduledMessage.State.SET_ASIDE)
                                .toList())
                        .map(Transfer.WaitingItem::messageId)
                        .orElse(id);
                yield StoreCall.of(
                        "retry",
                        in.oneIn(4) ? id : aside,
                        (store, given) -> store.waiting().retry(given));
            }
            case 14 -> {
                Topics topics = in.topics();
                yield telling(
                        "waiting.purge", store -> purge(after -> store.waiting().purge(topics, after)), topics);
            }
            default -> add(in);
        };
    }

    static void settle(MessageStore store) {
        StoreCall.repeatUntil(() -> {
            store.waiting().settle();
            // A schedule that is due counts as unsettled until it is moved on.
            return !store.waiting().outlook().unsettled()
                    || !store.recurring().orElseThrow().due(1, 1).isEmpty();
        });
    }

    /** Runs the steps of a purge to its end. */
    static void purge(LongFunction<OptionalLong> step) {
        OptionalLong next = OptionalLong.of(0);
        while (next.isPresent()) {
            next = step.apply(next.getAsLong());
        }
    }

    private static StoreCall add(Inputs in) {
        List<WaitingTable.NewRow> rows = AppendCalls.withoutRepeats(
                in.upTo(4, () -> newRow(in)),
                row -> row.content().id(),
                row -> row.content().topic(),
                row -> row.content().idempotencyKey());
        long version = in.settingsVersion();
        if (in.oneIn(4)) {
            return asking("add", store -> store.waiting().add(version, rows), version, rows);
        }
        return asking(
                "add with repeats",
                store -> {
                    Map<Integer, Object> repeats = new HashMap<>();
                    WaitingTable.RepeatListener listener = (index, original) ->
                            repeats.put(index, original == null ? "in the log" : withoutBody(original));
                    return List.of(store.waiting().add(version, rows, listener), repeats);
                },
                version,
                rows);
    }

    private static List<?> withoutBody(WaitingTable.Row row) {
        WaitingTable.Content content = row.content();
        return Arrays.asList(
                row.position(),
                content.id(),
                content.topic(),
                content.ttl(),
                content.idempotencyKey(),
                content.scheduleKey(),
                row.dueAt(),
                row.state(),
                row.attempts(),
                row.lastError());
    }

    private static WaitingTable.NewRow newRow(Inputs in) {
        WaitingTable.Content content = new WaitingTable.Content(
                in.id(), in.topic(), in.body(), in.oneIn(2) ? 0 : in.span(), in.keyOneIn(4), in.keyOneIn(2));
        boolean relative = in.oneIn(2);
        return new WaitingTable.NewRow(
                content, relative ? in.below(3) * Inputs.SECOND : in.time(), relative, in.oneIn(2));
    }

    private static WaitingTable.Selection selection(Inputs in) {
        return new WaitingTable.Selection(in.topics(), in.oneOf(0L, 1L, in.time()), in.oneIn(3));
    }

    private static StoreCall list(Inputs in, int maxRows, long maxBytes) {
        WaitingTable.Selection selection = selection(in);
        Optional<WaitingTable.Row> after =
                in.anyOf(in.waitingRows()).map(Transfer.WaitingItem::row).filter(any -> in.oneIn(2));
        long due = after.map(WaitingTable.Row::dueAt).orElse(-1L);
        long position = after.map(WaitingTable.Row::position).orElse(0L);
        return asking(
                "waiting.list",
                store -> store.waiting().list(selection, due, position, maxRows, maxBytes),
                selection,
                due,
                position,
                maxRows,
                maxBytes);
    }

    private static StoreCall setAside(Inputs in) {
        Optional<Transfer.WaitingItem> row = in.anyOf(in.waitingRows());
        long position = row.map(Transfer.WaitingItem::key).orElse(1L);
        long claim = row.map(in::claimOn).orElse(0L);
        int attempts = in.below(4);
        return telling(
                "setAside",
                store -> store.waiting().setAside(position, claim, attempts, "broken"),
                position,
                claim,
                attempts);
    }

    static StoreCall claims(Inputs in) {
        long span = in.span();
        Optional<Transfer.WaitingItem> held = in.anyOf(
                in.waitingRows().stream().filter(row -> row.claim() != 0).toList());
        if (held.isPresent() && in.oneIn(2)) {
            long position = held.get().key();
            long claim = in.oneIn(2) || held.get().claim() == WaitingTable.REPLACED
                    ? in.claim()
                    : held.get().claim();
            return telling(
                    "release", store -> store.claims().release(position, claim, span, "failed"), position, claim, span);
        }
        long claim = in.claim();
        int maxRows = in.maxRows();
        long maxBytes = in.maxBytes();
        // The SPI says which rows are claimed, but not in which order they are returned.
        return in.oneIn(3)
                ? asking("claim", store -> Set.copyOf(store.claims().claim(claim, maxRows, span)), claim, maxRows, span)
                : asking(
                        "claim",
                        store -> Set.copyOf(store.claims().claim(claim, maxRows, maxBytes, span)),
                        claim,
                        maxRows,
                        maxBytes,
                        span);
    }
}
