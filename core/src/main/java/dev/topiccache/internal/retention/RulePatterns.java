package dev.topiccache.internal.retention;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.RetentionRule;
import dev.topiccache.internal.text.PatternOverlap;
import java.util.List;
import java.util.UUID;
import java.util.function.Predicate;

/** What follows from the patterns of the rules alone. */
final class RulePatterns {
    private RulePatterns() {}

    static boolean limitsSize(RetentionRule rule) {
        return rule.isCompacted()
                || rule.maxMessages().isPresent()
                || rule.maxBytes().isPresent();
    }

    /** Returns a number that changes whenever some topic's limits do. */
    static long fingerprintOfLimits(List<RetentionRule> rules) {
        return fingerprint(rules, RulePatterns::limitsSize);
    }

    /** Returns a number that changes whenever a topic comes under some kind of rule, or leaves it, or gets other limits. */
    static long fingerprint(List<RetentionRule> rules, Predicate<RetentionRule> kind) {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < rules.size(); i++) {
            RetentionRule rule = rules.get(i);
            // Any other rule matters only if it takes topics from a later one of that kind.
            if (rules.subList(i, rules.size()).stream()
                    .anyMatch(later -> kind.test(later)
                            && PatternOverlap.of(rule.pattern(), later.pattern())
                                    .isPresent())) {
                text.append("%s\n%s %s %s %s\n"
                        .formatted(
                                rule.pattern(),
                                kind.test(rule),
                                rule.isCompacted(),
                                rule.maxMessages().orElse(0),
                                rule.maxBytes().orElse(0)));
            }
        }
        return UUID.nameUUIDFromBytes(text.toString().getBytes(UTF_8)).getMostSignificantBits();
    }
}
