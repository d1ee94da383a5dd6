package dev.topiccache.internal.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;

class TopicPatternsTest {
    private static final List<String> LEVELS = List.of("a", "ab", "a*", "");
    private static final List<String> TOPICS = topics();

    /** Returns every topic of up to five levels, the shorter ones first. One of the levels is in no pattern. */
    private static List<String> topics() {
        List<String> levels = new ArrayList<>(LEVELS);
        levels.add("other");
        List<String> topics = new ArrayList<>(levels);
        for (int i = 0; topics.get(i).split("\\.", -1).length < 5; i++) {
            for (String level : levels) {
                topics.add(topics.get(i) + "." + level);
            }
        }
        return topics.stream().filter(topic -> !topic.isEmpty()).toList();
    }

    @Provide
    Arbitrary<String> patterns() {
        return Combinators.combine(
                        Arbitraries.oneOf(Arbitraries.of(LEVELS), Arbitraries.of("a", "*"))
                                .list()
                                .ofMinSize(1)
                                .ofMaxSize(3),
                        Arbitraries.of("", ".>"))
                .as((levels, end) -> String.join(".", levels) + end)
                .filter(pattern -> !pattern.isEmpty());
    }

    @Provide
    Arbitrary<List<String>> changes() {
        return patterns().list().ofMaxSize(60);
    }

    @Property(seed = "1", tries = 40)
    void offersExactlyThePatternsThatFitWhileTheyComeAndGo(@ForAll("changes") List<String> changes) {
        TopicPatterns<String> tree = new TopicPatterns<>();
        Set<String> present = new HashSet<>();
        for (String pattern : changes) {
            tree.remove(pattern, pattern);
            if (!present.remove(pattern)) {
                present.add(pattern);
                tree.add(pattern, pattern);
            }
        }

        for (String topic : TOPICS.subList(0, 780)) {
            List<String> offered = new ArrayList<>();
            tree.anyMatch(topic, pattern -> !offered.add(pattern));
            assertThat(offered.stream().sorted().toList())
                    .isEqualTo(present.stream()
                            .filter(pattern -> fits(pattern, topic))
                            .sorted()
                            .toList());
        }
    }

    @Property(seed = "1", tries = 200)
    void aPatternCoversAnotherIfItTakesAllOfItsTopics(
            @ForAll("patterns") String wide, @ForAll("patterns") String narrow) {
        assertThat(TopicPatterns.covers(wide, narrow))
                .isEqualTo(TOPICS.stream().noneMatch(topic -> fits(narrow, topic) && !fits(wide, topic)));
    }

    @Test
    void aTextOfWildcardsMeetsEachPatternOnce() {
        TopicPatterns<Integer> tree = new TopicPatterns<>();
        for (int levels = 1; levels <= 12; levels++) {
            tree.add("*.".repeat(levels) + "x", levels);
        }
        List<Integer> offered = new ArrayList<>();

        tree.anyMatch("*.".repeat(12) + "x", value -> !offered.add(value));

        assertThat(offered).containsExactly(12);
    }

    private static boolean fits(String pattern, String topic) {
        String[] wanted = pattern.split("\\.", -1);
        String[] levels = topic.split("\\.", -1);
        for (int i = 0; i < Math.min(wanted.length, levels.length); i++) {
            if (wanted[i].equals(">")) {
                return true;
            }
            if (!wanted[i].equals("*") && !wanted[i].equals(levels[i])) {
                return false;
            }
        }
        return wanted.length == levels.length;
    }
}
