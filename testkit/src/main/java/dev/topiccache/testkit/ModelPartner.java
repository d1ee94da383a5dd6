package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Mirror;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A second store with one node. It mirrors a run's own store, called home, and is mirrored by it. */
final class ModelPartner implements AutoCloseable {
    final ExpectedLog log;

    private final ExpectedLog home;
    private final Nodes nodes;
    private final TopicCache cache;
    private @Nullable ModelMirror outward;
    private @Nullable ModelMirror homeward;

    ModelPartner(Storage storage, Clock clock, ExpectedLog home) {
        this.home = home;
        log = new ExpectedLog(clock);
        nodes = new Nodes(storage, clock);
        cache = nodes.open(store -> store, options -> options.manualDueWork().pollingInterval(Duration.ofMillis(10)));
    }

    void publish(Draft draft) {
        assertEquals(log.publish(draft).sequence, cache.publish(draft).sequence());
    }

    void purge(Topics topics) {
        assertEquals(log.purge(topics), cache.admin().purge(topics));
    }

    void copyFrom(TopicCache homeNode) {
        if (outward == null) {
            outward = new ModelMirror(home, log);
        }
        outward.run(homeNode, List.of(cache));
    }

    void copyTo(List<TopicCache> homeNodes) {
        homeward().run(cache, homeNodes);
    }

    /** While one node at home is about to read the mirror's place, the other work moves that place on. */
    void copySlowlyTo(TopicCache homeNode, FaultInjector itsStore, Runnable otherWork) {
        ModelMirror mirror = homeward();
        Marker[] afterOtherWork = new Marker[1];
        Mirror runner = Interleaving.beforeStep(
                itsStore,
                "MirrorTable.position",
                () -> {
                    otherWork.run();
                    afterOtherWork[0] = Concern.head(homeNode);
                },
                () -> mirror.start(cache, homeNode));
        ModelMirror.catchUp(List.of(runner));
        mirror.check(homeNode, afterOtherWork[0]);
    }

    private ModelMirror homeward() {
        if (homeward == null) {
            homeward = new ModelMirror(log, home);
        }
        return homeward;
    }

    @Override
    public void close() {
        nodes.close();
    }
}
