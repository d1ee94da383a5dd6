package dev.topiccache.spring;

import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Message;
import dev.topiccache.TopicCache;
import dev.topiccache.spring.ListenerMethod.UnreadablePayloadException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Connects one {@link TopicListener} method to its consumer or subscription. It can be started again after a stop. */
final class Listener {
    private static final Logger log = LoggerFactory.getLogger(Listener.class);

    private final String name;
    private final ListenerDefinition definition;
    private final ListenerMethod method;
    private final @Nullable ListenerTransaction transaction;
    private final Observations observations;
    private volatile @Nullable LiveListener live;

    Listener(
            String name,
            ListenerDefinition definition,
            ListenerMethod method,
            @Nullable ListenerTransaction transaction,
            Observations observations) {
        this.name = name;
        this.definition = definition;
        this.method = method;
        this.transaction = transaction;
        this.observations = observations;
    }

    String name() {
        return name;
    }

    /** Returns what stops it, and waits for its running calls. */
    Runnable start(TopicCache cache, Duration grace) {
        String consumer = definition.consumer();
        if (consumer == null) {
            return subscribe(cache, grace);
        }
        DurableConsumer handle = cache.consumers().ensure(consumer, definition.topics(), definition.options());
        handle.handle(definition.concurrency(), delivery -> handle(consumer, delivery));
        return handle::close;
    }

    private void handle(String consumer, Delivery delivery) throws Exception {
        Message message = delivery.message();
        try {
            observations.receiving(consumer, message, () -> {
                Object payload = method.readPayload(message);
                if (transaction == null) {
                    method.call(payload, message, delivery);
                } else {
                    transaction.runAndAcknowledge(delivery, seen -> method.call(payload, message, seen));
                }
            });
        } catch (UnreadablePayloadException e) {
            log.warn("Message {} becomes a dead letter of {}, as {}", message.id(), consumer, e.reason());
            delivery.deadLetter(e.reason());
        }
    }

    private Runnable subscribe(TopicCache cache, Duration grace) {
        LiveListener started = new LiveListener(name, cache, definition.topics(), definition.since(), this::receive);
        started.start();
        live = started;
        return () -> started.stop(grace);
    }

    /** A consumer's worker is not covered, as the cache's own health has it. */
    boolean isFailing() {
        LiveListener started = live;
        return started != null && started.isFailing();
    }

    /** Whatever the method does, it must not end the subscription, which would resume with the same message. */
    private void receive(Message message) {
        try {
            observations.receiving(name, message, () -> method.call(method.readPayload(message), message, null));
        } catch (UnreadablePayloadException e) {
            log.warn("{} skips message {}, as {}", name, message.id(), e.reason());
        } catch (Throwable failure) {
            // The exception's text could hold the payload.
            Throwable frames = new Throwable(failure.getClass().getName());
            frames.setStackTrace(failure.getStackTrace());
            log.warn("{} failed on message {}, and goes on with the next", name, message.id(), frames);
        }
        boolean unused = Thread.interrupted();
    }
}
