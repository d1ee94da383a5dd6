package dev.topiccache;

/** What a {@linkplain TopicCache#flow flow} emits: a message, a gap or the caught-up point. Immutable and thread-safe. */
public sealed interface FlowEvent {
    /** {@return where to resume once this event is dealt with} */
    Marker marker();

    /**
     * The next message, as {@link Subscriber#onMessage} would get it.
     *
     * @param message the message
     */
    record Received(Message message) implements FlowEvent {
        @Override
        public Marker marker() {
            return message.marker();
        }
    }

    /**
     * Something is gone or the place is uncertain, as {@link Subscriber#onGap} would be told. The flow goes on.
     *
     * @param gap what is known of it
     */
    record Missed(Gap gap) implements FlowEvent {
        @Override
        public Marker marker() {
            return gap.after();
        }
    }

    /**
     * What was stored at the start has been emitted, as {@link Subscriber#onCaughtUp} would be told. It comes once.
     *
     * @param marker where to resume
     */
    record CaughtUp(Marker marker) implements FlowEvent {}
}
