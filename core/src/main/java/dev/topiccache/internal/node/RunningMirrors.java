package dev.topiccache.internal.node;

import dev.topiccache.Mirror;
import dev.topiccache.MirrorOptions;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.internal.mirror.MirrorJob;
import dev.topiccache.internal.text.Checks;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentSkipListMap;

/** The mirrors that feed this node's store from this node. */
public final class RunningMirrors {
    private final Node node;
    private final MirrorJob.Destination destination;
    private final Map<String, MirrorJob> running = new ConcurrentSkipListMap<>();

    RunningMirrors(Node node, MirrorJob.Destination destination) {
        this.node = node;
        this.destination = destination;
    }

    public Mirror start(String name, Node source, Topics topics, MirrorOptions options) {
        Checks.name(name, "mirror name");
        Checks.present(topics, "topics");
        Checks.present(options, "options");
        node.retrier.checkOpen();
        if (source.retrier.isClosed()) {
            throw new TopicCacheException("the source of mirror \"" + name + "\" is closed");
        }
        if (storeId(source) == storeId(node)) {
            throw new IllegalArgumentException(
                    "a store cannot be mirrored into itself, or into a copy that was made from its files or a dump");
        }
        MirrorJob job = new MirrorJob(
                name,
                new MirrorJob.Source(source.cursors, source.signals, source.settings),
                topics,
                options,
                destination,
                node.catalog,
                closed -> running.remove(name, closed));
        if (running.putIfAbsent(name, job) != null) {
            throw new IllegalArgumentException("this node runs a mirror named \"" + name + "\" already");
        }
        try {
            job.start(node.retrier);
            node.retrier.checkOpen();
        } catch (RuntimeException e) {
            job.stop();
            throw e;
        }
        return job;
    }

    public boolean forget(String name) {
        Checks.name(name, "mirror name");
        return node.retrier.call(() -> destination.table().delete(name));
    }

    private static long storeId(Node node) {
        return node.settings.policy().settings().storeId();
    }

    List<MirrorJob> all() {
        return List.copyOf(running.values());
    }

    Map<String, Long> lags() {
        Map<String, Long> lags = new LinkedHashMap<>();
        running.forEach((name, job) -> lags.put(name, job.lag()));
        return Collections.unmodifiableMap(lags);
    }
}
