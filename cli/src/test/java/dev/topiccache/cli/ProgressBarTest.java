package dev.topiccache.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ProgressBarTest {
    /** A carriage return goes back only to the start of a wrapped line's last row, so each redraw would leave a row. */
    @ParameterizedTest
    @ValueSource(ints = {55, 60, 78, 80, 200})
    void aRedrawnLineFitsTheScreen(int columns) {
        StringWriter screen = new StringWriter();
        try (ProgressBar bar = new ProgressBar(new PrintWriter(screen), true, () -> columns)) {
            bar.show("removing", 14_000, 100_000);
            bar.show("removing", 100_000, 100_000);
        }

        assertThat(screen.toString().strip().split("\r"))
                .hasSize(2)
                .allSatisfy(line -> assertThat(line).startsWith("removing").hasSizeLessThan(columns));
        assertThat(screen.toString()).containsSubsequence("-]  14%", "14,000", "#] 100%", "100,000");
    }
}
