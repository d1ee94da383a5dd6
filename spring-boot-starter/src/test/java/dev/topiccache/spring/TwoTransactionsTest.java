package dev.topiccache.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.zaxxer.hikari.HikariDataSource;
import dev.topiccache.Draft;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testkit.Await;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.sql.DataSource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.test.util.TestPropertyValues;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.support.JdbcTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;
import org.springframework.transaction.support.DefaultTransactionStatus;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

/** Two transactions on one thread. The primary pool has auto-commit off, so it drops whatever nobody commits. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class TwoTransactionsTest {
    private final AnnotationConfigApplicationContext application = new AnnotationConfigApplicationContext();
    private final HikariDataSource pool = new HikariDataSource();
    private final JdbcTemplate jdbc = new JdbcTemplate(pool);
    private TopicTemplate template;
    private TransactionTemplate primary;
    private TransactionTemplate other;

    @BeforeAll
    void start(@TempDir Path folder) {
        String url = "jdbc:sqlite:" + folder.resolve("primary.db");
        pool.setJdbcUrl(url);
        pool.setAutoCommit(false);
        TestPropertyValues.of("spring.datasource.url=" + url).applyTo(application);
        application.registerBean(DataSource.class, () -> pool);
        application.registerBean(JdbcTransactionManager.class, () -> new JdbcTransactionManager(pool));
        application.register(TopicCacheAutoConfiguration.class);
        application.refresh();
        template = application.getBean(TopicTemplate.class);
        primary = new TransactionTemplate(application.getBean(JdbcTransactionManager.class));
        other = new TransactionTemplate(
                new JdbcTransactionManager(new DriverManagerDataSource("jdbc:sqlite:" + folder.resolve("other.db"))));
    }

    @AfterAll
    void stop() {
        application.close();
        pool.close();
    }

    @Test
    void callbacksOfThePrimaryInsideAnotherTransactionPublish() {
        other.executeWithoutResult(outer -> primary.executeWithoutResult(inner -> publishFromCallbacks("committed")));
        other.executeWithoutResult(outer -> primary.executeWithoutResult(inner -> {
            template.publish(Draft.of("undone", "body"));
            publishFromCallbacks("undone");
            inner.setRollbackOnly();
        }));

        Await.equal(List.of("afterCommit", "afterCompletion"), () -> texts("committed"));
        Await.equal(List.of("afterCompletion"), () -> texts("undone"));
    }

    @Test
    void callbacksOfAnotherTransactionInsideThePrimaryShareThePrimarysOutcome() {
        primary.executeWithoutResult(outer -> {
            other.executeWithoutResult(inner -> publishFromCallbacks("shared"));
            outer.setRollbackOnly();
        });
        primary.executeWithoutResult(outer -> other.executeWithoutResult(inner -> publishFromCallbacks("shared")));

        Await.equal(List.of("afterCommit", "afterCompletion"), () -> texts("shared"));
    }

    @Test
    void aResourceThatIsNoDatabaseCountsAsAnotherTransactionToo() {
        primary.executeWithoutResult(status -> jdbc.execute("CREATE TABLE work (id TEXT)"));
        // As the manager of a message broker does, this one keeps no JDBC connection on the thread.
        TransactionTemplate broker = new TransactionTemplate(new BrokerTransactions());

        primary.executeWithoutResult(outer -> {
            jdbc.update("INSERT INTO work VALUES ('unfinished')");
            broker.executeWithoutResult(inner -> publishFromCallbacks("broker"));
            outer.setRollbackOnly();
        });

        assertThat(jdbc.queryForList("SELECT id FROM work", String.class)).isEmpty();
    }

    @Test
    void aConnectionThatAnotherTransactionMerelyUsedIsNotJoined() {
        assertThatThrownBy(() -> other.executeWithoutResult(status -> {
                    jdbc.execute("SELECT 1");
                    template.publish(Draft.of("merely", "lost"));
                }))
                .hasMessageContaining("cannot join");
    }

    private void publishFromCallbacks(String topic) {
        TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
            @Override
            public void afterCommit() {
                template.publish(Draft.of(topic, "afterCommit"));
            }

            @Override
            public void afterCompletion(int status) {
                template.publish(Draft.of(topic, "afterCompletion"));
            }
        });
    }

    private List<String> texts(String topic) {
        List<String> texts = new ArrayList<>();
        application
                .getBean(TopicCache.class)
                .replay(Topics.of(topic), Since.all())
                .forEach(message -> texts.add(message.text()));
        return texts;
    }

    @SuppressWarnings("serial")
    private static final class BrokerTransactions extends AbstractPlatformTransactionManager {
        @Override
        protected Object doGetTransaction() {
            return new Object();
        }

        @Override
        protected void doBegin(Object transaction, TransactionDefinition definition) {
            TransactionSynchronizationManager.bindResource(this, transaction);
        }

        @Override
        protected void doCommit(DefaultTransactionStatus status) {}

        @Override
        protected void doRollback(DefaultTransactionStatus status) {}

        @Override
        protected void doCleanupAfterCompletion(Object transaction) {
            TransactionSynchronizationManager.unbindResource(this);
        }
    }
}
