package dev.topiccache.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Retention;
import dev.topiccache.TopicCache;
import dev.topiccache.memory.MemoryStore;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.testkit.Await;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.env.MapPropertySource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.transaction.annotation.Propagation;
import org.springframework.transaction.annotation.Transactional;
import reactor.core.publisher.Mono;

/** Which beans are made, and what start-up says about a mistake. */
class SetupTest {
    private final ApplicationContextRunner bare =
            new ApplicationContextRunner().withConfiguration(AutoConfigurations.of(TopicCacheAutoConfiguration.class));
    private final ApplicationContextRunner memory = bare.withPropertyValues("topiccache.url=memory");

    private static void assertRefused(ApplicationContextRunner application, String... words) {
        application.run(context -> assertThat(context)
                .getFailure()
                .rootCause()
                .hasMessageContainingAll(words)
                .hasMessageNotContaining("s3cret"));
    }

    @Test
    void aStoreThatCannotBeChosenIsExplained() {
        assertRefused(bare, "spring.datasource.url", "topiccache.url");
        assertRefused(bare.withPropertyValues("topiccache.url=jdbc:h2:mem:x;password=s3cret"), "starts with jdbc:h2:");
        assertRefused(bare.withPropertyValues("topiccache.url=jdbc:sqlite::memory:"), "needs a file");
        assertRefused(memory.withPropertyValues("topiccache.share-pool=true"), "contradict");
        assertRefused(
                bare.withBean(DataSource.class, () -> MemoryStore.create().dataSource()), "cannot read a JDBC URL");
    }

    @Test
    void aBadPropertyIsRefused() {
        assertRefused(memory.withPropertyValues("topiccache.shema=x"), "topiccache.shema");
        assertRefused(memory.withPropertyValues("topiccache.sse.keepalive=0s"), "keepalive");
        assertRefused(memory.withPropertyValues("topiccache.encryption.keys.a=s3cret!"), "keys.a is not Base64");
        assertRefused(memory.withPropertyValues("topiccache.encryption.current-key=a"), "current-key");
    }

    @Test
    void aDurationWithoutAUnitIsNotTakenForMilliseconds() {
        for (String name : List.of("publish-timeout", "close-timeout", "sse.keepalive", "sse.lifetime")) {
            assertRefused(memory.withPropertyValues("topiccache." + name + "=30"), name + " needs a unit", "30s");
        }
        assertRefused(memory.withPropertyValues("topiccache.pollingInterval=+2"), "polling-interval needs a unit");
    }

    static class Configured {
        @TopicListener(topics = "${topics}", consumer = "c")
        void on() {}
    }

    @Test
    void aPatternThatWouldMatchOnlyItselfStopsTheStart() {
        ApplicationContextRunner application = memory.withBean(Configured.class);
        assertRefused(application.withPropertyValues("topics=orders.#"), "\"orders.>\"");
        assertRefused(application.withPropertyValues("topics=orders/+"), "\"orders.*\"");
        assertRefused(application.withPropertyValues("topics=orders.new,orders.paid"), "comma");
    }

    @Test
    void aSwitchIsOffInEverySpellingOfFalse() {
        for (String off : List.of("false ", "off", "no", "0")) {
            withExactly("topiccache.listeners.enabled", off)
                    .run(context ->
                            assertThat(context).hasSingleBean(TopicCache.class).doesNotHaveBean(Listeners.class));
        }
        withExactly("topiccache.enabled", "off")
                .run(context -> assertThat(context).doesNotHaveBean(TopicCache.class));
        withExactly("management.health.topiccache.enabled", "off")
                .run(context -> assertThat(context).doesNotHaveBean(ActuatorConfiguration.HEALTH_BEAN));
    }

    @Test
    void aListenersTextThatIsNearlyRightNamesNoOtherTopic() {
        assertRefused(
                withExactly("topics", "orders ").withBean(Configured.class), "'orders ' begins or ends with a space");
        assertRefused(withExactly("topics", "#{shop.topics}").withBean(Configured.class), "is an expression");
    }

    /** {@code withPropertyValues} would trim the value, which a properties file does not. */
    private ApplicationContextRunner withExactly(String property, String value) {
        return memory.withInitializer(context -> context.getEnvironment()
                .getPropertySources()
                .addFirst(new MapPropertySource("exact", Map.of(property, value))));
    }

    @Test
    void anOldDriverNamesThePropertyToSet() {
        Libraries.requireSqliteDriver("3.51.3.0");

        assertThatThrownBy(() -> Libraries.requireSqliteDriver("3.49.1.0"))
                .hasMessageContaining("<sqlite-jdbc.version>");
    }

