package dev.topiccache.examples;

import dev.topiccache.Draft;
import dev.topiccache.Gap;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.PublishException;
import dev.topiccache.RetentionRule;
import dev.topiccache.Since;
import dev.topiccache.Subscriber;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.util.Collections;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;

/** Feature flags in a local map that follows the store, so reading one costs no I/O. Thread-safe. */
final class FeatureFlags {
    private static final String PREFIX = "flags.";

    private final TopicCache cache;
    private final Consumer<Map<String, String>> onChange;
    private volatile Map<String, String> values = Map.of();

    FeatureFlags(TopicCache cache, Consumer<Map<String, String>> onChange) {
        this.cache = cache;
        this.onChange = onChange;
        cache.admin()
                .updateRetention(rules ->
                        rules.withRuleReplaced(RetentionRule.matching("flags.*").compacted()));
    }

    /** Starts filling a new map, which takes the present one's place once it is whole. */
    void watch() {
        Watcher watcher = new Watcher();
        watcher.subscription.complete(cache.subscribe(Topics.matching("flags.*"), Since.lastPerTopic(), watcher));
    }

    Optional<String> get(String name) {
        return Optional.ofNullable(values.get(name));
    }

    /** Changes a flag, or deletes it if the change gives nothing. The change runs again if another process was quicker. */
    Optional<String> update(String name, UnaryOperator<Optional<String>> change) {
        String topic = PREFIX + Topics.level(name);
        while (true) {
            Optional<Message> seen = cache.latest(topic);
            Optional<String> next = change.apply(seen.map(Message::text));
            Draft draft = next.map(text -> Draft.of(topic, text)).orElseGet(() -> Draft.tombstone(topic));
            try {
                cache.publish(
                        draft.withExpectedSequence(seen.map(Message::sequence).orElse(0L)));
                return next;
            } catch (PublishException e) {
                if (!e.conflict()) {
                    throw e;
                }
            }
        }
    }

    private final class Watcher implements Subscriber {
        private final Map<String, String> map = new ConcurrentSkipListMap<>();
        private final CompletableFuture<Subscription> subscription = new CompletableFuture<>();
        private boolean whole;

        @Override
        public void onMessage(Message message) {
            String name = message.topic().substring(PREFIX.length());
            if (message.isTombstone()) {
                map.remove(name);
            } else {
                map.put(name, message.text());
            }
            if (whole) {
                onChange.accept(values);
            }
        }

        @Override
        public void onCaughtUp(Marker marker) {
            whole = true;
            values = Collections.unmodifiableMap(map);
            onChange.accept(values);
        }

        @Override
        public void onGap(Gap gap) {
            // A tombstone may have been missed, so the map is built anew.
            subscription.join().close();
            watch();
        }
    }
}
