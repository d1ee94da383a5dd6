package dev.topiccache.internal.mirror;

import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.MirrorOptions;
import dev.topiccache.internal.body.Contents;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.internal.text.Checks;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.Micros;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;

/**
 * A message on its way through a mirror.
 *
 * @param route its marker in each store that it has been in, oldest first and separated by spaces. A store knows its own
 *     markers long after it has removed their messages, and so can turn away a copy that comes back
 */
record MirrorCopy(Message message, String route) {
    // Longer than any expiry, so that the copy's own is what counts.
    private static final long NO_LIFETIME = 2 * Micros.of(Checks.MAX_DURATION);

    /** Returns the copies that are news to the destination, or nothing if a message has left the source since it was read. */
    static Optional<List<MirrorCopy>> of(List<Message> messages, StoredLog source, StoredLog destination) {
        if (messages.isEmpty()) {
            return Optional.of(List.of());
        }
        Map<Long, String> routes = source.primary()
                .routesAt(messages.stream().mapToLong(Message::sequence).toArray());
        if (routes.size() < messages.size()) {
            return Optional.empty();
        }
        List<MirrorCopy> copies = messages.stream()
                .map(message -> new MirrorCopy(
                        message,
                        (Objects.requireNonNull(routes.get(message.sequence())) + " " + message.marker()).strip()))
                .toList();
        if (routes.values().stream().allMatch(String::isEmpty)) {
            return Optional.of(copies);
        }
        LogView arrival = destination.view();
        return Optional.of(
                copies.stream().filter(copy -> !copy.hasBeenIn(arrival)).toList());
    }

    private boolean hasBeenIn(LogView log) {
        return markers(route).stream().anyMatch(log::contains);
    }

    /** Tells whether it came to the source through a mirror too. */
    boolean isRelayed() {
        return route.contains(" ");
    }

    static List<Marker> markers(String route) {
        return route.isEmpty()
                ? List.of()
                : Arrays.stream(route.split(" ")).map(Marker::parse).toList();
    }

    Appender.NewMessage toAppend(MirrorOptions options, Policy policy) {
        String topic = options.prefix() + message.topic();
        Contents contents = Contents.of(message);
        return new Appender.NewMessage(
                message.id(),
                topic,
                policy.encode(message.id(), topic, contents),
                contents.size(),
                options.ownRetention() ? ownLifetime(topic, policy) : NO_LIFETIME,
                options.ownRetention() ? Long.MAX_VALUE : Micros.of(message.expiresAt()),
                null,
                null,
                0,
                0);
    }

    /**
     * In a compacted topic a tombstone gets the default age, as if it were published here. Elsewhere it must last as
     * long as the values before it, or the last of them would show again.
     */
    private long ownLifetime(String topic, Policy policy) {
        boolean replacesAll = message.isTombstone() && policy.isCompacted(topic);
        return policy.lifetime(topic, replacesAll ? Micros.of(policy.retention().defaultAge()) : 0);
    }
}
