package dev.topiccache;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Instant;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** A message in the log. Immutable and thread-safe. Messages are equal when their ids and markers are. */
public final class Message {
    private final String id;
    private final Marker marker;
    private final String topic;
    private final Map<String, String> headers;
    private final byte[] payload;
    private final Instant expiresAt;
    private final boolean tombstone;

    /**
     * Makes a message, for a host's tests. The headers and the payload are copied.
     *
     * @param id the id
     * @param marker the place in the log, whose time is the time of publishing
     * @param topic the topic
     * @param headers the headers
     * @param payload the payload
     * @param expiresAt when it expires
     */
    public Message(
            String id, Marker marker, String topic, Map<String, String> headers, byte[] payload, Instant expiresAt) {
        this(id, marker, topic, headers, payload, expiresAt, false);
    }

    private Message(
            String id,
            Marker marker,
            String topic,
            Map<String, String> headers,
            byte[] payload,
            Instant expiresAt,
            boolean tombstone) {
        this.id = id;
        this.marker = marker;
        this.topic = topic;
        this.headers = headers.isEmpty() ? Map.of() : Collections.unmodifiableMap(new LinkedHashMap<>(headers));
        this.payload = payload.clone();
        this.expiresAt = expiresAt;
        this.tombstone = tombstone;
    }

    /**
     * Makes a tombstone, for a host's tests. The headers are copied.
     *
     * @param id the id
     * @param marker the place in the log, whose time is the time of publishing
     * @param topic the topic
     * @param headers the headers
     * @param expiresAt when it expires
     * @return the message
     */
    public static Message tombstone(
            String id, Marker marker, String topic, Map<String, String> headers, Instant expiresAt) {
        return new Message(id, marker, topic, headers, new byte[0], expiresAt, true);
    }

    /** {@return the id that its draft had} */
    public String id() {
        return id;
    }

    /** {@return its number in the log, which rises in commit order across all topics and nodes} */
    public long sequence() {
        return marker.sequence();
    }

    /** {@return the marker that resumes right after this message} */
    public Marker marker() {
        return marker;
    }

    /** {@return the topic} */
    public String topic() {
        return topic;
    }

    /** {@return the headers, unmodifiable and in order} */
    public Map<String, String> headers() {
        return headers;
    }

    /** {@return a copy of the payload} */
    public byte[] payload() {
        return payload.clone();
    }

    /** {@return the payload read as UTF-8, with U+FFFD for bytes that are not} */
    public String text() {
        return new String(payload, UTF_8);
    }

    /**
     * {@return when it entered the log, by the store's clock} It falls as the sequence rises only where that clock was set
     * back by more than an hour.
     */
    public Instant publishedAt() {
        return marker.time();
    }

    /** {@return the first moment at which it is no longer returned} */
    public Instant expiresAt() {
        return expiresAt;
    }

    /** {@return whether it says that its topic has no value any more} Its payload is then empty. */
    public boolean isTombstone() {
        return tombstone;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Message that && id.equals(that.id) && marker.equals(that.marker);
    }

    @Override
    public int hashCode() {
        return id.hashCode();
    }

    @Override
    public String toString() {
        return "Message[id=" + id + ", sequence=" + sequence() + ", topic=" + topic + ", "
                + (tombstone ? "tombstone]" : payload.length + " bytes]");
    }
}
