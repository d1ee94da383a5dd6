package dev.topiccache.internal.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.TopicCacheException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.util.List;
import org.junit.jupiter.api.Test;

class WarningLogTest {
    private final WarningLog warning = new WarningLog(WarningLogTest.class);

    @Test
    void aFailureWhoseMethodsAllFailIsKnownByItsClass() {
        String name = Hostile.class.getName();

        assertThat(FailureText.forOperator(new Hostile())).isEqualTo(name);
        assertThat(FailureText.describe(new Hostile())).isEqualTo(name);
        assertThat(logged(() -> warning.log("It failed", new Hostile()))).containsExactly("It failed: " + name, name);
    }

    @Test
    void theLogShowsEveryFrameAndCauseWithoutTheirTexts() {
        Exception failure = at(new IllegalStateException("secret", at(new IOException("secret"), "read")), "a", "b");

        assertThat(logged(() -> warning.log("It failed", failure)))
                .containsExactly(
                        "It failed: java.lang.IllegalStateException at Host.a(Host.java:1)",
                        "java.lang.IllegalStateException",
                        "\tat Host.a(Host.java:1)",
                        "\tat Host.b(Host.java:1)",
                        "Caused by: java.io.IOException",
                        "\tat Host.read(Host.java:1)");
    }

    @Test
    void aFrequentKindOfFailureHidesNoOther() {
        List<String> lines = logged(() -> {
            for (String place : List.of("often", "often", "often", "rarely")) {
                warning.log("It failed", at(new IOException(), place));
            }
            warning.log("Something else");
        });

        assertThat(lines)
                .containsSubsequence(
                        "It failed: java.io.IOException at Host.often(Host.java:1)",
                        "It failed: java.io.IOException at Host.rarely(Host.java:1)",
                        "Something else")
                .containsOnlyOnce("\tat Host.often(Host.java:1)");
    }

    private static <E extends Throwable> E at(E failure, String... methods) {
        failure.setStackTrace(List.of(methods).stream()
                .map(method -> new StackTraceElement("Host", method, "Host.java", 1))
                .toArray(StackTraceElement[]::new));
        return failure;
    }

    private static List<String> logged(Runnable work) {
        PrintStream original = System.err;
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        System.setErr(new PrintStream(bytes, true, UTF_8));
        try {
            work.run();
        } finally {
            System.setErr(original);
        }
        return bytes.toString(UTF_8)
                .lines()
                .map(line -> line.replaceFirst(".*WarningLogTest - ", ""))
                .toList();
    }

    private static final class Hostile extends TopicCacheException {
        private static final long serialVersionUID = 1L;

        Hostile() {
            super("");
        }

        @Override
        public String getMessage() {
            throw new StackOverflowError();
        }

        @Override
        public synchronized Throwable getCause() {
            throw new IllegalStateException();
        }

        @Override
        public StackTraceElement[] getStackTrace() {
            throw new AssertionError();
        }
    }
}
