package dev.topiccache.cli;

import dev.topiccache.Message;
import dev.topiccache.TopicCacheException;
import java.util.function.Supplier;

/** How a message is reported, wherever it is found. */
final class MessageFields {
    private MessageFields() {}

    static Fields of(Message message) {
        return new Fields()
                .with("id", message.id())
                .with("sequence", message.sequence())
                .with("topic", message.topic())
                .with("published", message.publishedAt())
                .with("expires", message.expiresAt())
                .with("marker", message.marker())
                .with("headers", message.headers())
                .with("payload", Payload.of(message.payload(), message.isTombstone()));
    }

    /** A damaged row or a missing key must not hide the rest of a list. */
    static Fields orUnreadable(Supplier<Fields> contents) {
        try {
            return contents.get();
        } catch (TopicCacheException e) {
            return new Fields().with("payload", Payload.unreadable(e));
        }
    }
}
