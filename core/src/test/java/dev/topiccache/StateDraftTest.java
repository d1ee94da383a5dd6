package dev.topiccache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.entry;

import java.time.Duration;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The parts of a draft that serve topics as state. */
class StateDraftTest {
    private final Draft draft = Draft.of("t", "secret");

    @Test
    void aMapOfHeadersIsAddedInItsOrderAndCopied() {
        Map<String, String> added = new LinkedHashMap<>();
        added.put("z", "1");
        added.put("b", "replaced");
        added.put("c", "3");
        Draft before = draft.withHeader("a", "kept").withHeader("b", "old");
        Draft after = before.withHeaders(added);
        added.clear();

        assertThat(after.headers())
                .containsExactly(entry("a", "kept"), entry("b", "replaced"), entry("z", "1"), entry("c", "3"));
        assertThat(after.size()).isEqualTo(6 + 5 + 9 + 2 + 2);
        assertThat(before.withHeaders(Map.of()).id()).isNotEqualTo(before.id());
    }

    @Test
    void aBadMapOfHeadersIsRefused() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> draft.withHeaders(null))
                .withMessageContaining("headers");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> draft.withHeaders(Collections.singletonMap(null, "v")))
                .withMessageContaining("header name");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> draft.withHeaders(Collections.singletonMap("n", null)))
                .withMessageContaining("header value");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> draft.withHeaders(Map.of("a", "x".repeat(40_000), "b", "x".repeat(40_000))))
                .withMessageContaining("64 KiB");
    }

    @Test
    void anExpectedSequenceIsKeptAndMustNotBeNegative() {
        assertThat(draft.expectedSequence()).isEmpty();
        assertThat(draft.withExpectedSequence(0)
                        .withHeader("a", "1")
                        .withHeaders(Map.of())
                        .withTtl(Duration.ofDays(1))
                        .withIdempotencyKey("k")
                        .withScheduleKey("s")
                        .expectedSequence())
                .hasValue(0);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> draft.withExpectedSequence(-1))
                .withMessageContainingAll("expected sequence", "-1");
    }

    @Test
    void aTombstoneStaysOneAndTakesNoTtl() {
        Draft tombstone = Draft.tombstone("t")
                .withHeader("a", "1")
                .withHeaders(Map.of("b", "2"))
                .withIdempotencyKey("k")
                .withScheduleKey("s");

        assertThat(tombstone.isTombstone()).isTrue();
        assertThat(tombstone.payload()).isEmpty();
        assertThat(Draft.of("t", "").isTombstone()).isFalse();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> tombstone.withTtl(Duration.ofDays(1)))
                .withMessageContainingAll("tombstone", "TTL");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Draft.tombstone("a.*"))
                .withMessageContaining("topic");
    }
}
