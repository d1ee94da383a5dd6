package dev.topiccache.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.CancelResult;
import dev.topiccache.DeadLetter;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.RetentionRule;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testkit.Await;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.tracing.Tracer;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** What holds on every database, kind of transaction and web stack. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Timeout(value = 90, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class ShopSuite {
    ConfigurableApplicationContext application;
    TopicCache cache;
    TopicTemplate template;
    TransactionTemplate transactions;
    JdbcTemplate jdbc;
    Browser browser;

    abstract ConfigurableApplicationContext start(Path folder);

    @BeforeAll
    void startShop(@TempDir Path folder) {
        application = start(folder);
        cache = application.getBean(TopicCache.class);
        template = application.getBean(TopicTemplate.class);
        transactions = application.getBean(TransactionTemplate.class);
        jdbc = application.getBean(JdbcTemplate.class);
        browser = new Browser(application);
    }

    @AfterAll
    void stopShop() {
        application.close();
    }

    List<String> texts(String topic) {
        List<String> texts = new ArrayList<>();
        cache.replay(Topics.of(topic), Since.all()).forEach(message -> texts.add(message.text()));
        return texts;
    }

    void inTransaction(boolean commit, Runnable work) {
        transactions.executeWithoutResult(status -> {
            work.run();
            if (!commit) {
                status.setRollbackOnly();
            }
        });
    }

    @Test
    void outsideATransactionItPublishesAtOnceWithTheApplicationsMapper() {
        template.publish("direct", new Shop.Order("1"));

        assertThat(texts("direct")).containsExactly("{\"order_id\":\"1\",\"placed_at\":\"1970-01-01T00:00:00Z\"}");
    }

    @Test
    void aPublishSharesItsTransactionsOutcome() {
        inTransaction(false, () -> template.publish("outcome", 1));
        inTransaction(true, () -> {
            template.publish("outcome", 2);
            assertThat(texts("outcome")).isEmpty();
        });

        Await.equal(List.of("2"), () -> texts("outcome"));
    }

    @Test
    void schedulingAndCancellingShareItToo() {
        Draft reminder = template.draft("later", 1).withScheduleKey("key");
        Supplier<Long> waiting =
                () -> cache.schedules().list(Topics.of("later"), 10, null).total();

        inTransaction(false, () -> template.schedule(reminder, Duration.ofHours(1)));
        assertThat(waiting.get()).isZero();
        inTransaction(true, () -> template.schedule(reminder, Instant.now().plusSeconds(3600)));
        inTransaction(false, () -> assertThat(template.cancel("later", "key")).isEqualTo(CancelResult.CANCELLED));
        assertThat(waiting.get()).isOne();
        inTransaction(true, () -> template.cancel("later", "key"));
        assertThat(waiting.get()).isZero();

        template.schedule(template.draft("later", 2).withScheduleKey("key"), Duration.ofHours(1));
        assertThat(template.cancel("later", "key")).isEqualTo(CancelResult.CANCELLED);
    }

    @Test
    void aPublishFromACallbackAfterTheCommitIsNotLost() {
        inTransaction(
                true,
                () -> TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        template.publish("late", 1);
                    }

                    @Override
                    public void afterCompletion(int status) {
                        template.publish("late", 2);
                    }
                }));

        Await.equal(List.of("1", "2"), () -> texts("late"));
    }

    @Test
    void aTransactionThatCannotBeJoinedIsRefused(@TempDir Path folder) {
        var elsewhere = new DriverManagerDataSource("jdbc:sqlite:" + folder.resolve("other.db"));
        var foreign = new TransactionTemplate(new JdbcTransactionManager(elsewhere));

        assertThatThrownBy(() -> foreign.executeWithoutResult(status -> template.publish("foreign", 1)))
                .hasMessageContaining("cannot join");
        assertThat(texts("foreign")).isEmpty();
    }

    @Test
    void aPublishAfterAnotherDatabasesCommitDoesNotCommitTheTransactionAroundIt(@TempDir Path folder) {
        var elsewhere = new DriverManagerDataSource("jdbc:sqlite:" + folder.resolve("other.db"));
        var foreign = new TransactionTemplate(new JdbcTransactionManager(elsewhere));
        TransactionSynchronization publishes = new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                template.publish("inner", 1);
            }

            @Override
            public void afterCompletion(int status) {
                template.publish("inner", 2);
            }
        };

        inTransaction(false, () -> {
            jdbc.update("INSERT INTO shop_order VALUES ('unfinished')");
            foreign.executeWithoutResult(
                    status -> TransactionSynchronizationManager.registerSynchronization(publishes));
        });

        assertThat(jdbc.queryForList("SELECT id FROM shop_order", String.class)).doesNotContain("unfinished");
    }

    @Test
    void aTransactionalListenerTakesEffectOnceAndGivesUpOnWhatItCannotHandle() {
        template.publish("bill.1", new Shop.Order("flaky"));
        cache.publish("bill.1", "{\"order_id\":\"x\",\"placed_at\":\"secret\"}");
        template.publish("bill.1", new Shop.Order("never"));
        template.publish("bill.1", new Shop.Order("fine"));

        Await.equal(2, () -> texts("billed").size());
        Await.equal(0L, () -> cache.consumers().info("billing").unacknowledged());
        assertThat(application.getBean(Shop.Billing.class).attempts())
                .containsExactly("flaky#1", "flaky#2", "never#1", "never#2", "fine#1");
        assertThat(jdbc.queryForList("SELECT id FROM shop_order WHERE id LIKE 'billed%' ORDER BY id", String.class))
                .containsExactly("billed-fine", "billed-flaky");
        List<DeadLetter> letters =
                cache.consumers().deadLetters().read("billing", 10, null).items();
        assertThat(letters).extracting(DeadLetter::attempts).containsExactly(1, 2);
        assertThat(letters.get(0).lastError())
                .contains("cannot be read as", "Shop$Order")
                .doesNotContain("secret");
        assertThat(letters.get(1).lastError()).contains("declined never");
    }

    @Test
    void settlingByHandInATransactionKeepsRowsAndMessageTogether() {
        template.publish("by-hand", "ack");
        template.publish("by-hand", "no stock");

        Await.equal(1L, () -> cache.consumers().info("by-hand").deadLetters());
        assertThat(cache.consumers().deadLetters().read("by-hand", 10, null))
                .extracting(DeadLetter::lastError)
                .containsExactly("no stock");
        assertThat(cache.consumers().info("by-hand").unacknowledged()).isZero();
        assertThat(jdbc.queryForList("SELECT id FROM shop_order WHERE id LIKE 'by-hand%'", String.class))
                .containsExactly("by-hand-ack");
    }

    @Test
    void aTraceReachesTheListenerThroughTheOutbox() {
        String trace = Observation.createNotStarted("request", application.getBean(ObservationRegistry.class))
                .observe(() -> {
                    inTransaction(true, () -> template.publish("traced", 1));
                    return application
                            .getBean(Tracer.class)
                            .currentSpan()
                            .context()
                            .traceId();
                });

        Await.equal(List.of(trace), () -> application.getBean(Shop.Traces.class).seen);
    }

    @Test
    void aStreamResumesAndReportsAGap() {
        String resume;
        try (Browser.Events events = browser.events("/events/news", null)) {
            assertThat(events.response.headers().firstValue("Content-Type").orElseThrow())
                    .startsWith("text/event-stream");
            assertThat(events.next()).isEqualTo("live caught up");
            cache.publish("news", " thé ☕\r\n\nid:forged\revent:forged");
            assertThat(events.next()).isEqualTo("message  thé ☕\n\nid:forged\nevent:forged");
            resume = events.lastId;
            assertThat(events.nextLine()).matches(": ?keepalive");
        }
        cache.publish("news", "missed");
        try (Browser.Events events = browser.events("/events/news", resume)) {
            assertThat(List.of(events.next(), events.next())).containsExactly("message missed", "live caught up");
        }

        cache.admin().purge(Topics.of("news"));
        try (Browser.Events events = browser.events("/events/news", resume)) {
            assertThat(events.next()).isEqualTo("gap GAP");
        }
        try (Browser.Events events = browser.events("/events/news", "m1-nonsense")) {
            assertThat(events.response.statusCode()).isEqualTo(400);
        }
    }

    @Test
    void aTombstoneIsAnEventOfItsOwn() {
        cache.admin()
                .updateRetention(
                        rules -> rules.withRule(RetentionRule.matching("flag").compacted()));
        try (Browser.Events events = browser.events("/events/flag", null)) {
            assertThat(events.next()).isEqualTo("live caught up");

            cache.publish(Draft.tombstone("flag"));

            assertThat(events.next()).isEqualTo("tombstone flag");
        }
    }

    @Test
    void aViewShapesAndFiltersALongReplayAndAClientThatLeavesIsForgotten() {
        cache.publish("view", "hidden");
        cache.publishAll(
                IntStream.range(0, 200).mapToObj(i -> Draft.of("view", "n" + i)).toList());
        var subscriptions = application
                .getBean(MeterRegistry.class)
                .get("topiccache.subscriptions")
                .gauge();

        try (Browser.Events events = browser.events("/view", null)) {
            for (int i = 0; i < 200; i++) {
                assertThat(events.next()).isEqualTo("message {\"text\":\"n" + i + "\"}");
            }
            assertThat(subscriptions.value()).isPositive();
        }

        Await.equal(0.0, subscriptions::value);
    }

    @Test
    void healthIsReported() {
        assertThat(browser.get("/actuator/health/topicCache").body()).contains("\"status\":\"UP\"", "\"consumerLags\"");
    }

    /** Leaves a consumer with one dead letter and one pending delivery. */
    void leaveALetter(String consumer) {
        cache.publish(consumer, "private words");
        cache.publish(consumer, "private words");
        try (DurableConsumer handle = cache.consumers().open(consumer, Topics.of(consumer))) {
            handle.fetch(2, Await.PATIENCE).get(0).deadLetter("quotes private words");
        }
    }

    @Test
    @Order(Integer.MAX_VALUE)
    void aShutdownEndsStreamsInGoodOrder() {
        try (Browser.Events events = browser.events("/events/quiet", null)) {
            assertThat(events.next()).isEqualTo("live caught up");

            application.close();

            assertThat(events.next()).isEqualTo("end");
        }
    }
}
