package dev.topiccache;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.internal.text.Checks;
import dev.topiccache.internal.text.Headers;
import dev.topiccache.internal.text.MessageIds;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/**
 * One message to be. Immutable and thread-safe.
 *
 * <p>A draft carries the id that its message will have. Each {@code with…} method returns a draft with a new id, so a
 * template is safe to reuse. To retry a publish, publish the same object: a store keeps one copy per id.
 */
public final class Draft {
    private static final int MAX_PAYLOAD_BYTES = 64 << 20;
    private static final long ANY_SEQUENCE = -1;

    private final String id = MessageIds.next();
    private final String topic;
    private final byte[] payload;
    private final Headers headers;
    private final @Nullable Duration ttl;
    private final @Nullable String idempotencyKey;
    private final @Nullable String scheduleKey;
    private final boolean tombstone;
    private final long expectedSequence;

    private Draft(
            String topic,
            byte[] payload,
            Headers headers,
            @Nullable Duration ttl,
            @Nullable String idempotencyKey,
            @Nullable String scheduleKey,
            boolean tombstone,
            long expectedSequence) {
        this.topic = topic;
        this.payload = payload;
        this.headers = headers;
        this.ttl = ttl;
        this.idempotencyKey = idempotencyKey;
        this.scheduleKey = scheduleKey;
        this.tombstone = tombstone;
        this.expectedSequence = expectedSequence;
    }

    /**
     * Drafts a text message, stored as UTF-8.
     *
     * @param topic 1 to 255 UTF-8 bytes, with no control character and no level that is {@code *} or {@code >}
     * @param text the payload; may be empty
     * @return the draft
     * @throws IllegalArgumentException if the topic is bad, or the text holds a lone surrogate or exceeds 64 MiB
     */
    public static Draft of(String topic, String text) {
        Checks.topic(topic);
        checkPayloadSize(Checks.present(text, "payload").length());
        checkPayloadSize(Checks.utf8Length(text, "payload"));
        return new Draft(topic, text.getBytes(UTF_8), Headers.NONE, null, null, null, false, ANY_SEQUENCE);
    }

    /**
     * Drafts a binary message.
     *
     * @param topic 1 to 255 UTF-8 bytes, with no control character and no level that is {@code *} or {@code >}
     * @param payload the bytes, which are copied; may be empty
     * @return the draft
     * @throws IllegalArgumentException if the topic is bad or the payload exceeds 64 MiB. A cache has a limit of its
     *     own, 1 MiB by default
     */
    public static Draft of(String topic, byte[] payload) {
        Checks.topic(topic);
        checkPayloadSize(Checks.present(payload, "payload").length);
        return new Draft(topic, payload.clone(), Headers.NONE, null, null, null, false, ANY_SEQUENCE);
    }

    /**
     * Drafts a message that says that a compacted topic has no value any more. It has no payload, and may have headers.
     * It lives for the store's default age, or for its rule's age if that is shorter.
     *
     * @param topic as for {@link #of(String, String)}. A cache refuses the draft unless a rule compacts this topic
     * @return the draft
     * @throws IllegalArgumentException if the topic is bad
     */
    public static Draft tombstone(String topic) {
        Checks.topic(topic);
        return new Draft(topic, new byte[0], Headers.NONE, null, null, null, true, ANY_SEQUENCE);
    }

    private static void checkPayloadSize(int bytes) {
        if (bytes > MAX_PAYLOAD_BYTES) {
            throw new IllegalArgumentException("payload is too large: no cache takes more than 64 MiB");
        }
    }

    /**
     * Adds a header, or replaces the one of that name. Headers keep their order.
     *
     * @param name 1 to 255 UTF-8 bytes with no control character; case-sensitive
     * @param value any text without a lone surrogate
     * @return a draft with a new id
     * @throws IllegalArgumentException if either is bad, or all names and values exceed 64 KiB of UTF-8
     */
    public Draft withHeader(String name, String value) {
        return new Draft(
                topic,
                payload,
                headers.with(name, value),
                ttl,
                idempotencyKey,
                scheduleKey,
                tombstone,
                expectedSequence);
    }

    /**
     * Adds headers in the map's order, each as {@link #withHeader} does. Those of other names stay.
     *
     * @param added names and values
     * @return a draft with a new id
     * @throws IllegalArgumentException if one is bad, or all names and values exceed 64 KiB of UTF-8
     */
    public Draft withHeaders(Map<String, String> added) {
        Headers all = headers;
        for (Map.Entry<String, String> header : Checks.present(added, "headers").entrySet()) {
            all = all.with(header.getKey(), header.getValue());
        }
        return new Draft(topic, payload, all, ttl, idempotencyKey, scheduleKey, tombstone, expectedSequence);
    }

