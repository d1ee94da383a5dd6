package dev.topiccache.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.TopicCache;
import dev.topiccache.testing.MySqlProcess;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

@Tag("external")
class MySqlSetupTest {
    @Test
    void aServerThatDoesNotFlushStopsTheStartUnlessAPropertyAllowsIt() {
        try (MySqlProcess lax = MySqlProcess.create("--innodb-flush-log-at-trx-commit=2")) {
            ApplicationContextRunner application = new ApplicationContextRunner()
                    .withConfiguration(AutoConfigurations.of(TopicCacheAutoConfiguration.class))
                    .withPropertyValues("topiccache.url=" + lax.url());

            application.run(context -> assertThat(context)
                    .getFailure()
                    .rootCause()
                    .hasMessageContainingAll(
                            "innodb_flush_log_at_trx_commit", "topiccache.allow-unflushed-commits=true"));
            application
                    .withPropertyValues("topiccache.allow-unflushed-commits=true")
                    .run(context -> context.getBean(TopicCache.class).publish("t", "a"));

            assertThat(lax.sql().number("SELECT count(*) FROM topiccache_messages"))
                    .isOne();
        }
    }
}
