package dev.topiccache.internal.live;

import dev.topiccache.Topics;
import dev.topiccache.internal.read.LogEntry;
import dev.topiccache.internal.text.TopicPatterns;
import dev.topiccache.spi.StandIns;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Tells each subscription where the log has new messages for it. Subscriptions are indexed by topic name and pattern,
 * so routing a message costs only as much as it has recipients.
 *
 * <p>One lock covers attaching and routing. So each message is either at or below the head that a subscription gets
 * when it attaches, or is routed to it afterwards.
 */
final class Router {
    /** A subscription as the router sees it. */
    interface Recipient {
        Topics topics();

        UnreadRanges ranges();

        /** Makes it look at its ranges and the buffer. It does not block. */
        void wake();
    }

    /** What a recipient attached to: the buffer, and its head then. Up to there the recipient must read everything. */
    record Attachment(TailBuffer buffer, long head) {}

    private final ReentrantLock lock = new ReentrantLock();
    private final Map<String, Set<Recipient>> byName = new HashMap<>();
    private final TopicPatterns<Recipient> byPattern = new TopicPatterns<>();
    private final Set<Recipient> recipients = new HashSet<>();
    private volatile @Nullable TailBuffer buffer;
    private volatile long routedHead;

    @Nullable
    TailBuffer buffer() {
        return buffer;
    }

    /** Returns the sequence up to which every recipient's ranges are complete. */
    long routedHead() {
        return routedHead;
    }

    /**
     * Starts or restarts routing to a recipient. Its ranges become the whole log up to the present head, and later
     * messages are added to them. Returns null if there is no buffer. If it throws, the recipient must be detached.
     */
    @Nullable
    Attachment attach(Recipient recipient) {
        lock.lock();
        try {
            TailBuffer present = buffer;
            if (present == null) {
                return null;
            }
            if (recipients.add(recipient)) {
                for (String name : recipient.topics().names()) {
                    byName.computeIfAbsent(name, unused -> new LinkedHashSet<>(2))
                            .add(recipient);
                }
                recipient.topics().patterns().forEach(pattern -> byPattern.add(pattern, recipient));
            }
            recipient.ranges().reset(routedHead);
            return new Attachment(present, routedHead);
        } finally {
            lock.unlock();
        }
    }

    /** Stops routing to a recipient. If it throws, it can be called again. */
    void detach(Recipient recipient) {
        lock.lock();
        try {
            if (recipients.contains(recipient)) {
                for (String name : recipient.topics().names()) {
                    byName.computeIfPresent(
                            name, (unused, named) -> named.remove(recipient) && named.isEmpty() ? null : named);
                }
                recipient.topics().patterns().forEach(pattern -> byPattern.remove(pattern, recipient));
                recipients.remove(recipient);
            }
        } finally {
            lock.unlock();
        }
    }

    /** Replaces the buffer and wakes every recipient. Each then attaches again, and goes on from its own position. */
    void replace(@Nullable TailBuffer replacement) {
        lock.lock();
        try {
            TailBuffer old = buffer;
            buffer = replacement;
            if (old != null) {
                old.empty();
            }
            routedHead = replacement == null ? 0 : replacement.view().head();
            recipients.forEach(Recipient::wake);
        } finally {
            lock.unlock();
        }
    }

    /**
     * Routes new entries, up to a head.
     *
     * @param goneTopics topics whose new messages were removed before the tail could read them. Their recipients get
     *     the whole new range, so that they find the gap
     */
    void route(List<LogEntry> entries, List<String> goneTopics, long head) {
        List<Recipient> woken = new ArrayList<>();
        lock.lock();
        try {
            if (goneTopics.stream().anyMatch(StandIns::isStandIn)) {
                // An erased topic's name is not known, so every recipient must look.
                recipients.stream()
                        .filter(any -> any.ranges().add(routedHead, head))
                        .forEach(woken::add);
            }
            for (String topic : goneTopics) {
                offer(topic, routedHead, head, woken);
            }
            for (LogEntry entry : entries) {
                offer(entry.topic(), entry.sequence() - 1, entry.sequence(), woken);
            }
            routedHead = head;
        } finally {
            lock.unlock();
        }
        woken.forEach(Recipient::wake);
    }

    private void offer(String topic, long after, long through, List<Recipient> woken) {
        Predicate<Recipient> tell = recipient -> {
            if (recipient.ranges().add(after, through)) {
                woken.add(recipient);
            }
            return false;
        };
        for (Recipient recipient : byName.getOrDefault(topic, Set.of())) {
            boolean unused = tell.test(recipient);
        }
        byPattern.anyMatch(topic, tell);
    }
}
