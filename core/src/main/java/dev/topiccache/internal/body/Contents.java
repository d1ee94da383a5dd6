package dev.topiccache.internal.body;

import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.internal.text.Checks;
import java.time.Instant;
import java.util.Map;

/** A message's headers and payload, as the host sees them. */
public record Contents(Map<String, String> headers, byte[] payload, boolean tombstone) {
    public static Contents of(Draft draft) {
        return new Contents(draft.headers(), draft.payload(), draft.isTombstone());
    }

    public static Contents of(Message message) {
        return new Contents(message.headers(), message.payload(), message.isTombstone());
    }

    public Message toMessage(String id, Marker marker, String topic, Instant expiresAt) {
        return tombstone
                ? Message.tombstone(id, marker, topic, headers, expiresAt)
                : new Message(id, marker, topic, headers, payload, expiresAt);
    }

    /** Returns the bytes that count against limits. */
    public int size() {
        int size = payload.length;
        for (Map.Entry<String, String> header : headers.entrySet()) {
            size += Checks.utf8Length(header.getKey(), "header") + Checks.utf8Length(header.getValue(), "header");
        }
        return size;
    }

    @Override
    public String toString() {
        return "Contents[" + payload.length + " bytes]";
    }
}
