package dev.topiccache.testing.roles;

import static dev.topiccache.testing.roles.StoreCall.asking;
import static dev.topiccache.testing.roles.StoreCall.telling;
import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Topics;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Removals;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.BiFunction;

/** Generates calls that read the log, count it and remove from it. */
final class LogCalls {
    private LogCalls() {}

    static StoreCall reader(Inputs in) {
        long[] sequences = in.sequences();
        long maxBytes = in.maxBytes();
        long sequence = in.sequence();
        long time = in.time();
        String id = in.anyOf(in.messages())
                .map(LogReader.Row::id)
                .filter(any -> !in.oneIn(4))
                .orElseGet(in::id);
        return switch (in.below(15)) {
            case 0 -> asking("state", store -> store.log().state());
            case 1 ->
                new StoreCall(
                        "epochs",
                        List.of(),
                        compared ->
                                compared.withoutOptional(compared.store().log().epochs()));
            case 2, 3, 4 -> scan(in, "rows", LogReader::rows);
            case 5 -> scan(in, "keys", LogReader::keys);
            case 6 ->
                scan(in, "rowsAndState", (log, scan) -> {
                    LogReader.RowsAndState both = log.rowsAndState(scan);
                    assertThat(both.state()).isEqualTo(log.state());
                    return both.rows();
                });
            case 7 ->
                scan(
                        in,
                        "rowsGiven",
                        (log, scan) -> log.rowsGiven(state -> Optional.of(scan)).orElseThrow());
            case 8 -> asking("rowsAt", store -> store.log().rowsAt(sequences, maxBytes), sequences, maxBytes);
            case 9 ->
                asking(
                        "keysAt, routesAt",
                        store -> List.of(
                                store.log().keysAt(sequences), store.log().routesAt(sequences)),
                        sequences);
            case 10 ->
                asking(
                        "find, findGiven",
                        store -> List.of(store.log().find(id), store.log().findGiven(id, state -> sequence)),
                        id,
                        sequence);
            case 11 -> sequenceBefore(in, time);
            case 12 -> unexpiredThrough(in, sequence, time);
            default -> watermarks(in);
        };
    }

    /** Reads a whole range, since a store may end a page early. No page may go beyond its bounds. */
    private static StoreCall scan(
            Inputs in, String name, BiFunction<LogReader, LogReader.Scan, LogReader.Slice<?>> read) {
        long through = in.oneIn(2) ? in.head() : in.sequence();
        long after = Math.min(in.oneIn(2) ? 0 : in.sequence(), through - 1);
        LogReader.Scan whole = through == 0
                ? new LogReader.Scan(Topics.all(), 0, 5, false, 1, 1)
                : new LogReader.Scan(
                        in.topics(), after, through, in.oneIn(3), in.oneOf(3, 10, 100), in.oneOf(9L, 30L, 1L << 20));
        return StoreCall.of(name, whole, (store, scan) -> {
            List<Object> items = new ArrayList<>();
            for (LogReader.Scan rest = scan; rest.after() < rest.through(); ) {
                LogReader.Slice<?> page = read.apply(store.log(), rest);
                assertThat(page.items()).hasSizeLessThanOrEqualTo(scan.maxRows());
                assertThat(bytesBeforeLast(page.items())).isLessThan(scan.maxBytes());
                assertThat(page.reached()).isNotEqualTo(scan.backward() ? rest.through() : rest.after());
                items.addAll(page.items());
                rest = new LogReader.Scan(
                        scan.topics(),
                        scan.backward() ? scan.after() : page.reached(),
                        scan.backward() ? page.reached() : scan.through(),
                        scan.backward(),
                        scan.maxRows(),
                        scan.maxBytes());
            }
            return items;
        });
    }

    private static long bytesBeforeLast(List<?> page) {
        return page.stream()
                .limit(Math.max(0, page.size() - 1))
                .mapToLong(
                        item -> item instanceof LogReader.Row row ? row.body().length() : 0)
                .sum();
    }

    /** It has an answer only if the earlier messages all come first. */
    private static StoreCall sequenceBefore(Inputs in, long time) {
        boolean inOrder = in.messages().stream()
                .dropWhile(row -> row.publishedAt() < time)
                .allMatch(row -> row.publishedAt() >= time);
        return StoreCall.of(
                "sequenceBefore",
                inOrder ? time : 0,
                (store, given) -> store.log().sequenceBefore(given));
    }

