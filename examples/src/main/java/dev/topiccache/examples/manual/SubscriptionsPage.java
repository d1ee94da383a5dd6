package dev.topiccache.examples.manual;

import dev.topiccache.Gap;
import dev.topiccache.HistoryPage;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Since;
import dev.topiccache.Subscriber;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.io.IOException;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The snippets of docs/subscriptions.md. */
final class SubscriptionsPage {
    private SubscriptionsPage() {}

    /** A connection to a browser. */
    interface Client {
        void show(List<Message> newestFirst);

        void send(String eventId, String text) throws IOException;

        void reload();

        void disconnect();
    }

    static Subscription stream(TopicCache cache, @Nullable String lastEventId, Client client) {
        Since since = Since.parse(lastEventId, Since.now());
        return cache.subscribe(Topics.matching("orders.*"), since, new Subscriber() {
            @Override
            public void onMessage(Message message) throws IOException {
                client.send(message.marker().toString(), message.text());
            }

            @Override
            public void onGap(Gap gap) {
                client.reload();
            }

            @Override
            public void onClosed() {
                client.disconnect();
            }
        });
    }

    static Subscription historyThenLive(TopicCache cache, Topics topics, Client client, Subscriber subscriber) {
        HistoryPage page = cache.history(topics, 50);
        client.show(page.messages());
        return cache.subscribe(topics, page.head(), subscriber);
    }

    /** The host keeps {@code joinedAt} with the user's memberships. */
    static void join(Subscription subscription, Map<String, Marker> joinedAt, String topic) {
        Set<String> topics = new HashSet<>(joinedAt.keySet());
        topics.add(topic);
        joinedAt.putIfAbsent(topic, subscription.update(Topics.of(topics)));
    }

    static Subscription resume(TopicCache cache, Map<String, Marker> joinedAt, Marker lastSeen, Subscriber client) {
        Map<String, Marker> atResume = Map.copyOf(joinedAt);
        return cache.subscribe(Topics.of(atResume.keySet()), lastSeen, new Subscriber() {
            @Override
            public void onMessage(Message message) throws Exception {
                Marker joined = atResume.get(message.topic());
                if (joined == null || message.marker().isAfter(joined)) {
                    client.onMessage(message);
                }
            }

            @Override
            public void onGap(Gap gap) {
                client.onGap(gap);
            }
        });
    }
}
