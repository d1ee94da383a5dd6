package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Gap;
import dev.topiccache.Health;
import dev.topiccache.Mirror;
import dev.topiccache.MirrorOptions;
import dev.topiccache.TopicCache;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;

/** What the parts of the contract share that run a mirror. */
abstract class MirrorConcern extends PairConcern {
    final List<Gap> gaps = new CopyOnWriteArrayList<>();
    final MirrorOptions noting = MirrorOptions.defaults().withGapListener(gaps::add);

    MirrorConcern(Supplier<Storage> newSource, Supplier<Storage> newDestination) {
        super(newSource, newDestination);
    }

    static Mirror caughtUp(Mirror mirror) {
        assertTrue(mirror.awaitCaughtUp(Await.PATIENCE));
        return mirror;
    }

    final void mirrorOnce(TopicCache source, TopicCache destination) {
        caughtUp(destination.mirrors().start("m", source, ALL, noting)).close();
    }

    static void awaitFailure(TopicCache destination, String cause) {
        Await.until(
                "the mirror to report " + cause,
                () -> destination.admin().health().jobs().stream()
                        .filter(Health.Job::failing)
                        .anyMatch(job -> job.name().equals("mirror m")
                                && job.lastError().orElse("").contains(cause)));
    }
}