    /** A store may answer with less than it could. */
    private static StoreCall unexpiredThrough(Inputs in, long after, long time) {
        long highest = in.messages().stream()
                .filter(row -> row.sequence() > after && row.expiresAt() <= time)
                .mapToLong(row -> row.sequence() - 1)
                .findFirst()
                .orElse(in.head());
        return telling(
                "unexpiredThrough",
                store -> assertThat(store.log().unexpiredThrough(after, time)).isBetween(after, highest),
                after,
                time);
    }

    private static StoreCall watermarks(Inputs in) {
        Topics topics = in.topics();
        long after = in.oneIn(2) ? 0 : in.sequence();
        long minTime = in.oneIn(3) ? in.time() : 0;
        long minAliveAt = in.oneIn(3) ? in.time() - 1 : 0;
        int raises = in.oneOf(0, 1, 2, 1000, 1000);
        return new StoreCall("watermarks", List.of(topics, after, minTime, raises, minAliveAt), compared -> {
            LogReader log = compared.store().log();
            LogReader.WatermarkFilter filter =
                    new LogReader.WatermarkFilter(topics, after, minTime, compared.removalsBefore(raises), minAliveAt);
            List<LogReader.Watermark> all = log.watermarks(filter, 100);
            assertThat(log.watermarks(filter, 1))
                    .hasSize(Math.min(1, all.size()))
                    .isSubsetOf(all);
            return List.of(all.size(), Set.copyOf(all));
        });
    }

    static StoreCall catalog(Inputs in) {
        String prefix = in.oneOf("", "a", "a.", "B", "c");
        String after = in.oneIn(2) ? "" : in.topic();
        int limit = in.maxRows();
        Set<String> names = new TreeSet<>(in.upTo(4, in::topic));
        long sequence = in.sequence();
        long version = in.settingsVersion();
        StoreCall call = switch (in.below(6)) {
            case 0 -> asking("topics", store -> store.catalog().topics(prefix, after, limit), prefix, after, limit);
            case 1 -> asking("topicsNamed", store -> Set.copyOf(store.catalog().topicsNamed(names)), names);
            case 2 -> asking("countTopics", store -> store.catalog().countTopics(prefix), prefix);
            case 3 ->
                telling("markTrimmed", store -> store.catalog().markTrimmed(sequence, version), sequence, version);
            default -> totals(in);
        };
        return call.whenFolded();
    }

    private static StoreCall totals(Inputs in) {
        long firstExpiry =
                in.messages().stream().mapToLong(LogReader.Row::expiresAt).min().orElse(Long.MAX_VALUE);
        return asking("totals", store -> {
            Catalog.Totals totals = store.catalog().totals();
            assertThat(totals.nextExpiry()).isLessThanOrEqualTo(firstExpiry);
            return totals;
        });
    }

    static StoreCall removals(Inputs in) {
        long time = in.oneOf(0L, Long.MAX_VALUE - 1);
        StoreCall call = switch (in.below(8)) {
            case 0, 1 -> new StoreCall("removeExpired", List.of(), LogCalls::removeExpired);
            case 2 -> telling("forgetLapsedKeys", store -> store.removals().forgetLapsedKeys());
            case 3 -> telling("forgetTopics", store -> store.removals().forgetTopics(time), time);
            default -> remove(in);
        };
        return call.whenFolded();
    }

    private static StoreCall remove(Inputs in) {
        String topic = in.topic();
        long[] sequences = in.oneIn(2)
                ? in.sequences()
                : in.messages().stream()
                        .filter(row -> row.topic().equals(topic))
                        .mapToLong(LogReader.Row::sequence)
                        .toArray();
        boolean retraction = in.oneIn(3);
        int raises = in.isOpen() ? in.oneOf(-1, -1, 0, 0, 1) : -1;
        return new StoreCall("remove", List.of(sequences, retraction, raises), compared -> {
            long version = raises < 0 ? Removals.ANY_VERSION : compared.removalsBefore(raises);
            int removed = compared.store().removals().remove(sequences, retraction, version);
            compared.noteRemovals();
            return removed;
        });
    }

    private static int removeExpired(ComparedStore compared) {
        MessageStore store = compared.store();
        List<Integer> steps = new ArrayList<>();
        StoreCall.repeatUntil(() -> {
            steps.add(store.removals().removeExpired());
            return store.catalog().totals().nextExpiry() > store.now();
        });
        compared.noteRemovals();
        return steps.stream().mapToInt(Integer::intValue).sum();
    }
}
