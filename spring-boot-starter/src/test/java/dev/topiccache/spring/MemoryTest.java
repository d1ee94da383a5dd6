package dev.topiccache.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.Message;
import dev.topiccache.RetentionRule;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.memory.MemoryStore;
import dev.topiccache.testkit.Await;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** The test annotation, in an application whose transactions run on another database. */
@SpringBootTest(
        classes = MemoryTest.Application.class,
        webEnvironment = SpringBootTest.WebEnvironment.NONE,
        properties = {"topiccache.url=jdbc:postgresql:unused", "prefix=live", "spring.main.lazy-initialization=true"})
@WithMemoryTopicCache
class MemoryTest {
    @EnableTransactionManagement
    @Import(Receiver.class)
    static class Application {
        @Bean
        PlatformTransactionManager transactionManager() {
            return new JdbcTransactionManager(MemoryStore.create().dataSource());
        }
    }

    static class Receiver {
        private final List<Object> seen = new CopyOnWriteArrayList<>();

        @TopicListener(consumer = "lists", topics = "lists", backoff = "1m")
        void list(List<Shop.Order> orders, Delivery delivery) {
            if (delivery.attempt() == 1) {
                throw new IllegalStateException();
            }
            seen.add(orders.get(0));
        }

        @TopicListener(topics = "${prefix}.*")
        void live(Message message, @Nullable Integer number) {
            if (Objects.equals(number, 13)) {
                Thread.currentThread().interrupt();
                throw new AssertionError();
            }
            seen.add(message.topic() + "=" + number);
        }

        @Transactional
        @TopicListener(consumer = "atomic", topics = "atomic")
        void atomic(int number, Delivery delivery) {
            TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                @Override
                public void afterCommit() {
                    throw new IllegalStateException("the node fails between its commit and any later acknowledgement");
                }
            });
            seen.add(number + "#" + delivery.attempt());
        }

        List<Object> seen() {
            return seen;
        }
    }

    @Autowired
    TopicTemplate template;

    @Autowired
    TopicCache cache;

    @Autowired
    TopicCacheClock clock;

    @Autowired
    Receiver receiver;

    @Autowired
    PlatformTransactionManager manager;

    @BeforeEach
    void forget() {
        receiver.seen().clear();
    }

    @Test
    void theClockDrivesSchedulesAndRetriesAndTheParameterDecidesTheType() {
        template.schedule(
                template.draft("lists", List.of(new Shop.Order("1"))).withHeader("__TypeId__", "java.lang.String"),
                Duration.ofDays(1));

        clock.advance(Duration.ofDays(1));
        clock.advance(Duration.ofSeconds(59));
        assertThat(receiver.seen()).isEmpty();
        clock.advance(Duration.ofSeconds(1));
        assertThat(receiver.seen()).containsExactly(new Shop.Order("1"));
    }

    @Test
    void aLiveListenerOutlivesItsFailures() {
        template.publish("live.a", 13);
        cache.publish("live.a", "1 and more");
        cache.publish("live.a", "null");
        template.publish("live.b", 2);
        cache.admin()
                .updateRetention(
                        rules -> rules.withRule(RetentionRule.matching("live.c").compacted()));
        cache.publish(Draft.tombstone("live.c"));

        Await.equal(List.of("live.b=2", "live.c=null"), receiver::seen);
    }

    @Test
    void theCommitItselfAcknowledges() {
        template.publish("atomic", 7);

        clock.advance(Duration.ofHours(1));

        assertThat(receiver.seen()).containsExactly("7#1");
    }

    @Test
    void publishesFollowNestedAndSuspendedTransactions() {
        run(TransactionDefinition.PROPAGATION_REQUIRED, true, () -> {
            run(TransactionDefinition.PROPAGATION_NESTED, false, () -> template.publish("nest", 0));
            template.publish("nest", 1);
            run(TransactionDefinition.PROPAGATION_NESTED, false, () -> template.publish("nest", 2));
            run(TransactionDefinition.PROPAGATION_REQUIRES_NEW, false, () -> template.publish("nest", 3));
        });
        run(TransactionDefinition.PROPAGATION_REQUIRED, false, () -> {
            template.publish("nest", 4);
            run(TransactionDefinition.PROPAGATION_REQUIRES_NEW, true, () -> template.publish("nest", 5));
        });

        clock.settle();

        assertThat(cache.replay(Topics.of("nest"), Since.all()))
                .extracting(Message::text)
                .containsExactly("1", "5");
    }

    private void run(int propagation, boolean commit, Runnable work) {
        TransactionTemplate transaction = new TransactionTemplate(manager);
        transaction.setPropagationBehavior(propagation);
        transaction.executeWithoutResult(status -> {
            work.run();
            if (!commit) {
                status.setRollbackOnly();
            }
        });
    }
}
