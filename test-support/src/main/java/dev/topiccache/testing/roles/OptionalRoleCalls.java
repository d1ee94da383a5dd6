package dev.topiccache.testing.roles;

import static dev.topiccache.testing.roles.StoreCall.asking;
import static dev.topiccache.testing.roles.StoreCall.telling;
import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.spi.ConsumerActivity;
import dev.topiccache.spi.EpochTable;
import dev.topiccache.spi.Erasure;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.LogTime;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.RecurringTable;
import dev.topiccache.spi.Sweeps;
import dev.topiccache.spi.Transfer;
import dev.topiccache.spi.WaitingTable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Generates calls of the optional roles, but for those that need a host's connection. */
final class OptionalRoleCalls {
    private OptionalRoleCalls() {}

    static StoreCall sweeps(Inputs in) {
        long version = in.settingsVersion();
        long[] sequences = in.sequences();
        boolean leavesGap = in.oneIn(2);
        long limits = 1L + in.below(2);
        StoreCall call = switch (in.below(6)) {
            case 0 -> removing("sweeps.removeExpired", store -> removeExpired(store, version), version);
            case 1, 2 -> asking("expired, keep, releaseKept", store -> keepAndRelease(store, version), version);
            case 3 ->
                telling(
                        "carryTrimmedOver",
                        store -> store.sweeps().orElseThrow().carryTrimmedOver(version, limits),
                        version,
                        limits);
            default ->
                removing(
                        "sweeps.remove",
                        store -> store.sweeps().orElseThrow().remove(version, sequences, leavesGap),
                        version,
                        sequences,
                        leavesGap);
        };
        return call.whenFolded();
    }

    private static StoreCall removing(String name, Function<MessageStore, ?> action, Object... arguments) {
        return new StoreCall(name, List.of(arguments), compared -> {
            Object result = action.apply(compared.store());
            compared.noteRemovals();
            return result;
        });
    }

    private static int removeExpired(MessageStore store, long version) {
        List<Integer> steps = new ArrayList<>();
        StoreCall.repeatUntil(() -> {
            steps.add(store.sweeps().orElseThrow().removeExpired(version));
            return store.catalog().totals().nextExpiry() > store.now();
        });
        return steps.stream().mapToInt(Integer::intValue).sum();
    }

    /** A store may forget what it keeps, so nothing stays kept beyond the call. */
    private static Set<LogReader.Key> keepAndRelease(MessageStore store, long version) {
        Sweeps sweeps = store.sweeps().orElseThrow();
        Set<LogReader.Key> found = new HashSet<>();
        StoreCall.repeatUntil(() -> {
            List<LogReader.Key> expired = sweeps.expired(version);
            found.addAll(expired);
            sweeps.keep(version, expired);
            return store.catalog().totals().nextExpiry() > store.now();
        });
        sweeps.releaseKept(version);
        return found;
    }

    /** A run begins and ends at epochs at which times fall, as only those are the same in both stores. */
    static StoreCall epochs(Inputs in) {
        List<Long> falls = in.reference().log().epochs().stream()
                .filter(LogTime::mayFallAt)
                .map(LogReader.Epoch::firstSequence)
                .toList();
        if (falls.size() < 2) {
            return emptyEpochs(in);
        }
        int from = in.below(falls.size() - 1);
        long next = falls.get(Math.min(falls.size() - 1, from + in.oneOf(1, 2, 2, 3)));
        LogReader.Epoch replacement = new LogReader.Epoch(in.below(Integer.MAX_VALUE), falls.get(from));
        boolean nextIsStored = !in.oneIn(6);
        return in.oneIn(3)
                ? emptyEpochs(in)
                : asking(
                        "merge",
                        store -> {
                            LogReader.Epoch following = store.log().epochs().stream()
                                    .filter(epoch -> nextIsStored && epoch.firstSequence() == next)
                                    .findFirst()
                                    .orElse(new LogReader.Epoch(-1, next));
                            store.epochTable().orElseThrow().merge(replacement, following);
                            return store.log().epochs().contains(replacement);
                        },
                        replacement.firstSequence(),
                        next,
                        nextIsStored);
    }

