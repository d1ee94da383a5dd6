package dev.topiccache.internal.live;

import dev.topiccache.FlowEvent;
import dev.topiccache.Gap;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Since;
import dev.topiccache.Topics;
import java.util.Objects;
import java.util.concurrent.Flow;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * Turns a {@link LiveSubscription}'s callbacks into a {@link Flow.Subscriber}'s signals, and its requests into
 * {@linkplain Paced demand}. It queues nothing: without demand the subscription stays where it is.
 *
 * <p>The subscription begins before {@code onSubscribe}, so that whatever the host publishes from there on is after
 * {@code Since.now()}. Signals still never overlap. There is no demand until {@code onSubscribe} has returned, and the
 * last signal is sent by whichever comes later of that return and the subscription's end.
 */
final class FlowSubscription implements Flow.Subscription, Paced {
    private final Subscriptions subscriptions;
    private final AtomicLong requested = new AtomicLong();
    private final AtomicInteger untilLastSignal = new AtomicInteger(2);
    // Null once it has cancelled or had its last signal, so that it can be collected.
    private volatile Flow.@Nullable Subscriber<? super FlowEvent> subscriber;
    private volatile @Nullable LiveSubscription live;
    private volatile boolean started;
    private volatile @Nullable Throwable failure;

    FlowSubscription(Subscriptions subscriptions, Flow.Subscriber<? super FlowEvent> subscriber) {
        this.subscriptions = subscriptions;
        this.subscriber = subscriber;
    }

    /** Reports a failure to start through {@code onError}, as it does any later one. */
    void start(Topics topics, Since since) {
        try {
            live = (LiveSubscription) subscriptions.subscribe(topics, since, this);
        } catch (RuntimeException e) {
            onError(e);
            onClosed();
        }
        try {
            Objects.requireNonNull(subscriber).onSubscribe(this);
        } catch (Throwable e) {
            fail(e);
        }
        started = true;
        wakeIfWanted();
        finishIfLast();
    }

    @Override
    public void request(long events) {
        if (events <= 0) {
            fail(new IllegalArgumentException(
                    "a request must be positive (Reactive Streams rule 3.9), but was " + events));
        } else if (requested.getAndAccumulate(events, FlowSubscription::sumUpToMax) == 0) {
            wakeIfWanted();
        }
    }

    private static long sumUpToMax(long some, long more) {
        return some + more < 0 ? Long.MAX_VALUE : some + more;
    }

    @Override
    public void cancel() {
        subscriber = null;
        LiveSubscription running = live;
        if (running != null) {
            running.close();
        }
    }

    private void fail(Throwable cause) {
        LiveSubscription running = live;
        if (running != null) {
            running.fail(cause);
        }
    }

    private void wakeIfWanted() {
        LiveSubscription running = live;
        if (running != null && demand() > 0) {
            running.wake();
        }
    }

    @Override
    public long demand() {
        return started ? requested.get() : 0;
    }

    @Override
    public void onMessage(Message message) {
        emit(new FlowEvent.Received(message));
    }

    @Override
    public void onGap(Gap gap) {
        emit(new FlowEvent.Missed(gap));
    }

    @Override
    public void onCaughtUp(Marker marker) {
        emit(new FlowEvent.CaughtUp(marker));
    }

    private void emit(FlowEvent event) {
        Flow.Subscriber<? super FlowEvent> present = subscriber;
        if (present != null) {
            requested.decrementAndGet();
            present.onNext(event);
        }
    }

    @Override
    public void onError(Throwable error) {
        failure = error;
    }

    @Override
    public void onClosed() {
        finishIfLast();
    }

    private void finishIfLast() {
        Flow.Subscriber<? super FlowEvent> present = untilLastSignal.decrementAndGet() == 0 ? subscriber : null;
        if (present == null) {
            return;
        }
        subscriber = null;
        Throwable cause = failure;
        try {
            if (cause == null) {
                present.onComplete();
            } else {
                present.onError(cause);
            }
        } catch (Throwable e) {
            subscriptions.lastCallbackFailed(e);
        }
    }
}
