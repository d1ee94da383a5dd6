package dev.topiccache;

import dev.topiccache.internal.text.Checks;
import dev.topiccache.internal.text.PatternWarnings;
import dev.topiccache.internal.text.TopicPatterns;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Which topics to read: names, patterns or all. Immutable and thread-safe.
 *
 * <p>Dots separate a topic's levels. In a pattern, a level that is {@code *} stands for exactly one level, and a last
 * level that is {@code >} for one or more. So {@code orders.*} matches {@code orders.42}, and {@code orders.>} also
 * matches {@code orders.42.paid}. Letter case counts. A level may be empty: {@code orders.} and {@code a..b} are topics
 * of two and three levels, and {@code *} stands for an empty level too.
 *
 * <p>Nothing else is a wildcard. A pattern such as {@code audit*}, {@code audit.**} or {@code audit.#} is a name, and a
 * warning with the pattern that was probably meant is logged once. Select a topic that has such a name with {@link #of}.
 */
public final class Topics {
    private static final int MAX_ENTRIES = 10_000;
    private static final int FEW_ENTRIES = 8;
    private static final PatternWarnings WARNINGS =
            new PatternWarnings(warning -> LoggerFactory.getLogger(Topics.class).warn(warning));
    private static final Topics ALL = new Topics(Set.of(), Set.of(">"));

    private final Set<String> names;
    private final Set<String> patterns;
    private final TopicPatterns<String> tree = new TopicPatterns<>();
    private final boolean all;

    private Topics(Set<String> names, Set<String> patterns) {
        this.names = frozen(names);
        this.patterns = frozen(patterns);
        this.all = patterns.contains(">");
        patterns.forEach(pattern -> tree.add(pattern, pattern));
    }

    /** {@code Set.copyOf} is the smaller, but it searches through all names whose hash codes are equal or close. */
    private static Set<String> frozen(Set<String> own) {
        return own.size() <= FEW_ENTRIES ? Set.copyOf(own) : Collections.unmodifiableSet(own);
    }

    /**
     * Selects topics by name.
     *
     * @param names 1 to 10,000 topics
     * @return the selection
     * @throws IllegalArgumentException if there are none or too many, or one is not a valid topic
     */
    public static Topics of(String... names) {
        return of(Arrays.asList(Checks.present(names, "topics")));
    }

    /**
     * Selects topics by name.
     *
     * @param names 1 to 10,000 topics
     * @return the selection
     * @throws IllegalArgumentException if there are none or too many, or one is not a valid topic
     */
    public static Topics of(Collection<String> names) {
        Checks.between(Checks.present(names, "topics").size(), 1, MAX_ENTRIES, "the number of topics");
        names.forEach(Checks::topic);
        return new Topics(new HashSet<>(names), Set.of());
    }

    /**
     * Selects topics by pattern. A pattern without a wildcard is a name.
     *
     * @param patterns 1 to 10,000 patterns
     * @return the selection
     * @throws IllegalArgumentException if there are none or too many, or one is not a valid pattern
     */
    public static Topics matching(String... patterns) {
        return matching(Arrays.asList(Checks.present(patterns, "topic patterns")));
    }

    /**
     * Selects topics by pattern. A pattern without a wildcard is a name.
     *
     * @param patterns 1 to 10,000 patterns
     * @return the selection
     * @throws IllegalArgumentException if there are none or too many, or one is not a valid pattern
     */
    public static Topics matching(Collection<String> patterns) {
        Checks.between(
                Checks.present(patterns, "topic patterns").size(), 1, MAX_ENTRIES, "the number of topic patterns");
        Set<String> plain = new HashSet<>();
        Set<String> wild = new HashSet<>();
        for (String pattern : patterns) {
            (TopicPatterns.hasWildcard(WARNINGS.checked(pattern)) ? wild : plain).add(pattern);
        }
        return wild.contains(">") ? ALL : new Topics(plain, wild);
    }

    /**
     * Selects topics by patterns that a person has typed. It is {@link #matching}, but refuses what that warns of.
     *
     * @param patterns 1 to 10,000 patterns
     * @return the selection
     * @throws IllegalArgumentException also for a pattern such as {@code audit*}, naming the one that was probably meant
     */
    public static Topics parse(Collection<String> patterns) {
        Checks.present(patterns, "topic patterns").forEach(PatternWarnings::refuseIfDoubtful);
        return matching(patterns);
    }

    /** {@return every topic, which is the pattern {@code >}} */
    public static Topics all() {
        return ALL;
    }

    /**
     * Escapes any text into exactly one level, as in {@code "inbox." + Topics.level(email)}. Different texts give
     * different levels. Dots, wildcards, {@code %} and control characters become {@code %XX}, a lone surrogate becomes
     * {@code %uXXXX}, and empty text becomes {@code %}. The whole topic must still fit in 255 bytes.
     *
     * @param text any text
     * @return the level
     */
    public static String level(String text) {
        if (Checks.present(text, "level").isEmpty()) {
            return "%";
        }
        StringBuilder level = new StringBuilder();
        text.codePoints().forEach(point -> {
            if (".*>%".indexOf(point) >= 0 || Character.isISOControl(point)) {
                level.append(String.format(Locale.ROOT, "%%%02X", point));
            } else if (Character.getType(point) == Character.SURROGATE) {
                level.append(String.format(Locale.ROOT, "%%u%04X", point));
            } else {
                level.appendCodePoint(point);
            }
        });
        return level.toString();
    }

    /**
     * Tests a topic.
     *
     * @param topic a topic's name
     * @return whether it is selected
     */
    public boolean matches(String topic) {
        return all || names.contains(topic) || tree.anyMatch(topic, pattern -> true);
    }

    /** {@return the topics selected by name, in no order} */
    public Set<String> names() {
        return names;
    }

    /** {@return the patterns that have a wildcard, in no order} */
    public Set<String> patterns() {
        return patterns;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Topics that && names.equals(that.names) && patterns.equals(that.patterns);
    }

    @Override
    public int hashCode() {
        return 31 * names.hashCode() + patterns.hashCode();
    }

    @Override
    public String toString() {
        int more = names.size() + patterns.size() - 10;
        return Stream.concat(names.stream(), patterns.stream())
                .sorted()
                .limit(10)
                .collect(Collectors.joining(", ", "Topics[", more > 0 ? " and " + more + " more]" : "]"));
    }
}
