package dev.topiccache.internal.retention;

import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.TopicNote;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.Erasure;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.StandIns;
import dev.topiccache.spi.TopicPrefixes;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.ObjLongConsumer;
import java.util.stream.Collectors;

/** Purges topics, and then removes what a purge leaves of them. Every step can be repeated. */
public final class TopicErasure {
    private static final int PAGE = 1000;

    private final MessageStore store;
    private final SharedSettings settings;
    private final Retrier retrier;
    private final AdminDeletes deletes;

    public TopicErasure(MessageStore store, SharedSettings settings, Retrier retrier, AdminDeletes deletes) {
        this.store = store;
        this.settings = settings;
        this.retrier = retrier;
        this.deletes = deletes;
    }

    /**
     * Returns how many messages it removed from the log.
     *
     * @param consumers makes the consumers forget the names, given the sequence through which they are purged
     */
    public long erase(Topics topics, ObjLongConsumer<Topics> consumers) {
        Erasure erasure = store.erasure()
                .orElseThrow(() -> new TopicCacheException("this store cannot erase: it has no Erasure role"));
        // They would not look for a watermark under its stand-in.
        retrier.run(settings::stopFormat1Nodes);
        AdminDeletes.Purged purged = deletes.purgeToHead(topics);
        inPages(topics, (prefix, after) -> erasure.topicsWithKeys(prefix, after, PAGE), names -> {
            boolean more = true;
            while (more) {
                more = retrier.call(() -> erasure.eraseKeys(names, purged.through()));
            }
        });
        inPages(
                topics,
                (prefix, after) -> erasure.topics(prefix, after, PAGE),
                names -> retrier.run(() -> erasure.eraseTopics(
                        names.stream().filter(name -> !StandIns.isStandIn(name)).toList())));
        clearErrors();
        consumers.accept(topics, purged.through());
        return purged.messages();
    }

    /** Runs a step on the selected names, and on those that a listing has for the selected patterns. */
    private void inPages(Topics topics, BiFunction<String, String, List<String>> listing, Consumer<List<String>> step) {
        List<String> prefixes = TopicPrefixes.of(topics);
        List<String> names = TopicPrefixes.namesOutside(topics, prefixes);
        for (int from = 0; from < names.size(); from += PAGE) {
            step.accept(names.subList(from, Math.min(names.size(), from + PAGE)));
        }
        for (String prefix : prefixes) {
            List<String> page = retrier.call(() -> listing.apply(prefix, ""));
            while (!page.isEmpty()) {
                List<String> matching = page.stream().filter(topics::matches).toList();
                if (!matching.isEmpty()) {
                    step.accept(matching);
                }
                String last = page.get(page.size() - 1);
                page = retrier.call(() -> listing.apply(prefix, last));
            }
        }
    }

    /** A handler's error can quote its message. The item itself stays, so that the next fetch reports the gap. */
    private void clearErrors() {
        List<ConsumerTable.Status> page = retrier.call(() -> store.consumers().list("", PAGE));
        while (!page.isEmpty()) {
            page.stream()
                    .filter(consumer -> consumer.pending() > 0)
                    .forEach(consumer ->
                            retrier.run(() -> clearErrors(consumer.row().name())));
            String last = page.get(page.size() - 1).row().name();
            page = retrier.call(() -> store.consumers().list(last, PAGE));
        }
    }

    private void clearErrors(String consumer) {
        List<ConsumerTable.Pending> failed =
                store.consumers().pending(consumer, Long.MAX_VALUE, Integer.MAX_VALUE).stream()
                        .filter(item -> !TopicNote.errorOf(item).isEmpty())
                        .toList();
        if (failed.isEmpty()) {
            return;
        }
        long[] sequences = failed.stream()
                .mapToLong(ConsumerTable.Pending::item)
                .filter(item -> item > 0)
                .sorted()
                .toArray();
        Set<Long> stored = store.log().keysAt(sequences).stream()
                .map(LogReader.Key::sequence)
                .collect(Collectors.toSet());
        List<ConsumerTable.Step> steps = failed.stream()
                .filter(item -> item.item() > 0
                        ? !stored.contains(item.item())
                        : store.deadLetters().find(-item.item()).isEmpty())
                .map(this::withoutError)
                .toList();
        if (!steps.isEmpty()) {
            store.consumers()
                    .apply(new ConsumerTable.Change(consumer, settings.policy().version(), null, steps));
        }
    }

    private ConsumerTable.Step withoutError(ConsumerTable.Pending was) {
        long delay = was.availableAt() - store.now();
        ConsumerTable.Pending next = new ConsumerTable.Pending(
                was.item(), was.attempts(), delay, was.expiresAt(), was.lease(), TopicNote.on(was));
        return new ConsumerTable.Step(was.item(), was.lease(), false, next, null);
    }
}
