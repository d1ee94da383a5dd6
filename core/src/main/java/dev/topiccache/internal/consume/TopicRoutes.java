package dev.topiccache.internal.consume;

import dev.topiccache.Marker;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.text.TopicPatterns;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.LogReader;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Finds the consumers for which the log has new messages. They are indexed by topic name and pattern, so a message costs
 * only as much as it has consumers. This node's own commits need no read; of the others, only the summaries are read.
 */
final class TopicRoutes {
    // Beyond this many new messages for each consumer, it is cheaper to let them all look for their own.
    private static final int SUMMARIES_PER_CONSUMER = 256;
    private static final int MAX_WATERMARKS = 1000;
    private static final long NOWHERE = -1;

    private final StoredLog log;
    // All that follows is guarded by this object, which is never held during a read.
    private final Map<String, Topics> topicsOf = new HashMap<>();
    private final Map<String, Set<String>> byName = new HashMap<>();
    private final TopicPatterns<String> byPattern = new TopicPatterns<>();
    private Set<String> found = new HashSet<>();
    // The sequence up to which the log has been routed, and its epoch.
    private long routedHead = NOWHERE;
    private long epoch;

    TopicRoutes(StoredLog log) {
        this.log = log;
    }

    /** Routes later messages of these topics to a consumer, in place of its former ones. */
    synchronized void put(String consumer, Topics topics) {
        remove(consumer);
        topicsOf.put(consumer, topics);
        topics.names()
                .forEach(name ->
                        byName.computeIfAbsent(name, unused -> new HashSet<>(2)).add(consumer));
        topics.patterns().forEach(pattern -> byPattern.add(pattern, consumer));
    }

    synchronized void remove(String consumer) {
        Topics topics = topicsOf.remove(consumer);
        if (topics != null) {
            for (String name : topics.names()) {
                byName.computeIfPresent(
                        name, (unused, named) -> named.remove(consumer) && named.isEmpty() ? null : named);
            }
            topics.patterns().forEach(pattern -> byPattern.remove(pattern, consumer));
        }
    }

    /** Routes a commit of this node, and returns whether there are consumers to {@link #take}. */
    synchronized boolean routeOwn(List<Appender.NewMessage> batch, Appender.Appended appended) {
        if (topicsOf.isEmpty()) {
            return false;
        }
        for (int i = 0; i < batch.size() && found.size() < topicsOf.size(); i++) {
            route(batch.get(i).topic());
        }
        if (appended.previousHead() == routedHead && appended.epoch() == epoch) {
            routedHead += batch.size() - appended.skipped().size();
        }
        return !found.isEmpty();
    }

    synchronized boolean isBehind(long head) {
        return routedHead < head;
    }

    /** Reads the log's state, routes whatever is new up to its head, and returns it. One thread calls this. */
    LogView catchUp() {
        Marker before;
        synchronized (this) {
            before = routedHead == NOWHERE ? null : new Marker(epoch, routedHead, 0);
        }
        LogView view = log.view();
        long from;
        boolean readable;
        synchronized (this) {
            from = routedHead;
            if (before == null || !view.contains(before)) {
                // Sequences that were routed may be in use again, for other messages.
                found.addAll(topicsOf.keySet());
                moveTo(view);
                return view;
            }
            readable = view.head() - from <= (long) SUMMARIES_PER_CONSUMER * topicsOf.size();
        }
        boolean routed = from >= view.head() || (readable && routeStored(from, view));
        synchronized (this) {
            if (!routed) {
                found.addAll(topicsOf.keySet());
            }
            if (view.head() > routedHead) {
                moveTo(view);
            }
        }
        return view;
    }

    private void moveTo(LogView view) {
        routedHead = view.head();
        epoch = view.headMarker().epoch();
    }

    /** Returns false if it cannot tell whose messages the range held. */
    private boolean routeStored(long after, LogView view) {
        long[] missing = {view.head() - after};
        log.forEachSummary(Topics.all(), after, view.head(), false, missing[0], summary -> {
            route(summary.topic());
            missing[0]--;
            return true;
        });
        if (missing[0] == 0) {
            return true;
        }
        // The consumers of messages that are gone already have a gap to report.
        List<LogReader.Watermark> gone = log.primary()
                .watermarks(
                        new LogReader.WatermarkFilter(Topics.all(), after, Long.MIN_VALUE, 0, Long.MIN_VALUE),
                        MAX_WATERMARKS);
        gone.forEach(mark -> route(mark.topic()));
        return gone.size() < MAX_WATERMARKS && log.view().state().forgottenThrough() <= after;
    }

    private synchronized void route(String topic) {
        Set<String> named = byName.get(topic);
        if (named != null) {
            found.addAll(named);
        }
        boolean unused = byPattern.anyMatch(topic, consumer -> {
            found.add(consumer);
            return false;
        });
    }

    /** Returns the consumers that were found since the last call. */
    synchronized Set<String> take() {
        if (found.isEmpty()) {
            return Set.of();
        }
        Set<String> taken = found;
        found = new HashSet<>();
        return taken;
    }
}
