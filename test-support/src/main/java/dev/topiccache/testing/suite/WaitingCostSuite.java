package dev.topiccache.testing.suite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.Page;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import java.sql.SQLException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Calls on a few waiting messages cost the same beside 2,000 others and beside 20,000. */
public abstract class WaitingCostSuite extends SqlSuite {
    private static final int SMALL = 2000;

    /**
     * The database's own account of some work.
     *
     * @param statements how many ran, or 0 if it does not count them
     * @param reads the rows or pages that they read
     */
    public record Cost(long statements, long reads) {}

    protected abstract Cost measure(MessageStore store, Runnable work) throws SQLException;

    /** Deeper trees cost a little more. */
    protected static void assertAboutTheSame(String what, Cost small, Cost large) {
        assertThat(small.reads).as("the meter's reading").isPositive();
        assertThat(large.statements).as("statements of " + what).isEqualTo(small.statements);
        assertThat(large.reads).as("reads of " + what).isLessThanOrEqualTo(small.reads * 3 / 2 + 10);
    }

    @Test
    void smallCallsCostWhatTheyTouch() throws SQLException {
        Map<String, Cost> small = costsBeside(SMALL);
        Map<String, Cost> large = costsBeside(10 * SMALL);

        small.forEach((what, cost) -> assertAboutTheSame(what, cost, Objects.requireNonNull(large.get(what))));
    }

    private Map<String, Cost> costsBeside(int rows) throws SQLException {
        TestDatabase database = newDatabase();
        MessageStore store = database.open();
        TopicCache cache = manualNode(store);
        Instant due = Instant.now().plus(NEVER);
        // Both sizes take as many transactions, as a tally keeps a note of each until it has enough to sum up.
        for (int from = 0; from < rows; from += rows / 10) {
            List<Draft> drafts = IntStream.range(from, from + rows / 10)
                    .mapToObj(i -> Draft.of("user." + i + ".reminder", "m"))
                    .toList();
            cache.schedules().addAll(drafts, due.plusSeconds(from / SMALL));
        }
        database.sql().execute("UPDATE topiccache_waiting SET idempotency_key = 'digest'");
        cache.admin().runDueWork();
        cache.admin().stats();
        Map<String, Consumer<TopicCache>> calls = new LinkedHashMap<>();
        calls.put("stats", node -> assertThat(node.admin().stats().waiting()).isEqualTo(rows));
        calls.put(
                "a page of all",
                node -> assertThat(node.schedules().list(Topics.all(), 10, null).total())
                        .isEqualTo(rows));
        calls.put("listing a name", node -> assertListed(node, Topics.of("user.1500.reminder"), "user.1500.reminder"));
        calls.put(
                "listing patterns",
                node -> assertListed(
                        node, Topics.matching("user.1700.*", "user.900.>"), "user.900.reminder", "user.1700.reminder"));
        calls.put("purging a name", node -> node.admin().purge(Topics.of("user.800.reminder")));
        calls.put("purging a pattern", node -> node.admin().purge(Topics.matching("user.900.*")));
        calls.put(
                "an idempotency key that other topics have",
                node -> node.schedules().add(Draft.of("user.new", "m").withIdempotencyKey("digest"), NEVER));
        Map<String, Cost> costs = new LinkedHashMap<>();
        for (Map.Entry<String, Consumer<TopicCache>> call : calls.entrySet()) {
            costs.put(call.getKey(), measure(store, () -> call.getValue().accept(cache)));
        }
        assertThat(cache.admin().stats().waiting()).isEqualTo(rows - 1);
        return costs;
    }

    private static void assertListed(TopicCache cache, Topics topics, String... expected) {
        Page<ScheduledMessage> page = cache.schedules().list(topics, 10, null);
        assertThat(page.items()).extracting(ScheduledMessage::topic).containsExactly(expected);
        assertThat(page.total()).isEqualTo(expected.length);
    }

    @Test
    void aPatternIsListedAndPurgedWholeAmongRowsThatShareItsFixedPart() {
        TopicCache cache = manualNode(newDatabase().open());
        List<Draft> drafts = IntStream.range(0, 7000)
                .mapToObj(i -> Draft.of("user." + i + (i % 3 == 0 ? ".a" : ".b"), "m"))
                .toList();
        cache.schedules().addAll(drafts, Instant.now().plus(NEVER));
        Topics pattern = Topics.matching("user.*.a");

        List<String> listed = new ArrayList<>();
        for (String token = null; listed.isEmpty() || token != null; ) {
            Page<ScheduledMessage> page = cache.schedules().list(pattern, 900, token);
            page.forEach(message -> listed.add(message.id()));
            token = page.nextToken().orElse(null);
        }
        cache.admin().purge(pattern);

        assertThat(listed)
                .isEqualTo(drafts.stream()
                        .filter(draft -> pattern.matches(draft.topic()))
                        .map(Draft::id)
                        .toList());
        assertThat(cache.schedules().list(pattern, 1, null).total()).isZero();
        assertThat(cache.admin().stats().waiting()).isEqualTo(7000 - listed.size());
    }
}
