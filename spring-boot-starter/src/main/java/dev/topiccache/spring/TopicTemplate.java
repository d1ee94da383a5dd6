package dev.topiccache.spring;

import dev.topiccache.CancelResult;
import dev.topiccache.Draft;
import dev.topiccache.TopicCache;
import dev.topiccache.sql.Outbox;
import io.micrometer.observation.ObservationRegistry;
import java.io.IOException;
import java.sql.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Consumer;
import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;

/**
 * Publishes objects as JSON. Thread-safe.
 *
 * <p>Inside a JDBC or JPA transaction, each call takes effect if and only if that commits. Outside one, it returns when
 * the store has committed. A transaction that is read-only, or is not on the application's {@code DataSource}, is an
 * {@link IllegalStateException}. Other failures are those of {@link TopicCache} and {@link Outbox}.
 */
public class TopicTemplate {
    private final TopicCache cache;
    private final PayloadCodec codec;
    private final CurrentTransaction transaction;
    private final Observations observations;

    /**
     * Makes a template, as the starter does.
     *
     * @param cache the cache
     * @param codec writes the payloads
     * @param dataSource the application's connections to the store's database, if it has any
     * @param observations where publishes are observed
     */
    public TopicTemplate(
            TopicCache cache,
            PayloadCodec codec,
            ObjectProvider<DataSource> dataSource,
            ObservationRegistry observations) {
        this.cache = cache;
        this.codec = codec;
        this.transaction = new CurrentTransaction(cache, dataSource);
        this.observations = new Observations(observations);
    }

    /**
     * Writes an object into a draft, to which headers, a TTL or keys can be added. It publishes nothing.
     *
     * @param topic the topic
     * @param value the object. A string is written as JSON too, in quotes
     * @return the draft
     * @throws IllegalArgumentException if the topic is bad, or the object is null, a draft or cannot be written
     */
    public Draft draft(String topic, Object value) {
        if (value == null || value instanceof Draft) {
            throw new IllegalArgumentException(
                    "value must not be null or a Draft; a draft is published without a topic");
        }
        byte[] payload;
        try {
            payload = codec.write(value);
        } catch (IOException | RuntimeException e) {
            throw new IllegalArgumentException(
                    "a " + value.getClass().getName() + " cannot be written as a payload", e);
        }
        return Draft.of(topic, payload);
    }

    /**
     * Publishes an object.
     *
     * @param topic the topic
     * @param value as for {@link #draft}
     */
    public void publish(String topic, Object value) {
        publish(draft(topic, value));
    }

    /**
     * Publishes a draft.
     *
     * @param draft the message. A trace's headers give it a new id, so give it an idempotency key if you retry
     */
    public void publish(Draft draft) {
        send("publish", draft, cache::publish, Outbox::publish);
    }

    /**
     * Publishes an object after a delay.
     *
     * @param topic the topic
     * @param value as for {@link #draft}
     * @param delay zero to 100 years
     */
    public void schedule(String topic, Object value, Duration delay) {
        schedule(draft(topic, value), delay);
    }

    /**
     * Publishes an object at a time.
     *
     * @param topic the topic
     * @param value as for {@link #draft}
     * @param due at most 100 years ahead
     */
    public void schedule(String topic, Object value, Instant due) {
        schedule(draft(topic, value), due);
    }

    /**
     * Publishes a draft after a delay.
     *
     * @param draft the message; with a schedule key, it can be replaced and cancelled
     * @param delay zero to 100 years
     */
    public void schedule(Draft draft, Duration delay) {
        send(
                "schedule",
                draft,
                traced -> cache.schedules().add(traced, delay),
                (outbox, connection, traced) -> outbox.schedule(connection, traced, delay));
    }

    /**
     * Publishes a draft at a time.
     *
     * @param draft the message; with a schedule key, it can be replaced and cancelled
     * @param due at most 100 years ahead
     */
    public void schedule(Draft draft, Instant due) {
        send(
                "schedule",
                draft,
                traced -> cache.schedules().add(traced, due),
                (outbox, connection, traced) -> outbox.schedule(connection, traced, due));
    }

    /**
     * Cancels a scheduled message.
     *
     * @param topic its topic
     * @param key its schedule key
     * @return what happened; in a transaction, as {@link Outbox#cancel} says
     */
    public CancelResult cancel(String topic, String key) {
        return transaction.exists()
                ? transaction.join((outbox, connection) -> outbox.cancel(connection, topic, key))
                : cache.schedules().cancel(topic, key);
    }

    private interface OutboxWrite {
        void write(Outbox outbox, Connection connection, Draft draft);
    }

    private void send(String operation, Draft draft, Consumer<Draft> directly, OutboxWrite inTransaction) {
        if (draft == null) {
            throw new IllegalArgumentException("draft must not be null");
        }
        observations.sending(operation, draft, traced -> {
            if (transaction.exists()) {
                transaction.join((outbox, connection) -> {
                    inTransaction.write(outbox, connection, traced);
                    return traced;
                });
            } else {
                directly.accept(traced);
            }
        });
    }
}
