package dev.topiccache.tenants;

import dev.topiccache.Admin;
import dev.topiccache.Continuity;
import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.PublishException;
import dev.topiccache.Replay;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This node's copy of the directory, and the way to change it. A change is worked out from a view, and commits only if
 * the records that it writes are still as that view has them. Thread-safe.
 */
final class Directory {
    private static final Logger log = LoggerFactory.getLogger(Tenants.class);
    private static final Duration READ_TIMEOUT = Duration.ofSeconds(2);
    private static final Duration CHANGE_TIMEOUT = Duration.ofSeconds(30);
    private static final Duration BEAT_TTL = Duration.ofMinutes(1);
    private static final RetentionRule RULE =
            RetentionRule.matching(DirectoryFormat.RECORDS).compacted();

    private final TopicCache cache;
    private final ReentrantLock reading = new ReentrantLock(true);
    // Changes of one node would only make each other start again.
    private final ReentrantLock changing = new ReentrantLock(true);
    private volatile DirectoryView view = new DirectoryView();
    private volatile Consumer<DirectoryView> onChange = changed -> {};
    private volatile Consumer<String> onBeat = node -> {};
    private volatile long readAt = System.nanoTime();
    private volatile boolean failing;
    // Guarded by the lock for reading.
    private @Nullable Marker marker;

    private Directory(TopicCache cache) {
        this.cache = cache;
    }

    /** Opens the directory and reads it, or closes the store and fails. */
    static Directory open(MessageStore store) {
        TopicCache cache = TopicCache.builder(store)
                .manualDueWork()
                .operationTimeout(READ_TIMEOUT)
                .publishTimeout(Duration.ofSeconds(10))
                .open();
        try {
            if (!store.readOnly()) {
                cache.admin().updateRetention(present -> withRule(present, cache.admin()));
            }
            Directory directory = new Directory(cache);
            directory.read();
            return directory;
        } catch (RuntimeException | Error e) {
            cache.close();
            throw e;
        }
    }

    private static Retention withRule(Retention present, Admin admin) {
        boolean hasOtherTopics = present.rules().isEmpty()
                && admin.topics("", 1, null).total()
                        > admin.topics("tenants.", 1, null).total();
        if (hasOtherTopics || present.maxBytes().isPresent() || !List.of(RULE).containsAll(present.rules())) {
            throw new TopicCacheException("the directory's store has topics or a retention of its own, which could"
                    + " come to remove tenants. Give the directory a store that holds nothing else");
        }
        return present.withRuleReplaced(RULE);
    }

    /** Sets who learns of new views and of nodes' beats, in order and without blocking. */
    void listen(Consumer<DirectoryView> changes, Consumer<String> beats) {
        onChange = changes;
        onBeat = beats;
    }

    /** Returns the view that was read last, without I/O. */
    DirectoryView known() {
        return view;
    }

    /** Returns the {@link System#nanoTime} at which the read began that made the known view. */
    long readAt() {
        return readAt;
    }

    /** Returns a present view, or the known one if the directory does not answer. */
    DirectoryView readIfUp() {
        boolean unused = refresh();
        return view;
    }

    /** Brings the known view up to date, and returns false if the directory does not answer. */
    boolean refresh() {
        if (failing) {
            return false;
        }
        try {
            read();
            return true;
        } catch (TopicCacheException e) {
            return false;
        }
    }

    /** Returns a view that has every change from before this call. */
    DirectoryView read() {
        long askedAt = System.nanoTime();
        lock(reading, READ_TIMEOUT.multipliedBy(2));
        try {
            if (marker == null || readAt - askedAt <= 0) {
                catchUp();
                failing = false;
            }
            return view;
        } catch (TopicCacheException e) {
            failing = true;
            throw new TopicCacheException("the directory of tenants cannot be read: " + e.getMessage(), e);
        } finally {
            reading.unlock();
        }
    }

    private void catchUp() {
        long begunAt = System.nanoTime();
        Marker from = marker;
        Replay replay = cache.replay(Topics.matching(DirectoryFormat.ALL), from == null ? Since.all() : from);
        DirectoryView next = from == null ? new DirectoryView() : null;
        for (Message message : replay) {
            if (message.topic().startsWith(DirectoryFormat.BEAT)) {
                onBeat.accept(message.topic().substring(DirectoryFormat.BEAT.length()));
            } else {
                next = next == null ? new DirectoryView(view) : next;
                apply(message, next);
            }
        }
        if (from != null && replay.continuity() != Continuity.COMPLETE) {
            marker = null;
            catchUp();
            return;
        }
        if (next != null) {
            view = next;
            onChange.accept(next);
        }
        marker = replay.next();
        readAt = begunAt;
    }

    private static void apply(Message message, DirectoryView view) {
        try {
            DirectoryFormat.apply(message, view);
        } catch (IllegalArgumentException e) {
            log.warn(
                    "Message {} of the directory is no record that this release can read, and is passed over",
                    message.id());
        }
    }

    /**
     * Commits the records that a function makes of the present view, all or none, and returns a view that has them. The
     * function runs again if another node changed one of them first.
     */
    DirectoryView change(Function<DirectoryView, List<Draft>> change) {
        long end = System.nanoTime() + CHANGE_TIMEOUT.toNanos();
        lock(changing, CHANGE_TIMEOUT);
        try {
            while (true) {
                DirectoryView before = read();
                List<Draft> records = change.apply(before).stream()
                        .map(draft -> draft.withExpectedSequence(before.sequences.getOrDefault(draft.topic(), 0L)))
                        .toList();
                try {
                    return cache.publishAll(records).isEmpty() ? before : read();
                } catch (PublishException e) {
                    if (!e.conflict() || end - System.nanoTime() < 0) {
                        throw new TopicCacheException(
                                "the directory of tenants cannot be changed: " + e.getMessage(), e);
                    }
                }
            }
        } finally {
            changing.unlock();
        }
    }

    /** Tells the other nodes that this one is alive, without waiting. */
    void beat(String node) {
        var unused =
                cache.publishAsync(Draft.of(DirectoryFormat.BEAT + node, "").withTtl(BEAT_TTL));
    }

    /** Removes replaced records and old beats. */
    void compact() {
        cache.admin().runDueWork();
    }

    void close() {
        cache.close();
    }

    private static void lock(ReentrantLock lock, Duration timeout) {
        try {
            if (!lock.tryLock(timeout.toNanos(), TimeUnit.NANOSECONDS)) {
                throw new TopicCacheException("the directory of tenants does not answer");
            }
        } catch (InterruptedException e) {
            throw Ticker.interrupted(e);
        }
    }
}
