package dev.topiccache.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Continuity;
import dev.topiccache.Receipt;
import dev.topiccache.Replay;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testing.MySqlProcess;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultProxy;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Reads go to a real replica, whose lag or death changes no answer. */
class ReplicaTest extends ServerFixture {
    private static final MySqlProcess PRIMARY = newServer();
    private static final MySqlProcess REPLICA = PRIMARY.replica();

    private final TestMySql database = PRIMARY.database().newDatabase();
    private final TopicCache writer = manualNode(MySqlStore.open(database.url()));
    private final List<Receipt> old = writer.publishAll(drafts("t", numbered("old", 5)));

    @BeforeEach
    void catchUp() {
        REPLICA.resumeReplay();
        REPLICA.awaitReplayOf(PRIMARY);
    }

    @AfterAll
    static void stop() {
        REPLICA.close();
        PRIMARY.close();
    }

    private TopicCache reader(int replicaPort) {
        return manualNode(MySqlStore.builder(database.url())
                .replica(database.urlThrough(replicaPort))
                .open());
    }

    private static void assertReplay(Replay replay, Continuity continuity, String... texts) {
        assertThat(texts(replay)).containsExactly(texts);
        assertThat(replay.continuity()).isEqualTo(continuity);
    }

    @Test
    void aReplicaServesPagesWhileItAnswers() {
        // Only this shows who has served a page.
        REPLICA.sql()
                .execute("UPDATE " + database.database()
                        + ".topiccache_messages SET payload = upper(convert(payload USING ascii))");
        FaultProxy proxy = closing(FaultProxy.to(REPLICA.port()));
        proxy.refuse();
        TopicCache reader = reader(proxy.port());
        assertThat(texts(reader)).isEqualTo(numbered("old", 5));

        proxy.accept();
        Await.equal(numbered("OLD", 5), () -> texts(reader));
        assertThat(reader.admin().health().replicaLag()).hasValue(0);

        proxy.refuse();
        proxy.freeze();
        assertThat(texts(reader)).isEqualTo(numbered("old", 5));
    }

    @Test
    void whatALaggingReplicaLacksComesFromThePrimary() {
        TopicCache reader = reader(REPLICA.port());
        REPLICA.pauseReplay();
        List<Receipt> fresh = writer.publishAll(drafts("t", numbered("new", 2)));

        assertReplay(reader.replay(Topics.of("t"), old.get(3).marker()), Continuity.COMPLETE, "old4", "new0", "new1");
        assertReplay(reader.replay(Topics.all(), Since.id(fresh.get(0).id())), Continuity.COMPLETE, "new1");
        assertThat(follow(reader).texts()).isEqualTo(texts(writer));
        assertThat(reader.admin().health().replicaLag()).hasValue(2);

        writer.admin().deleteThrough(Topics.of("t"), fresh.get(0).marker());
        assertReplay(reader.replay(Topics.of("t"), last(old).marker()), Continuity.GAP, "new1");
    }

    @Test
    void aReplicaHasEveryRowAndCanBeOpenedToRead() {
        useEverything(writer);
        REPLICA.awaitReplayOf(PRIMARY);

        TopicCache reader = node(MySqlStore.builder(database.urlThrough(REPLICA.port()))
                .readOnly()
                .open());

        assertThat(texts(reader)).isEqualTo(numbered("old", 5));
        for (String table : database.sql().rows("SHOW TABLES")) {
            String rows = "SELECT * FROM " + database.database() + "." + table;
            assertThat(REPLICA.sql().rows(rows))
                    .as(table)
                    .isEqualTo(PRIMARY.sql().rows(rows));
        }
    }
}
