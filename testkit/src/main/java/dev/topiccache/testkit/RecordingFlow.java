package dev.topiccache.testkit;

import dev.topiccache.FlowEvent;
import dev.topiccache.Marker;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Flow;
import org.jspecify.annotations.Nullable;

/** A flow's subscriber that requests only when told to, and notes each signal as text. */
class RecordingFlow implements Flow.Subscriber<FlowEvent> {
    private final List<String> signals = new CopyOnWriteArrayList<>();
    private volatile Flow.@Nullable Subscription subscription;
    private volatile @Nullable Marker marker;

    final RecordingFlow on(Flow.Publisher<FlowEvent> flow) {
        flow.subscribe(this);
        return this;
    }

    final RecordingFlow request(long events) {
        Objects.requireNonNull(subscription).request(events);
        return this;
    }

    final void cancel() {
        Objects.requireNonNull(subscription).cancel();
    }

    final Marker marker() {
        return Objects.requireNonNull(marker);
    }

    final List<String> signals() {
        return List.copyOf(signals);
    }

    final void await(String... expected) {
        Await.equal(List.of(expected), this::signals);
    }

    @Override
    public void onSubscribe(Flow.Subscription given) {
        subscription = given;
    }

    @Override
    public void onNext(FlowEvent event) {
        marker = event.marker();
        if (event instanceof FlowEvent.Received received) {
            signals.add(received.message().text());
        } else if (event instanceof FlowEvent.Missed missed) {
            signals.add("<" + missed.gap().continuity() + ">");
        } else {
            signals.add("<caught up>");
        }
    }

    @Override
    public void onError(Throwable error) {
        signals.add("<" + error.getClass().getSimpleName() + ">");
    }

    @Override
    public void onComplete() {
        signals.add("<complete>");
    }
}
