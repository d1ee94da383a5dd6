package dev.topiccache.internal.retention;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.RetentionRule;
import java.util.List;
import java.util.UUID;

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
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < rules.size(); i++) {
            RetentionRule rule = rules.get(i);
            // A rule without limits matters only if it takes topics from a later one that has some.
            if (rules.subList(i, rules.size()).stream()
                    .anyMatch(later -> limitsSize(later) && overlap(rule.pattern(), later.pattern()))) {
                text.append("%s\n%s %s %s\n"
                        .formatted(
                                rule.pattern(),
                                rule.isCompacted(),
                                rule.maxMessages().orElse(0),
                                rule.maxBytes().orElse(0)));
            }
        }
        return UUID.nameUUIDFromBytes(text.toString().getBytes(UTF_8)).getMostSignificantBits();
    }

    /** Tells whether some topic fits both patterns. */
    static boolean overlap(String first, String second) {
        String[] left = first.split("\\.", -1);
        String[] right = second.split("\\.", -1);
        for (int i = 0; i < Math.min(left.length, right.length); i++) {
            if (left[i].equals(">") || right[i].equals(">")) {
                return true;
            }
            if (!left[i].equals(right[i]) && !left[i].equals("*") && !right[i].equals("*")) {
                return false;
            }
        }
        return left.length == right.length;
    }
}
