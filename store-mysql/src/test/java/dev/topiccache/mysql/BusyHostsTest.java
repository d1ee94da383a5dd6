package dev.topiccache.mysql;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.CancelResult;
import dev.topiccache.Draft;
import dev.topiccache.TopicCache;
import dev.topiccache.sql.Outbox;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Hosts publish, cancel and roll back while two nodes deliver what falls due. */
class BusyHostsTest extends NodeFixture {
    private final MySqlTestDatabase database = MySqlTestDatabase.create();
    private final Set<String> promised = ConcurrentHashMap.newKeySet();
    private final Set<String> undecided = ConcurrentHashMap.newKeySet();

    @Test
    void everyPromiseHoldsAndTheTallyIsAlwaysRight() throws InterruptedException, ExecutionException {
        TopicCache plain = node(database.open());
        TopicCache dispatching = node(database.open(), builder -> builder.dispatcher(message -> {}));

        List<Future<Boolean>> hosts = Stream.of(HostMode.values())
                .flatMap(mode -> Stream.of(
                        inBackground(() -> work(plain, mode, mode + " plain ")),
                        inBackground(() -> work(dispatching, mode, mode + " dispatched "))))
                .toList();
        for (Future<Boolean> host : hosts) {
            host.get();
        }

        Await.equal(0L, () -> database.sql().number("SELECT count(*) FROM topiccache_waiting"));
        assertThat(plain.admin().stats().waiting()).isZero();
        assertThat(texts(plain))
                .doesNotHaveDuplicates()
                .filteredOn(text -> !undecided.contains(text))
                .containsExactlyInAnyOrderElementsOf(promised);
    }

    private boolean work(TopicCache node, HostMode mode, String name) throws SQLException {
        Random random = new Random(name.hashCode());
        Outbox outbox = Outbox.of(node);
        Connection host = closing(database.sql().connect());
        for (String timer : numbered(name, 6)) {
            node.schedules().add(Draft.of("t", timer).withScheduleKey(timer), Duration.ofMillis(random.nextInt(200)));
            mode.begin(host);
            assertThat(Sql.rows(host, MySqlTestDatabase.TALLY_ERROR)).containsExactly("0");
            boolean cancelled = outbox.cancel(host, "t", timer) == CancelResult.CANCELLED;
            outbox.publish(host, Draft.of("t", timer + " sent"));
            // The timer may fall due while the transaction is open.
            node.admin().runDueWork();
            if (random.nextInt(3) == 0) {
                Sql.execute(host, "ROLLBACK");
                promised.add(timer);
            } else {
                Sql.execute(host, "COMMIT");
                promised.add(timer + " sent");
                if (!cancelled) {
                    undecided.add(timer);
                }
            }
        }
        return true;
    }
}
