package dev.topiccache.internal.read;

import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.Micros;

/**
 * A stored message that is decoded when somebody first wants it, and only once. So a damaged row fails the readers of
 * its topic and nobody else. Thread-safe.
 */
public final class LogEntry {
    private final String id;
    private final String topic;
    private final Marker marker;
    private final long publishedAt;
    private final long expiresAt;
    private final int length;
    private final BodyCodec codec;
    private volatile Object bodyOrMessage;

    public LogEntry(LogReader.Row row, LogView view, BodyCodec codec) {
        this(row, view.epochAt(row.sequence()), codec);
    }

    public LogEntry(LogReader.Row row, long epoch, BodyCodec codec) {
        this.id = row.id();
        this.topic = row.topic();
        this.marker = new Marker(epoch, row.sequence(), row.publishedAt());
        this.publishedAt = row.publishedAt();
        this.expiresAt = row.expiresAt();
        this.length = row.body().length();
        this.codec = codec;
        this.bodyOrMessage = row.body();
    }

    public String id() {
        return id;
    }

    public String topic() {
        return topic;
    }

    public Marker marker() {
        return marker;
    }

    public long sequence() {
        return marker.sequence();
    }

    public long publishedAt() {
        return publishedAt;
    }

    public long expiresAt() {
        return expiresAt;
    }

    /** Returns the stored bytes. */
    public int length() {
        return length;
    }

    /** Returns the stored body of an entry that could not be decoded. */
    public Body undecodedBody() {
        return (Body) bodyOrMessage;
    }

    public Message message() {
        Object held = bodyOrMessage;
        if (held instanceof Message message) {
            return message;
        }
        Message message =
                codec.decode(id, topic, (Body) held).toMessage(id, marker, topic, Micros.toInstant(expiresAt));
        bodyOrMessage = message;
        return message;
    }
}
