package dev.topiccache.benchmarks.contender;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class HandledTest {
    private static void check(Handled handled, long... numbers) {
        LongStream.of(numbers).forEach(number -> handled.accept(Workload.payload(number)));
        handled.check();
    }

    @Test
    void eachMessageMustComeOnceInAnyOrder() {
        assertThatCode(() -> check(new Handled(10, 3), 12, 10, 11)).doesNotThrowAnyException();
        assertThatIllegalStateException()
                .isThrownBy(() -> check(new Handled(10, 3), 10, 11, 11))
                .withMessage("message 11 was handled twice");
        assertThatIllegalStateException()
                .isThrownBy(() -> check(new Handled(10, 3), 10, 11, 13))
                .withMessage("message 13 was not expected");
        assertThatIllegalStateException()
                .isThrownBy(() -> check(new Handled(10, 3), 10, 11))
                .withMessageContaining("no worker got");
    }

    @Test
    void withOrderPerTopicOnlyDifferentTopicsMayOvertakeEachOther() {
        assertThatCode(() -> check(new Handled(10, 4, 2), 11, 13, 10, 12)).doesNotThrowAnyException();
        assertThatIllegalStateException()
                .isThrownBy(() -> check(new Handled(10, 4, 2), 10, 13, 11, 12))
                .withMessage("message 13 overtook the one before it on its topic");
    }
}
