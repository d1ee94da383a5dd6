package dev.topiccache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.entry;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class DraftTest {
    private final Draft draft = Draft.of("t", "secret");

    static Stream<Arguments> badNames() {
        return Stream.of(
                Arguments.of(null, "null"),
                Arguments.of("", "empty"),
                Arguments.of("x".repeat(256), "255"),
                Arguments.of("é".repeat(128), "255"),
                Arguments.of("a\0", "U+0000"),
                Arguments.of("a\n", "U+000A"),
                Arguments.of("\u0085", "control"),
                Arguments.of("a\uDC00", "lone surrogate"));
    }

    @ParameterizedTest(name = "{index}: {1}")
    @MethodSource("badNames")
    void topicsKeysAndHeaderNamesFollowOneRule(String name, String cause) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Draft.of(name, ""))
                .withMessageContainingAll("topic", cause);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> draft.withIdempotencyKey(name))
                .withMessageContainingAll("idempotency key", cause);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> draft.withScheduleKey(name))
                .withMessageContainingAll("schedule key", cause);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> draft.withHeader(name, ""))
                .withMessageContainingAll("header name", cause);
    }

    @ParameterizedTest
    @ValueSource(strings = {"*", ">", "a.*", "a.>.b"})
    void aTopicHasNoWildcardLevel(String topic) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Draft.of(topic, ""))
                .withMessageContaining("wildcard");
    }

    @Test
    void eachChangeMakesANewIdAndKeepsTheRest() {
        Draft header = draft.withHeader("h", "v");
        Draft ttl = header.withTtl(Duration.ofMinutes(1));
        Draft key = ttl.withIdempotencyKey("i");
        Draft all = key.withScheduleKey("s");

        assertThat(Stream.of(draft, header, ttl, key, all).map(Draft::id)).doesNotHaveDuplicates();
        assertThat(List.of(all.headers(), all.ttl(), all.idempotencyKey(), all.scheduleKey()))
                .containsExactly(
                        Map.of("h", "v"), Optional.of(Duration.ofMinutes(1)), Optional.of("i"), Optional.of("s"));
        assertThat(draft.headers()).isEmpty();
    }

    @Test
    void idsRiseAndEndInRandomCharacters() {
        List<String> ids =
                Stream.generate(() -> Draft.of("t", "").id()).limit(10_000).toList();
        assertThat(ids).isSorted().allMatch(id -> id.matches("[0-9A-HJKMNP-TV-Z]{26}"));
        assertThat(ids.stream().map(id -> id.substring(13)).distinct()).hasSize(10_000);
    }

    @Test
    void itsPayloadCannotBeChangedFromOutside() {
        byte[] bytes = {1, 2};
        Draft binary = Draft.of("t", bytes);
        bytes[0] = 9;
        binary.payload()[1] = 9;
        assertThat(binary.payload()).containsExactly(1, 2);
    }

    @Test
    void aReplacedHeaderKeepsItsPlaceAndCountsOnce() {
        Draft changed = draft.withHeader("b", "long value").withHeader("a", "€").withHeader("b", "");
        assertThat(changed.headers()).containsExactly(entry("b", ""), entry("a", "€"));
        assertThat(changed.size()).isEqualTo(6 + 1 + 4);
    }

    @Test
    void addingAHeaderDoesNotCopyTheOthers() {
        List<String> names = IntStream.range(0, 16_384)
                .mapToObj(i -> Integer.toString(i + 46_656, 36))
                .toList();
        long before = Allocations.ofThisThread();

        Draft full = draft;
        for (String name : names) {
            full = full.withHeader(name, "");
        }

        assertThat((Allocations.ofThisThread() - before) / names.size()).isLessThan(4000);
        assertThat(List.copyOf(full.headers().keySet())).isEqualTo(names);
        assertThat(full.size()).isEqualTo(6 + 65_536);
    }

    @Property(seed = "1", tries = 200)
    void everyDraftOfAChainKeepsItsOwnHeaders(@ForAll List<@IntRange(max = 30) Integer> names) {
        List<Draft> drafts = new ArrayList<>(List.of(draft));
        List<Map<String, String>> expected = new ArrayList<>(List.of(Map.of()));
        for (int i = 0; i < names.size(); i++) {
            // Every third one branches off an earlier draft, as from a template.
            int parent = i % 3 == 2 ? i - 1 : i;
            drafts.add(drafts.get(parent).withHeader("h" + names.get(i), "v" + i));
            expected.add(new LinkedHashMap<>(expected.get(parent)));
            expected.get(i + 1).put("h" + names.get(i), "v" + i);
        }

        assertThat(drafts.stream().map(each -> each.headers().toString()))
                .isEqualTo(expected.stream().map(Map::toString).toList());
    }

    @Test
    void refusesWhatIsTooLargeOrWouldNotSurviveUtf8() {
        Draft full = draft.withHeader("h", "x".repeat(65_535));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> full.withHeader("i", ""))
                .withMessageContaining("64 KiB");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Draft.of("t", new byte[(64 << 20) + 1]))
                .withMessageContaining("64 MiB");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Draft.of("t", "secret\uD800"))
                .withMessageContaining("lone surrogate")
                .withMessageNotContaining("secret");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> draft.withHeader("h", "secret\uD800"))
                .withMessageContaining("lone surrogate")
                .withMessageNotContaining("secret");
    }

    @Test
    void aTtlIsPositiveAndBounded() {
        for (Duration ttl :
                Arrays.asList(Duration.ZERO, Duration.ofSeconds(-1), Duration.ofSeconds(Long.MAX_VALUE), null)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> draft.withTtl(ttl))
                    .withMessageContaining("TTL");
        }
    }

    @Test
    void contentsStayOutOfToString() {
        Draft full =
                draft.withHeader("h", "secret").withIdempotencyKey("secret").withScheduleKey("secret");
        Message message = new Message(full.id(), new Marker(1, 1, 1), "t", full.headers(), full.payload(), Instant.MAX);
        assertThat(full + " " + message).contains(full.id()).doesNotContain("secret");
    }
}
