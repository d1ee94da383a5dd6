package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;

/** The tally and its floors stay true, whoever changes the waiting rows and whenever that commits. */
class TallyTest extends NodeFixture {
    private final PostgresSchema schema = PostgresSchema.create();
    private final TopicCache cache = manualNode(schema.open());

    private void fireEnoughToFold() {
        cache.schedules().addAll(drafts("filler", numbered("m", 100)), Instant.EPOCH);
        cache.admin().runDueWork();
    }

    private List<String> fired() {
        cache.admin().runDueWork();
        return texts(cache.replay(Topics.of("t"), Since.all()));
    }

    private long notes() {
        return schema.sql().number("SELECT count(*) FROM topiccache_tally WHERE xid <> '0'");
    }

    @Test
    void rowsThatCommitBelowTheFloorsAreFound() throws SQLException {
        Connection host = closing(schema.sql().connect());
        host.setAutoCommit(false);
        host.setSavepoint();
        Outbox.of(cache).schedule(host, Draft.of("t", "scheduled").withScheduleKey("k"), Instant.EPOCH);
        Outbox.of(cache).publish(host, Draft.of("t", "published"));
        fireEnoughToFold();
        fireEnoughToFold();
        assertThat(notes()).isZero();

        host.commit();

        assertThat(cache.admin().stats().waiting()).isEqualTo(2);
        assertThat(fired()).containsExactly("published", "scheduled");
    }

    @Test
    void aSummaryFromAnotherServerHidesNoNote() {
        fireEnoughToFold();
        // A restore writes the row anew, with a snapshot that may be far ahead of this server's transactions.
        schema.sql().execute("UPDATE topiccache_tally SET seen = '4000000000:4000000000:' WHERE xid = '0'");

        cache.schedules().add(Draft.of("t", "m"), Instant.EPOCH);

        assertThat(cache.admin().stats().waiting()).isEqualTo(1);
        assertThat(fired()).containsExactly("m");
    }

    @Test
    void moreNotesThanOneFoldTakesAreFoldedInSteps() {
        schema.sql().execute("""
                INSERT INTO topiccache_tally (xid, waiting, touched)
                SELECT pg_current_xact_id(), 1, 1 FROM generate_series(1, 15000)""");

        assertThat(cache.admin().stats().waiting()).isEqualTo(15_000);
        assertThat(notes()).isEqualTo(5000);
        assertThat(cache.admin().stats().waiting()).isEqualTo(15_000);
        assertThat(notes()).isZero();
        assertThat(cache.admin().stats().waiting()).isEqualTo(15_000);
    }

    @Test
    void nodesThatFoldAtOnceCountEachRowOnce() {
        List<Future<Integer>> nodes = numbered("node", 3).stream()
                .map(name -> manualNode(schema.open()))
                .map(node -> inBackground(() -> {
                    for (int i = 0; i < 20; i++) {
                        node.schedules()
                                .addAll(
                                        drafts("later", numbered("m", 30)),
                                        Instant.now().plus(NEVER));
                        node.schedules().addAll(drafts("t", numbered("m", 30)), Instant.EPOCH);
                        node.admin().runDueWork();
                    }
                    return 600;
                }))
                .toList();
        int each = nodes.stream().mapToInt(Await::result).sum();

        assertThat(cache.admin().stats().waiting()).isEqualTo(each);
        assertThat(fired()).hasSize(each);
    }
}
