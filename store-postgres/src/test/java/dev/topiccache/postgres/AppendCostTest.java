package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.Message;
import dev.topiccache.TopicCache;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultProxy;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What a batch costs on the wire and in the server. */
@Tag("slow")
class AppendCostTest extends NodeFixture {
    private final TestPostgres server = Observed.SERVER.database();
    private final PostgresSchema schema = PostgresSchema.createIn(server);

    @Test
    void aBatchOfAnySizeTakesOneRoundTrip() {
        FaultProxy proxy = closing(FaultProxy.to(server.port()));
        TopicCache cache = manualNode(schema.at(server.urlThrough(proxy.port())).open());
        cache.publish("t", "connects");
        proxy.latency(Duration.ofMillis(10));

        List<Long> roundTrips = new ArrayList<>();
        for (int size : new int[] {1, 2, 10, 300, 4000, 1, 2, 10, 300, 4000, 1, 2}) {
            List<Draft> batch = IntStream.range(0, size)
                    .mapToObj(i -> Draft.of("t", "m").withHeader("h", "v"))
                    .map(draft ->
                            size == 10 ? draft.withIdempotencyKey(draft.id()).withScheduleKey("k") : draft)
                    .toList();
            long before = proxy.roundTrips();
            cache.publishAll(batch);
            roundTrips.add(proxy.roundTrips() - before);
        }

        assertThat(roundTrips).isEqualTo(Collections.nCopies(12, 1L));
    }

    @Test
    void aThousandBatchSizesLeaveOnePreparedStatement() throws SQLException {
        PlainPool pool = closing(new PlainPool(schema.sql(), connection -> {}));
        try (TopicCache cache = manualNode(
                PostgresStore.builder(pool.dataSource()).schema(schema.name()).open())) {
            List<Draft> drafts = List.of();
            for (int size = 1; size <= 1000; size++) {
                drafts = drafts("t", Collections.nCopies(size, ""));
                cache.publishAll(drafts);
            }
            assertThat(cache.get(last(drafts).id()).map(Message::sequence)).contains(500_500L);
        }

        Await.equal(0, pool::borrowed);
        List<String> prepared = new ArrayList<>();
        for (Connection connection : pool.idle()) {
            prepared.addAll(Sql.rows(connection, "SELECT statement FROM pg_prepared_statements"));
        }
        assertThat(prepared.stream().filter(text -> text.contains("topiccache_append")))
                .hasSize(1);
        assertThat(Set.copyOf(prepared)).hasSizeLessThan(5);
    }

    @Test
    void aPlanMadeForAnEmptyLogDoesNotSlowLaterBatches() {
        // PostgreSQL 15 accounts only for the first run of a prepared CALL. The procedure keeps its plans either way.
        TopicCache cache = manualNode(schema.with("prepareThreshold=0").open());
        schema.catchUpOnHousekeeping();
        numbered("m", 12).forEach(text -> cache.publish(Draft.of("t", text).withIdempotencyKey(text)));

        List<Long> pages = new ArrayList<>();
        for (int batch = 0; batch < 50; batch++) {
            List<Draft> drafts = numbered(batch + "-", 1000).stream()
                    .map(text -> Draft.of("t", text).withIdempotencyKey(text))
                    .toList();
            long before = Observed.pagesRead(Observed.SERVER);
            cache.publishAll(drafts);
            pages.add(Observed.pagesRead(Observed.SERVER) - before);
        }
        cache.close();

        // Each index gains up to two levels, and no more.
        assertThat(last(pages)).as("%s", pages).isBetween(1L, 3 * pages.get(0));
        String statistics = " FROM pg_stat_user_tables WHERE schemaname = current_schema()";
        Await.equal(
                50_012L,
                () -> schema.sql().number("SELECT n_tup_ins" + statistics + " AND relname = 'topiccache_messages'"));
        assertThat(schema.sql().number("SELECT sum(seq_tup_read + coalesce(idx_tup_fetch, 0))" + statistics))
                .as("rows read by all 62 batches")
                .isLessThan(1000);
    }
}