    /**
     * Sets how long the message lives once it has entered the log. It takes the place of the store's default age, but
     * cannot exceed the age that a {@link RetentionRule} gives its topic.
     *
     * @param ttl 1 ms to 100 years
     * @return a draft with a new id
     * @throws IllegalArgumentException if it is out of range, or this is a tombstone
     */
    public Draft withTtl(Duration ttl) {
        if (tombstone) {
            throw new IllegalArgumentException("a tombstone takes no TTL: it lives for the store's default age");
        }
        return new Draft(
                topic,
                payload,
                headers,
                Checks.positive(ttl, "TTL"),
                idempotencyKey,
                scheduleKey,
                tombstone,
                expectedSequence);
    }

    /**
     * Sets a key under which the topic takes only one message within the idempotency window, 24 hours by default. A
     * later publish stores nothing and gets the first one's receipt, on any node and after a restart.
     *
     * @param key 1 to 255 UTF-8 bytes with no control character
     * @return a draft with a new id
     * @throws IllegalArgumentException if the key is bad
     */
    public Draft withIdempotencyKey(String key) {
        return new Draft(
                topic,
                payload,
                headers,
                ttl,
                Checks.name(key, "idempotency key"),
                scheduleKey,
                tombstone,
                expectedSequence);
    }

    /**
     * Sets a schedule key. Published or scheduled, this draft replaces the waiting message with that topic and key.
     *
     * @param key 1 to 255 UTF-8 bytes with no control character
     * @return a draft with a new id
     * @throws IllegalArgumentException if the key is bad
     */
    public Draft withScheduleKey(String key) {
        return new Draft(
                topic,
                payload,
                headers,
                ttl,
                idempotencyKey,
                Checks.name(key, "schedule key"),
                tombstone,
                expectedSequence);
    }

    /**
     * Makes the publish a compare-and-set. If the topic is not as expected, nothing of that publish is stored, and it
     * fails with a {@link PublishException#conflict() conflict}. A repeat of a stored draft or idempotency key gets the
     * original's receipt whatever it expects. Schedules and the outbox refuse such a draft.
     *
     * @param sequence the sequence of the topic's newest message, or 0 if {@link TopicCache#latest} must be empty
     * @return a draft with a new id
     * @throws IllegalArgumentException if it is negative
     */
    public Draft withExpectedSequence(long sequence) {
        if (sequence < 0) {
            throw new IllegalArgumentException(
                    "expected sequence must not be negative, but is " + sequence + "; 0 expects no value");
        }
        return new Draft(topic, payload, headers, ttl, idempotencyKey, scheduleKey, tombstone, sequence);
    }

    /** {@return the message's id: 26 characters, ordered by time and not guessable} */
    public String id() {
        return id;
    }

    /** {@return the topic} */
    public String topic() {
        return topic;
    }

    /** {@return a copy of the payload} */
    public byte[] payload() {
        return payload.clone();
    }

    /** {@return the payload's length in bytes} */
    public int payloadSize() {
        return payload.length;
    }

    /** {@return the bytes that count against limits: the payload, and header names and values in UTF-8} */
    public int size() {
        return payload.length + headers.bytes();
    }

    /** {@return the headers, unmodifiable and in order} */
    public Map<String, String> headers() {
        return headers.asMap();
    }

    /** {@return the TTL, if one was set} */
    public Optional<Duration> ttl() {
        return Optional.ofNullable(ttl);
    }

    /** {@return the idempotency key, if one was set} */
    public Optional<String> idempotencyKey() {
        return Optional.ofNullable(idempotencyKey);
    }

    /** {@return the schedule key, if one was set} */
    public Optional<String> scheduleKey() {
        return Optional.ofNullable(scheduleKey);
    }

    /** {@return the expected sequence, if one was set} */
    public OptionalLong expectedSequence() {
        return expectedSequence == ANY_SEQUENCE ? OptionalLong.empty() : OptionalLong.of(expectedSequence);
    }

    /** {@return whether this is a {@link #tombstone}} */
    public boolean isTombstone() {
        return tombstone;
    }

    @Override
    public String toString() {
        return "Draft[id=" + id + ", topic=" + topic + ", " + (tombstone ? "tombstone]" : size() + " bytes]");
    }
}
