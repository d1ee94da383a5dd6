package dev.topiccache;

import static dev.topiccache.Retention.WhenFull.DROP_OLDEST;
import static dev.topiccache.Retention.WhenFull.REFUSE_NEW;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RetentionTest {
    private final Retention defaults = Retention.defaults();
    private final RetentionRule rule = RetentionRule.matching("a.*");

    @Test
    void theDefaultsAreAWeekWithNoLimitsAndADayForKeys() {
        assertThat(defaults.defaultAge()).hasDays(7);
        assertThat(defaults.idempotencyWindow()).hasHours(24);
        assertThat(defaults.maxBytes()).isEmpty();
        assertThat(defaults.rules()).isEmpty();
    }

    @Test
    void everySettingTakesPartInEquality() {
        Supplier<List<Retention>> variants = () -> List.of(
                defaults,
                defaults.withDefaultAge(Duration.ofDays(1)),
                defaults.withIdempotencyWindow(Duration.ofHours(1)),
                defaults.withMaxBytes(1, DROP_OLDEST),
                defaults.withMaxBytes(1, REFUSE_NEW),
                defaults.withRule(rule),
                defaults.withRule(rule.withMaxAge(Duration.ofDays(1))),
                defaults.withRule(rule.withMaxBytes(1)),
                defaults.withRule(rule.withMaxMessages(1)));
        assertThat(variants.get())
                .doesNotHaveDuplicates()
                .isEqualTo(variants.get())
                .hasSameHashCodeAs(variants.get());
    }

    @Test
    void refusesLimitsThatAreNotPositiveByName() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> defaults.withDefaultAge(Duration.ZERO))
                .withMessageContaining("defaultAge");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> defaults.withIdempotencyWindow(Duration.ofDays(-1)))
                .withMessageContaining("idempotencyWindow");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> defaults.withMaxBytes(0, REFUSE_NEW))
                .withMessageContaining("maxBytes");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> rule.withMaxAge(Duration.ZERO))
                .withMessageContaining("maxAge");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> rule.withMaxMessages(0))
                .withMessageContaining("maxMessages");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> rule.withMaxBytes(-1))
                .withMessageContaining("maxBytes");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> RetentionRule.matching(">.a"))
                .withMessageContaining("before its last level");
    }

    @Test
    void refusesACompactedRuleWithALimitThatContradictsItInEitherOrder() {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> rule.compacted().withMaxMessages(2))
                .withMessageContainingAll("a.*", "compacted", "maxMessages=2");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> rule.withMaxBytes(9).compacted())
                .withMessageContainingAll("compacted", "maxBytes=9");
        assertThat(rule.withMaxMessages(1).compacted().isCompacted()).isTrue();
        assertThat(rule.compacted()).isNotEqualTo(rule).isNotEqualTo(rule.untilAcknowledged());
        assertThatIllegalArgumentException()
                .isThrownBy(() -> rule.compacted().untilAcknowledged())
                .withMessageContainingAll("compacted", "untilAcknowledged");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> rule.untilAcknowledged().compacted())
                .withMessageContainingAll("compacted", "untilAcknowledged");
    }

    @Test
    void replacesARuleInItsPlaceAndRemovesOneByItsPattern() {
        RetentionRule wide = RetentionRule.matching(">");
        Retention both = defaults.withRuleReplaced(rule).withRuleReplaced(wide);

        assertThat(both.withRuleReplaced(rule.compacted()).rules()).containsExactly(rule.compacted(), wide);
        assertThat(both.withoutRule("a.*").rules()).containsExactly(wide);
        assertThat(both.withoutRule("a.b")).isEqualTo(both);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> both.withRuleReplaced(RetentionRule.matching("b")))
                .withMessageContaining("never apply");
    }

    @Test
    void refusesATopicLimitAboveTheStoresInEitherOrder() {
        RetentionRule large = rule.withMaxBytes(11);
        assertThatIllegalArgumentException()
                .isThrownBy(() -> defaults.withMaxBytes(10, REFUSE_NEW).withRule(large))
                .withMessageContaining("a.*");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> defaults.withRule(large).withMaxBytes(10, REFUSE_NEW))
                .withMessageContaining("a.*");
    }

    @ParameterizedTest
    @CsvSource({"a.*,a.b", "a.*,a.*", "a.>,a.*.c", ">,a.>", "*.>,a.>"})
    void refusesARuleThatCouldNeverApply(String earlier, String later) {
        Retention first = defaults.withRule(RetentionRule.matching(earlier));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> first.withRule(RetentionRule.matching(later)))
                .withMessageContaining("never apply");
    }

    @ParameterizedTest
    @CsvSource({"a.b,a.*", "a.*,a.>", "a.>,a", "a.*,*.b", "*,>"})
    void keepsRulesThatOnlyOverlapInTheirOrder(String earlier, String later) {
        Retention both = defaults.withRule(RetentionRule.matching(earlier)).withRule(RetentionRule.matching(later));
        assertThat(both.rules()).extracting(RetentionRule::pattern).containsExactly(earlier, later);
    }
}
