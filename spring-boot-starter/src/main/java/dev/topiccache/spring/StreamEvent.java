package dev.topiccache.spring;

import dev.topiccache.FlowEvent;
import dev.topiccache.Message;
import dev.topiccache.Since;
import dev.topiccache.spi.StoreException;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/**
 * One server-sent event, as both web stacks send it.
 *
 * @param id the marker, which a browser sends back as {@code Last-Event-ID}
 * @param name null for a message, which a browser then gives to {@code onmessage}
 */
record StreamEvent(String id, @Nullable String name, String data) {
    /** The comment that is all of a stream which could not start in an outage. */
    static final String TRY_AGAIN = "the store is unavailable; try again";

    /**
     * Tells whether a stream's failure may pass. Such a stream must end in good order: a browser then connects again,
     * whereas an error status closes its {@code EventSource} for good.
     */
    static boolean isOutage(Throwable failure) {
        return failure instanceof StoreException store && store.retryable();
    }

    /** Returns null for a message that the application leaves out. */
    static @Nullable StreamEvent of(FlowEvent event, Function<Message, @Nullable String> data) {
        String id = event.marker().toString();
        if (event instanceof FlowEvent.Received received) {
            Message message = received.message();
            String text = data.apply(message);
            return text == null ? null : new StreamEvent(id, message.isTombstone() ? "tombstone" : null, text);
        }
        return event instanceof FlowEvent.Missed missed
                ? new StreamEvent(id, "gap", missed.gap().continuity().name())
                : new StreamEvent(id, "live", "caught up");
    }

    static String payloadOf(Message message) {
        return message.isTombstone() ? message.topic() : message.text();
    }

    static Function<Message, @Nullable String> written(
            Function<Message, ? extends @Nullable Object> view, PayloadCodec codec) {
        return message -> {
            Object value = view.apply(message);
            try {
                return value == null ? null : new String(codec.write(value), StandardCharsets.UTF_8);
            } catch (IOException e) {
                throw new IllegalArgumentException("a view of a message cannot be written", e);
            }
        };
    }

    static Since start(@Nullable String lastEventId, Since first) {
        try {
            return Since.parse(lastEventId, first);
        } catch (IllegalArgumentException e) {
            throw new ResponseStatusException(HttpStatus.BAD_REQUEST, "Last-Event-ID: " + e.getMessage(), e);
        }
    }

    /** A line break in a payload must not begin another field. */
    List<String> lines() {
        return List.of(data.split("\r\n|\r|\n", -1));
    }

    /** Returns the event as it goes over the wire. */
    String text() {
        return "id: " + id + (name == null ? "" : "\nevent: " + name) + "\ndata: " + String.join("\ndata: ", lines())
                + "\n\n";
    }

    @Override
    public String toString() {
        return "StreamEvent[" + id + "]";
    }
}
