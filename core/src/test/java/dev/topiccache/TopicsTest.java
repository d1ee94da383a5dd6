package dev.topiccache;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TopicsTest {
    @ParameterizedTest
    @CsvSource({
        "a.*,a.b,true",
        "a.*,a,false",
        "a.*,a.b.c,false",
        "a.*,a.,true",
        "a.>,a,false",
        "a.>,a.b.c,true",
        "*,a,true",
        "*,a.b,false",
        "*.b,a.b,true",
        "a.*,A.b,false",
        "a*,ab,false",
        "a*,a*,true",
        ">,a.b,true"
    })
    void aStarIsOneLevelAndAnAngleOneOrMore(String pattern, String topic, boolean matches) {
        assertThat(Topics.matching(pattern).matches(topic)).isEqualTo(matches);
    }

    @Property(seed = "1")
    void patternsAgreeWithRegularExpressions(
            @ForAll("patternLists") List<String> patterns, @ForAll("topics") String topic) {
        boolean expected = patterns.stream()
                .anyMatch(pattern -> topic.matches(
                        pattern.replace(".", "\\.").replace("*", "[^.]*").replace(">", ".*")));
        assertThat(Topics.matching(patterns).matches(topic)).isEqualTo(expected);
    }

    @Provide
    Arbitrary<String> topics() {
        return levels("a", "b", "");
    }

    @Provide
    Arbitrary<List<String>> patternLists() {
        return Combinators.combine(levels("a", "b", "", "*"), Arbitraries.of("", ".>"))
                .as(String::concat)
                .list()
                .ofMinSize(1)
                .ofMaxSize(4);
    }

    private static Arbitrary<String> levels(String... choices) {
        return Arbitraries.of(choices)
                .list()
                .ofMinSize(1)
                .ofMaxSize(3)
                .map(levels -> String.join(".", levels))
                .filter(name -> !name.isEmpty());
    }

    @Property(seed = "1")
    void levelMakesAnyTextOneLevelOfItsOwn(@ForAll("awkward") String text, @ForAll("awkward") String other) {
        String topic = "user." + Topics.level(text);
        assertThat(Topics.matching("user.*").matches(Draft.of(topic, "").topic()))
                .isTrue();
        assertThat(Topics.matching(topic).matches("user." + Topics.level(other)))
                .isEqualTo(text.equals(other));
    }

    @Provide
    Arbitrary<String> awkward() {
        return Arbitraries.of(".", "*", ">", "%", "2E", "%2E", "\0", "\u0085", "\uD800", "\uDC00", "uD800", "é")
                .list()
                .ofMaxSize(3)
                .map(pieces -> String.join("", pieces));
    }

    @Test
    void memoryFollowsThePatternsAndNotTheirLevels() {
        String levels = ".a".repeat(119);
        List<String> patterns =
                IntStream.range(0, 10_000).mapToObj(i -> i + levels + ".*").toList();
        long before = Allocations.ofThisThread();

        Topics topics = Topics.matching(patterns);

        assertThat((Allocations.ofThisThread() - before) / patterns.size()).isLessThan(2000);
        assertThat(List.of(topics.matches(9999 + levels + ".b"), topics.matches(9999 + levels)))
                .containsExactly(true, false);
    }

    @Test
    void aMistypedPatternStaysANameAndIsLoggedOnceForEachUse() {
        PrintStream original = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, UTF_8));
        try {
            for (int i = 0; i < 2; i++) {
                assertThat(Topics.matching("ledger*")).isEqualTo(Topics.of("ledger*"));
                assertThat(RetentionRule.matching("ledger*").pattern()).isEqualTo("ledger*");
                assertThat(Topics.of("named*").names()).containsExactly("named*");
            }
        } finally {
            System.setErr(original);
        }

        assertThat(log.toString(UTF_8).lines().filter(line -> line.contains("topic pattern")))
                .hasSize(2)
                .allMatch(line -> line.contains("WARN"))
                .allMatch(line -> line.contains("\"ledger*\" is probably meant to be \"ledger.>\""));
    }

    @Test
    void aPatternWithoutAWildcardIsAName() {
        assertThat(Topics.matching("b", "a", "a"))
                .isEqualTo(Topics.of("a", "b"))
                .hasSameHashCodeAs(Topics.of("a", "b"));
        assertThat(Topics.matching("a", "b.*").names()).containsExactly("a");
        assertThat(Topics.matching("a", "b.*").patterns()).containsExactly("b.*");
        assertThat(Topics.matching(">")).isEqualTo(Topics.all());
    }

    @Test
    void refusesBadSelectionsWithTheCause() {
        assertThatIllegalArgumentException().isThrownBy(Topics::of).withMessageContaining("between 1 and 10000");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Topics.matching(Collections.nCopies(10_001, "a")))
                .withMessageContaining("10000");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Topics.of("a.*"))
                .withMessageContaining("Topics.matching");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Topics.matching("a.>.b"))
                .withMessageContaining("before its last level");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Topics.of("a", null))
                .withMessageContaining("null");
    }
}
