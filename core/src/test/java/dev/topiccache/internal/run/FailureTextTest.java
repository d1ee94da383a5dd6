package dev.topiccache.internal.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;

class FailureTextTest {
    @Test
    void anOperatorGetsTheRootCauseEvenIfTheCausesLoop() {
        IOException root = new IOException("disk");
        Exception failure = new IllegalStateException("order", new RuntimeException("between", root));
        root.initCause(failure);

        assertThat(FailureText.forOperator(failure))
                .isEqualTo("java.lang.IllegalStateException: order; root cause: java.io.IOException: disk");
        assertThat(FailureText.forOperator(new RuntimeException(new IOException("disk"))))
                .isEqualTo("java.lang.RuntimeException: java.io.IOException: disk");
    }

    @Test
    void aLongTextLeavesRoomForTheRootCause() {
        assertThat(FailureText.forOperator(new RuntimeException("x".repeat(5000), new IOException("disk"))))
                .hasSize(1000)
                .endsWith("xxx...; root cause: java.io.IOException: disk");
        assertThat(FailureText.forOperator(new RuntimeException("x".repeat(5000), new IOException("y".repeat(5000)))))
                .hasSize(1003)
                .contains("xxx...; root cause: java.io.IOException: yyy");
    }
}