    /** Each store is held to its own epochs, as it may have opened some that the other has not. */
    private static StoreCall emptyEpochs(Inputs in) {
        List<LogReader.Row> messages = in.messages();
        long near = in.oneIn(2) ? in.head() : in.sequence();
        return telling(
                "emptyEpochs",
                store -> {
                    EpochTable table = store.epochTable().orElseThrow();
                    long[] firsts = store.log().epochs().stream()
                            .mapToLong(LogReader.Epoch::firstSequence)
                            .filter(first -> first <= near)
                            .toArray();
                    Set<Long> empty = IntStream.range(1, firsts.length)
                            .filter(i -> messages.stream()
                                    .noneMatch(row -> row.sequence() >= firsts[i - 1] && row.sequence() < firsts[i]))
                            .mapToObj(i -> firsts[i - 1])
                            .collect(Collectors.toSet());
                    if (firsts.length > 0) {
                        assertThat(table.emptyEpochs(firsts[firsts.length - 1])).isEqualTo(empty);
                    }
                },
                near);
    }

    static StoreCall erasure(Inputs in) {
        String prefix = in.oneOf("", "a", "a.", "B", "~");
        String after = in.oneIn(2) ? "" : in.topic();
        int limit = in.maxRows();
        Set<String> names = new TreeSet<>(in.upTo(3, in::topic));
        long through = in.oneIn(2) ? in.head() : in.sequence();
        Function<MessageStore, Erasure> role = store -> store.erasure().orElseThrow();
        StoreCall call = switch (in.below(5)) {
            case 0 ->
                asking("erasure.topics", store -> role.apply(store).topics(prefix, after, limit), prefix, after, limit);
            case 1 ->
                asking(
                        "topicsWithKeys",
                        store -> topicsWithKeys(role.apply(store), prefix, after, limit),
                        prefix,
                        after,
                        limit);
            case 2 ->
                telling(
                        "eraseKeys",
                        store -> StoreCall.repeatUntil(() -> !role.apply(store).eraseKeys(names, through)),
                        names,
                        through);
            default -> telling("eraseTopics", store -> role.apply(store).eraseTopics(names), names);
        };
        return call.whenFolded();
    }

    /** Reads to the end, since a store may end a page early. */
    private static List<String> topicsWithKeys(Erasure erasure, String prefix, String after, int limit) {
        List<String> names = new ArrayList<>();
        StoreCall.repeatUntil(() -> {
            List<String> page =
                    erasure.topicsWithKeys(prefix, names.isEmpty() ? after : names.get(names.size() - 1), limit);
            assertThat(page).hasSizeLessThanOrEqualTo(limit);
            return !names.addAll(page);
        });
        return names;
    }

    static StoreCall activity(Inputs in) {
        String name = ConsumerCalls.name(in);
        long time = in.time();
        boolean recheck = in.oneIn(2);
        ConsumerActivity.Entry entry = in.anyOf(
                        in.reference().consumerActivity().orElseThrow().toCheck(Long.MAX_VALUE, 100))
                .map(read -> new ConsumerActivity.Entry(
                        read.name(), in.oneIn(4) ? "other" : read.definition(), in.oneIn(4) ? time : read.usedAt()))
                .orElseGet(() -> new ConsumerActivity.Entry(name, "first", 0));
        Function<MessageStore, ConsumerActivity> role =
                store -> store.consumerActivity().orElseThrow();
        return switch (in.below(10)) {
            case 0, 1 ->
                telling(
                        "markUsed",
                        store -> role.apply(store).markUsed(Map.of(name, time, "nobody", time), recheck),
                        name,
                        time,
                        recheck);
            case 2, 3, 4 ->
                telling("postpone", store -> role.apply(store).postpone(Map.of(entry, time)), describe(entry), time);
            case 5 -> asking("deleteIfUnchanged", store -> role.apply(store).deleteIfUnchanged(entry), describe(entry));
            default ->
                asking(
                        "toCheck",
                        store -> role.apply(store).toCheck(time, 100).stream()
                                .map(OptionalRoleCalls::describe)
                                .collect(Collectors.toSet()),
                        time);
        };
    }

