package dev.topiccache.sqlite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Mirror;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A mirror goes on when its source or its destination is restored from a backup. */
class MirrorRestoreTest extends NodeFixture {
    @TempDir
    Path folder;

    @Test
    void aValueThatARestoredSourceHasLostGivesWayToTheOneThatItKept() {
        StoreFile file = StoreFile.in(folder);
        TopicCache source = manualNode(file.open());
        TopicCache copy = manualNode(StoreFile.in(folder).open());
        copy.admin()
                .setRetention(Retention.defaults()
                        .withRule(RetentionRule.matching("t").compacted()));
        source.publish("t", "kept");
        Runnable restore = backUp(file);
        source.publish("t", "lost");
        mirror(source, copy).close();
        copy.admin().runDueWork();

        restore.run();
        mirror(manualNode(file.open()), copy);

        assertThat(texts(copy)).containsExactly("lost", "kept");
    }

    @Test
    void anIdleMirrorCopiesAgainWhatItsDestinationHasLost() {
        TopicCache source = manualNode(StoreFile.in(folder).open());
        StoreFile file = StoreFile.in(folder);
        TopicCache copy = node(file.open(), TopicCache.Builder::manualDueWork);
        Runnable restore = backUp(file);
        source.publish("t", "a");
        mirror(source, copy);

        restore.run();

        Await.equal(List.of("a"), () -> texts(copy));
    }

    @Test
    void aMirrorIsNotCaughtUpUntilItHasCopiedThatAgain() {
        TopicCache source = manualNode(StoreFile.in(folder).open());
        StoreFile file = StoreFile.in(folder);
        TopicCache copy = manualNode(file.open());
        Runnable restore = backUp(file);
        source.publish("t", "a");
        Mirror mirror = mirror(source, copy);

        restore.run();

        assertThat(mirror.awaitCaughtUp(Await.PATIENCE)).isTrue();
        assertThat(texts(copy)).containsExactly("a");
    }

    /** Returns what puts the present contents back, under the nodes that run. */
    private Runnable backUp(StoreFile file) {
        Path backup = StoreFile.in(folder).path();
        file.sql().execute("backup to '" + backup + "'");
        return () -> file.sql().execute("restore from '" + backup + "'");
    }

    private static Mirror mirror(TopicCache source, TopicCache destination) {
        Mirror mirror = destination.mirrors().start("m", source, Topics.all());
        assertThat(mirror.awaitCaughtUp(Await.PATIENCE)).isTrue();
        return mirror;
    }
}
