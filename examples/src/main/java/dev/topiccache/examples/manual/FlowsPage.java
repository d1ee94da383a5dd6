package dev.topiccache.examples.manual;

import dev.topiccache.FlowEvent;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Flow;

/** The snippet of docs/flows.md. */
final class FlowsPage {
    private FlowsPage() {}

    /** A connection to a browser, whose writes do not block. */
    interface Client {
        CompletableFuture<Void> send(String eventId, String event, String data);

        void disconnect();
    }

    static void stream(TopicCache cache, Since since, Client client) {
        cache.flow(Topics.matching("orders.*"), since).subscribe(new Sender(client));
    }

    @SuppressWarnings({"NullAway.Init", "FutureReturnValueIgnored"}) // onSubscribe comes first; no stage fails.
    private static final class Sender implements Flow.Subscriber<FlowEvent> {
        private final Client client;
        private Flow.Subscription subscription;

        Sender(Client client) {
            this.client = client;
        }

        @Override
        public void onSubscribe(Flow.Subscription given) {
            subscription = given;
            subscription.request(1);
        }

        @Override
        public void onNext(FlowEvent event) {
            String id = event.marker().toString();
            CompletableFuture<Void> sent = event instanceof FlowEvent.Received received
                    ? client.send(id, "message", received.message().text())
                    : client.send(id, event instanceof FlowEvent.Missed ? "reload" : "ready", "");
            sent.whenComplete((done, failure) -> {
                if (failure == null) {
                    subscription.request(1);
                } else {
                    subscription.cancel();
                }
            });
        }

        @Override
        public void onError(Throwable error) {
            client.disconnect();
        }

        @Override
        public void onComplete() {
            client.disconnect();
        }
    }
}