    private static List<?> describe(ConsumerActivity.Entry entry) {
        return List.of(entry.name(), entry.definition(), entry.usedAt());
    }

    static StoreCall recurring(Inputs in) {
        String name = in.oneOf("digest", "digest", "Report", "\uFF21", "\uD83D\uDE00");
        String after = in.oneIn(2) ? "" : name;
        int maxRows = in.maxRows();
        long maxBytes = in.maxBytes();
        Function<MessageStore, RecurringTable> role = store -> store.recurring().orElseThrow();
        return switch (in.below(10)) {
            case 0 ->
                asking(
                        "recurring.find, count",
                        store -> List.of(
                                role.apply(store).find(name).map(RecurringTable.Entry::asItem),
                                role.apply(store).count()),
                        name);
            case 1 ->
                asking(
                        "recurring.list",
                        store -> items(role.apply(store).list(after, maxRows, maxBytes)),
                        after,
                        maxRows,
                        maxBytes);
            case 2, 3 ->
                asking("recurring.due", store -> items(role.apply(store).due(maxRows, maxBytes)), maxRows, maxBytes);
            case 4 -> asking("recurring.delete", store -> role.apply(store).delete(name), name);
            case 5, 6 -> advance(in);
            default -> put(in, name);
        };
    }

    private static List<Transfer.WaitingItem> items(List<RecurringTable.Entry> entries) {
        return entries.stream().map(RecurringTable.Entry::asItem).toList();
    }

    private static StoreCall put(Inputs in, String name) {
        Optional<RecurringTable.Entry> expected = in.reference()
                .recurring()
                .orElseThrow()
                .find(name)
                .filter(any -> !in.oneIn(6))
                .map(stored -> perhapsStale(in, stored));
        RecurringTable.Entry entry = RecurringTable.Entry.of(
                name,
                new WaitingTable.Content(in.newId(), in.topic(), in.body(), in.span(), null, null),
                "rule " + in.below(3),
                in.time());
        long version = in.settingsVersion();
        return asking(
                "recurring.put",
                store -> store.recurring().orElseThrow().put(version, expected.orElse(null), entry),
                version,
                expected.map(RecurringTable.Entry::asItem),
                entry.asItem());
    }

    private static StoreCall advance(Inputs in) {
        List<RecurringTable.Step> steps = new ArrayList<>();
        Map<String, Object> shown = new HashMap<>();
        for (RecurringTable.Entry stored :
                in.reference().recurring().orElseThrow().list("", 1 + in.below(3), Long.MAX_VALUE)) {
            WaitingTable.Content content = new WaitingTable.Content(
                    in.newId(), in.topic(), in.body(), in.span(), null, in.oneIn(2) ? stored.name() : null);
            RecurringTable.Step step = new RecurringTable.Step(
                    perhapsStale(in, stored),
                    in.time(),
                    in.oneIn(4) ? null : new WaitingTable.NewRow(content, in.time(), false, in.oneIn(2)));
            steps.add(step);
            shown.put(stored.name(), List.of(step.entry().nextAt(), step.nextAt(), step.occurrence()));
        }
        long version = in.settingsVersion();
        return steps.isEmpty()
                ? put(in, "digest")
                : asking("advance", store -> store.recurring().orElseThrow().advance(version, steps), version, shown);
    }

    /** At times, the schedule as it was read before it moved on. */
    private static RecurringTable.Entry perhapsStale(Inputs in, RecurringTable.Entry stored) {
        Transfer.WaitingItem item = stored.asItem();
        return in.oneIn(5)
                ? RecurringTable.Entry.of(
                        new Transfer.WaitingItem(item.row(), true, stored.nextAt() - 1, RecurringTable.CLAIM, false))
                : stored;
    }
}
