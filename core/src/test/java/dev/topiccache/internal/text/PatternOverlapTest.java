package dev.topiccache.internal.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Topics;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

class PatternOverlapTest {
    @Test
    void matchesExactlyTheTopicsThatBothPatternsDo() {
        List<String> topics = ofLevels(4, List.of("a", "b"));
        List<String> patterns = ofLevels(3, List.of("a", "b", "*", ">")).stream()
                .filter(pattern -> !pattern.contains(">."))
                .toList();
        for (String first : patterns) {
            for (String second : patterns) {
                Optional<Topics> common = PatternOverlap.of(first, second).map(Topics::matching);
                assertThat(topics.stream()
                                .filter(topic ->
                                        common.isPresent() && common.get().matches(topic)))
                        .as("%s and %s", first, second)
                        .isEqualTo(topics.stream()
                                .filter(Topics.matching(first)::matches)
                                .filter(Topics.matching(second)::matches)
                                .toList());
            }
        }
    }

    private static List<String> ofLevels(int most, List<String> levels) {
        List<String> all = new ArrayList<>(levels);
        if (most > 1) {
            ofLevels(most - 1, levels).forEach(rest -> levels.forEach(level -> all.add(level + "." + rest)));
        }
        return all;
    }
}
