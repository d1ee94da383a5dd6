package dev.topiccache.examples.manual;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Marker;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.memory.MemoryStore;
import dev.topiccache.testkit.RecordingSubscriber;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

class SubscriptionsPageTest {
    @Test
    void aClientThatResumesFromBeforeItsJoinGetsNothingEarlierOfThatTopic() {
        try (TopicCache cache = TopicCache.open(MemoryStore.create())) {
            Marker lastSeen = cache.publish("inbox", "seen").marker();
            Map<String, Marker> joinedAt = new HashMap<>(Map.of("inbox", lastSeen));
            cache.publish("project", "secret");
            cache.publish("inbox", "missed");
            try (Subscription first = SubscriptionsPage.resume(cache, joinedAt, lastSeen, message -> {})) {
                SubscriptionsPage.join(first, joinedAt, "project");
            }
            cache.publish("project", "welcome");

            RecordingSubscriber client = new RecordingSubscriber();
            Subscription second = SubscriptionsPage.resume(cache, joinedAt, lastSeen, client);
            SubscriptionsPage.join(second, joinedAt, "another");
            cache.publish("another", "hello");

            assertThat(client.awaitTexts(3)).containsExactly("missed", "welcome", "hello");
        }
    }
}
