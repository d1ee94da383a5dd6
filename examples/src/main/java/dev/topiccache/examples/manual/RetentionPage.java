package dev.topiccache.examples.manual;

import dev.topiccache.Page;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicInfo;
import dev.topiccache.micrometer.TopicCacheMetrics;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;

/** The snippets of docs/retention.md. */
final class RetentionPage {
    private RetentionPage() {}

    static void limit(TopicCache cache) {
        Retention retention = Retention.defaults()
                .withDefaultAge(Duration.ofDays(2))
                .withRule(RetentionRule.matching("presence.*").withMaxMessages(1))
                .withRule(RetentionRule.matching("audit.>").withMaxAge(Duration.ofDays(90)))
                .withMaxBytes(10L << 30, Retention.WhenFull.DROP_OLDEST);
        cache.admin().setRetention(retention);
    }

    static void change(TopicCache cache) {
        cache.admin()
                .updateRetention(retention -> retention
                        .withRuleReplaced(RetentionRule.matching("jobs.>").untilAcknowledged())
                        .withoutRule("presence.*"));
    }

    static void listTopics(TopicCache cache) {
        String token = null;
        do {
            Page<TopicInfo> page = cache.admin().topics("orders.", 100, token);
            for (TopicInfo topic : page.items()) {
                System.out.println(topic.name() + ": " + topic.messages());
            }
            token = page.nextToken().orElse(null);
        } while (token != null);
    }

    static void measure(TopicCache cache, MeterRegistry registry) {
        new TopicCacheMetrics(cache).bindTo(registry);
    }
}
