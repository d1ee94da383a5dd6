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
        TopicCache copy = compacting();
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
    void anOlderValueDoesNotComeBackWhileTheOneThatTheSourceKeptAwaitsItsSweep() {
        StoreFile file = StoreFile.in(folder);
        TopicCache source = manualNode(file.open());
        TopicCache copy = compacting();
        source.publishAll(drafts("t", List.of("older", "kept")));
        Mirror mirror = mirror(source, copy);
        copy.admin().runDueWork();
        Runnable restore = backUp(file);
        source.publish("t", "lost");
        assertThat(mirror.awaitCaughtUp(Await.PATIENCE)).isTrue();

        restore.run();

        assertThat(mirror.awaitCaughtUp(Await.PATIENCE)).isTrue();
        assertThat(texts(copy)).containsExactly("kept", "lost");
    }

    @Test
    void rebuildingTheMiddleOfAChainBringsNoOlderValueToItsEnd() {
        TopicCache source = manualNode(StoreFile.in(folder).open());
        TopicCache middle = manualNode(StoreFile.in(folder).open());
        TopicCache end = compacting();
        source.publishAll(drafts("t", List.of("older", "value")));
        mirror(source, middle).close();
        Mirror onward = mirror(middle, end);
        end.admin().runDueWork();

        middle.admin().purge(Topics.all());
        middle.mirrors().forget("m");
        mirror(source, middle);

        assertThat(onward.awaitCaughtUp(Await.PATIENCE)).isTrue();
        assertThat(texts(end)).containsExactly("value");
    }

    @Test
    void theValueThatARestoredSourceKeptReachesTheEndOfAChain() {
        StoreFile file = StoreFile.in(folder);
        TopicCache source = manualNode(file.open());
        TopicCache middle = compacting();
        TopicCache end = compacting();
        source.publish("t", "kept");
        Runnable restore = backUp(file);
        source.publish("t", "lost");
        mirror(source, middle).close();
        Mirror onward = mirror(middle, end);
        middle.admin().runDueWork();
        end.admin().runDueWork();

        restore.run();
        mirror(manualNode(file.open()), middle);

        assertThat(onward.awaitCaughtUp(Await.PATIENCE)).isTrue();
        assertThat(texts(end)).containsExactly("lost", "kept");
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

    private TopicCache compacting() {
        TopicCache cache = manualNode(StoreFile.in(folder).open());
        cache.admin()
                .setRetention(Retention.defaults()
                        .withRule(RetentionRule.matching("t").compacted()));
        return cache;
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
