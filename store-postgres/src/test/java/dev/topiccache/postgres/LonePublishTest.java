package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.Receipt;
import dev.topiccache.Retention;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.TestClock;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The small procedure takes a lone plain publish, under the same settings, and leaves the rest to the general one. */
class LonePublishTest extends NodeFixture {
    private static final String CARELESS = "options=-c%20synchronous_commit=off%20-c%20client_min_messages=error"
            + "%20-c%20default_transaction_isolation=serializable";

    private final TestClock clock = new TestClock();
    private final PostgresSchema schema = PostgresSchema.createIn(TestPostgres.shared());
    private final TopicCache cache =
            manualNode(schema.with(CARELESS).builder().clock(clock).open());

    /** Notes how each later message is inserted. */
    @BeforeEach
    void watchInserts() {
        cache.publish("t", "opens an epoch");
        schema.sql()
                .execute(
                        "CREATE TABLE seen (sequence bigint, small boolean, settings text)",
                        """
                CREATE FUNCTION see() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                    INSERT INTO seen VALUES (NEW.sequence, current_query() LIKE '%append_one%', concat_ws(', ',
                        current_setting('synchronous_commit'), current_setting('client_min_messages'),
                        current_setting('transaction_isolation'), current_setting('lock_timeout'),
                        current_setting('statement_timeout'), current_setting('enable_seqscan')));
                    RETURN NULL;
                END $$""",
                        "CREATE TRIGGER see AFTER INSERT ON topiccache_messages FOR EACH ROW EXECUTE FUNCTION see()");
    }

    private Receipt publishExpecting(String procedure) {
        Receipt receipt = cache.publish("t", "m");
        assertThat(schema.sql()
                        .rows("SELECT CASE WHEN small THEN 'small' ELSE 'general' END FROM seen WHERE sequence = "
                                + receipt.sequence()))
                .containsExactly(procedure);
        return receipt;
    }

    @Test
    void bothProceduresOverrideACarelessSession() {
        publishExpecting("small");
        cache.publishAll(drafts("t", List.of("a", "b")));

        assertThat(schema.sql().rows("SELECT settings FROM seen"))
                .hasSize(3)
                .containsOnly("on, warning, read committed, 5s, 7500ms, off");
    }

    @Test
    void aRepeatGetsItsOriginal() {
        Draft draft = Draft.of("t", "once");
        Receipt first = cache.publish(draft);

        assertThat(cache.publish(draft)).isEqualTo(new Receipt(first.id(), first.marker(), true));
        publishExpecting("small");
    }

    @Test
    void anEpochOpensAfterALongStepBackOrALossOfData() {
        Receipt before = publishExpecting("small");
        clock.advance(Duration.ofHours(-1));
        assertThat(publishExpecting("small").marker().time())
                .isEqualTo(before.marker().time());

        clock.advance(Duration.ofSeconds(-1));
        Receipt stepped = publishExpecting("general");
        // A crash empties this unlogged table.
        schema.sql().execute("DELETE FROM topiccache_instance");
        Receipt recovered = publishExpecting("general");

        assertThat(List.of(before, stepped, recovered))
                .map(receipt -> receipt.marker().epoch())
                .doesNotHaveDuplicates();
        assertThat(publishExpecting("small").marker().epoch())
                .isEqualTo(recovered.marker().epoch());
    }

    @Test
    void whatAnotherNodeChangesCounts() {
        TopicCache other = manualNode(schema.builder().clock(clock).open());
        other.admin().setRetention(Retention.defaults().withDefaultAge(Duration.ofHours(5)));
        assertThat(cache.get(cache.publish("t", "m").id()).orElseThrow().expiresAt())
                .isEqualTo(clock.instant().plus(Duration.ofHours(5)));

        Receipt removedHead = other.publish("u", "m");
        other.admin().purge(Topics.of("u"));
        assertThat(publishExpecting("general").sequence()).isEqualTo(removedHead.sequence() + 1);

        clock.advance(Duration.ofHours(-2));
        long epoch = other.publish("u", "m").marker().epoch();
        assertThat(publishExpecting("general").marker().epoch()).isEqualTo(epoch);
    }

    @Test
    void otherNodesAreToldOfEach() {
        Queue<Long> heads = new ConcurrentLinkedQueue<>();
        closing(schema.open()).watch(heads::add);
        Await.until("the listener", () -> heads.contains(Long.MAX_VALUE));

        for (int i = 0; i < 5; i++) {
            long head = publishExpecting("small").sequence();
            Await.until("head " + head, () -> heads.contains(head));
        }
    }
}
