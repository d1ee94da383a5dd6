package dev.topiccache.examples.server;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.topiccache.Continuity;
import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.ScheduledMessage;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * One thing that a client is told.
 *
 * @param json what it says; null for a bare position
 * @param position where a client that has read it resumes; null if that does not change
 */
record Event(@Nullable ObjectNode json, @Nullable Marker position) {
    static final JsonNodeFactory JSON = JsonNodeFactory.instance;

    // The names of message headers in the store, which are also those of the JSON fields.
    static final String TITLE = "title";
    static final String PRIORITY = "priority";
    static final String TAGS = "tags";
    static final String SEQUENCE_ID = "sequence_id";
    static final String CLICK = "click";
    static final String ICON = "icon";
    static final String CONTENT_TYPE = "content_type";

    private static final Set<String> TEXTS = Set.of(TITLE, SEQUENCE_ID, CLICK, ICON, CONTENT_TYPE);
    private static final Pattern PRIORITIES = Pattern.compile("[1-5]");

    static Event of(Message message) {
        ObjectNode json = message(
                        message.id(), message.publishedAt(), message.topic(), message.headers(), message.text())
                .put("expires", message.expiresAt().getEpochSecond())
                .put("marker", message.marker().toString());
        return new Event(json, message.marker());
    }

    /** A waiting message has no marker and no expiry yet, and its time is the due time. */
    static Event of(ScheduledMessage message) {
        return new Event(
                message(message.id(), message.dueAt(), message.topic(), message.headers(), message.text()), null);
    }

    /** A message that was just committed at a marker, and could not be read back for its expiry. */
    static Event of(Draft draft, String text, Marker marker) {
        ObjectNode json = message(draft.id(), marker.time(), draft.topic(), draft.headers(), text);
        return new Event(json.put("marker", marker.toString()), marker);
    }

    static Event open(String topics) {
        return new Event(notice("open", topics), null);
    }

    static Event keepalive(String topics) {
        return new Event(notice("keepalive", topics), null);
    }

    static Event gap(String topics, Continuity continuity) {
        return new Event(
                notice("gap", topics).put("continuity", continuity.name().toLowerCase(Locale.ROOT)), null);
    }

    static Event cancelled(String topic, String sequenceId) {
        return new Event(notice("message_delete", topic).put(SEQUENCE_ID, sequenceId), null);
    }

    /** Gives a client that has had no message a place to resume from. */
    static Event at(Marker position) {
        return new Event(null, position);
    }

    private static ObjectNode notice(String event, String topics) {
        return envelope(UUID.randomUUID().toString(), Instant.now(), event, topics);
    }

    private static ObjectNode message(String id, Instant time, String topic, Map<String, String> headers, String text) {
        ObjectNode json = envelope(id, time, "message", topic);
        // Other programs may publish to the same store, so a header can hold anything.
        headers.forEach((name, value) -> {
            if (TEXTS.contains(name)) {
                json.put(name, value);
            } else if (name.equals(PRIORITY) && PRIORITIES.matcher(value).matches()) {
                json.put(name, Integer.parseInt(value));
            } else if (name.equals(TAGS)) {
                ArrayNode tags = json.putArray(name);
                for (String tag : value.split(",")) {
                    tags.add(tag);
                }
            }
        });
        return text.isEmpty() ? json : json.put("message", text);
    }

    private static ObjectNode envelope(String id, Instant time, String event, String topic) {
        return JSON.objectNode()
                .put("id", id)
                .put("time", time.getEpochSecond())
                .put("event", event)
                .put("topic", topic);
    }
}
