package dev.topiccache.internal.live;

import dev.topiccache.Topics;
import dev.topiccache.internal.read.LogEntry;
import dev.topiccache.internal.text.TopicPatterns;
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

/** Finds the subscriptions that want a message, at a cost that follows their number and not the number that exist. */
final class Router {
    /** A subscription as the router sees it. */
    interface Recipient {
        Topics topics();

        UnreadRanges ranges();

        /** Makes it look at its ranges and the buffer. It does not block. */
        void wake();
    }

    /** The buffer that a target's ranges refer to, and the head up to which they were set to everything. */
    record Attachment(TailBuffer buffer, long head) {}

    private final ReentrantLock lock = new ReentrantLock();
    private final Map<String, Set<Recipient>> byName = new HashMap<>();
    private final TopicPatterns<Recipient> byPattern = new TopicPatterns<>();
    private final Set<Recipient> targets = new HashSet<>();
    private volatile @Nullable TailBuffer buffer;
    private long routedHead;

    @Nullable
    TailBuffer buffer() {
        return buffer;
    }

    /**
     * Starts or restarts routing to a target: it reads up to the present head, and is told of what comes later. Returns
     * null if there is no buffer. If it throws, the target must be detached.
     */
    @Nullable
    Attachment attach(Recipient target) {
        lock.lock();
        try {
            TailBuffer present = buffer;
            if (present == null) {
                return null;
            }
            if (targets.add(target)) {
                for (String name : target.topics().names()) {
                    byName.computeIfAbsent(name, unused -> new LinkedHashSet<>(2))
                            .add(target);
                }
                target.topics().patterns().forEach(pattern -> byPattern.add(pattern, target));
            }
            target.ranges().reset(routedHead);
            return new Attachment(present, routedHead);
        } finally {
            lock.unlock();
        }
    }

    /** Stops routing to a target. If it throws, it can be called again. */
    void detach(Recipient target) {
        lock.lock();
        try {
            if (targets.contains(target)) {
                for (String name : target.topics().names()) {
                    byName.computeIfPresent(
                            name, (unused, named) -> named.remove(target) && named.isEmpty() ? null : named);
                }
                target.topics().patterns().forEach(pattern -> byPattern.remove(pattern, target));
                targets.remove(target);
            }
        } finally {
            lock.unlock();
        }
    }

    /** Replaces the buffer. Each target notices, and attaches again from its own place. */
    void replace(@Nullable TailBuffer replacement) {
        lock.lock();
        try {
            TailBuffer old = buffer;
            buffer = replacement;
            if (old != null) {
                old.empty();
            }
            routedHead = replacement == null ? 0 : replacement.view().head();
            targets.forEach(Recipient::wake);
        } finally {
            lock.unlock();
        }
    }

    /** Tells targets of new entries, and of topics that lost messages in the same stretch before they were read. */
    void route(List<LogEntry> entries, List<String> goneTopics, long head) {
        List<Recipient> woken = new ArrayList<>();
        lock.lock();
        try {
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
        Predicate<Recipient> tell = target -> {
            if (target.ranges().add(after, through)) {
                woken.add(target);
            }
            return false;
        };
        for (Recipient target : byName.getOrDefault(topic, Set.of())) {
            boolean unused = tell.test(target);
        }
        byPattern.anyMatch(topic, tell);
    }
}
