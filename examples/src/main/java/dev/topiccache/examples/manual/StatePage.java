package dev.topiccache.examples.manual;

import dev.topiccache.Draft;
import dev.topiccache.Message;
import dev.topiccache.RetentionRule;
import dev.topiccache.TopicCache;
import java.util.Map;
import java.util.Optional;

/** The snippets of docs/state.md that are not from the feature flags. */
final class StatePage {
    private StatePage() {}

    static Optional<Message> setGetAndDelete(TopicCache cache) {
        RetentionRule rule = RetentionRule.matching("flags.*").compacted();
        cache.admin().updateRetention(retention -> retention.withRuleReplaced(rule));

        cache.publish(Draft.of("flags.search", "on").withHeaders(Map.of("by", "ann")));
        Optional<Message> value = cache.latest("flags.search"); // on
        cache.publish(Draft.tombstone("flags.search"));
        return value;
    }
}