    @Test
    void propertiesAndBeansReachACacheOnAnyKindOfDataSource(@TempDir Path folder) {
        Retention retention = Retention.defaults().withDefaultAge(Duration.ofDays(2));
        bare.withBean(
                        DataSource.class,
                        () -> new DriverManagerDataSource(
                                "jdbc:sqlite:file:" + folder.resolve("a b.db") + "?transaction_mode=IMMEDIATE"))
                .withBean(Retention.class, () -> retention)
                .withPropertyValues(
                        "topiccache.max-payload-size=4B",
                        "topiccache.encryption.keys.first="
                                + Base64.getEncoder().encodeToString(new byte[32]))
                .run(context -> {
                    TopicCache cache = context.getBean(TopicCache.class);
                    cache.publish("a", "1234");
                    assertThatThrownBy(() -> cache.publish("a", "12345")).isInstanceOf(IllegalArgumentException.class);
                    assertThat(cache.admin().keysInUse()).containsExactly("first");
                    assertThat(cache.admin().retention()).isEqualTo(retention);
                    assertThat(folder.resolve("a b.db")).exists();
                });
    }

    @Test
    void beansBackOffAndTheEndpointIsNotExposed() {
        bare.withBean("own", TopicCache.class, () -> TopicCache.open(MemoryStore.create()))
                .run(context -> {
                    assertThat(context).getBeanNames(TopicCache.class).containsExactly("own");
                    assertThat(context)
                            .hasSingleBean(TopicTemplate.class)
                            .doesNotHaveBean(MessageStore.class)
                            .doesNotHaveBean(TopicCacheEndpoint.class);
                });
        bare.withBean("own", MessageStore.class, MemoryStore::create)
                .run(context ->
                        assertThat(context).hasSingleBean(TopicCache.class).hasSingleBean(MessageStore.class));
        bare.withPropertyValues("topiccache.enabled=false")
                .run(context -> assertThat(context).doesNotHaveBean(TopicCache.class));
    }

    static class Mistyped {
        @TopicListener(topics = "audit*")
        void on() {}
    }

    static class LiveWithAttempts {
        @TopicListener(topics = "a", attempts = 3)
        void on() {}
    }

    static class Reactive {
        @TopicListener(topics = "a", consumer = "c")
        Mono<Void> on() {
            return Mono.empty();
        }
    }

    static class Twice {
        @TopicListener(topics = "a", consumer = "c")
        void one() {}

        @TopicListener(topics = "b", consumer = "c")
        void two() {}
    }

    static class NoUnit {
        @TopicListener(topics = "a", consumer = "c", backoff = "5")
        void on() {}
    }

    static class OwnTransaction {
        @Transactional(propagation = Propagation.REQUIRES_NEW)
        @TopicListener(topics = "a", consumer = "c")
        void on() {}
    }

    static class NestedTransaction {
        @Transactional(propagation = Propagation.NESTED)
        @TopicListener(topics = "a", consumer = "c")
        void on() {}
    }

    @Test
    void aListenerThatCannotWorkStopsTheStart() {
        assertRefused(memory.withBean("bean", Mistyped.class), "bean.on", "audit.>");
        assertRefused(memory.withBean(LiveWithAttempts.class), "attempts applies only");
        assertRefused(memory.withBean(Reactive.class), "must return void");
        assertRefused(memory.withBean(Twice.class), "has the consumer 'c' too");
        assertRefused(memory.withBean(NoUnit.class), "needs a unit");
        assertRefused(memory.withBean(OwnTransaction.class), "must be REQUIRED");
        assertRefused(memory.withBean(NestedTransaction.class), "must be REQUIRED");
    }

    static class Strict {
        final List<Integer> seen = new CopyOnWriteArrayList<>();

        @TopicListener(
                topics = "a",
                consumer = "c",
                order = TopicListener.Order.STRICT,
                attempts = 3,
                timeout = "1m",
                backoff = "10m")
        void on(int number) {
            seen.add(number);
        }
    }

    @Test
    void listenersHaveTheirOptionsAndStopAndStartWithTheContext() {
        memory.withBean(Strict.class).run(context -> {
            TopicCache cache = context.getBean(TopicCache.class);
            assertThat(cache.consumers().info("c").options())
                    .isEqualTo(ConsumerOptions.defaults()
                            .withMaxUnacknowledged(1)
                            .withMaxDeliveries(3)
                            .withHandlerTimeout(Duration.ofMinutes(1))
                            .withBackoff(Duration.ofMinutes(10), Duration.ofMinutes(10)));

            context.stop();
            cache.publish("a", "1");
            cache.admin().runDueWork();
            assertThat(context.getBean(Strict.class).seen).isEmpty();
            context.start();
            Await.equal(List.of(1), () -> context.getBean(Strict.class).seen);
        });
        memory.withBean(Strict.class)
                .withPropertyValues("topiccache.listeners.enabled=false")
                .run(context -> assertThat(context.getBean(TopicCache.class)
                                .consumers()
                                .list(1, null)
                                .total())
                        .isZero());
    }
}
