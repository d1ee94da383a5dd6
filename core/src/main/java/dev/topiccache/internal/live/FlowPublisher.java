package dev.topiccache.internal.live;

import dev.topiccache.FlowEvent;
import dev.topiccache.Since;
import dev.topiccache.Topics;
import dev.topiccache.internal.text.Checks;
import java.util.Objects;
import java.util.concurrent.Flow;

/** Starts a subscription of its own for each of its subscribers. It holds nothing until then. */
public final class FlowPublisher implements Flow.Publisher<FlowEvent> {
    private final Subscriptions subscriptions;
    private final Topics topics;
    private final Since since;

    public FlowPublisher(Subscriptions subscriptions, Topics topics, Since since) {
        this.subscriptions = subscriptions;
        this.topics = Checks.present(topics, "topics");
        this.since = Checks.present(since, "since");
    }

    @Override
    public void subscribe(Flow.Subscriber<? super FlowEvent> subscriber) {
        // The Reactive Streams rules ask for this kind of exception.
        Objects.requireNonNull(subscriber, "subscriber must not be null");
        new FlowSubscription(subscriptions, subscriber).start(topics, since);
    }
}
