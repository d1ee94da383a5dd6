package dev.topiccache.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.Since;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TypedInputTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            90s                    | PT90S
            1h30m                  | PT90M
            1 hour and 30 minutes  | PT90M
            1.5H                   | PT90M
            '2\u00a0Weeks '        | PT336H
            250ms                  | PT0.25S
            pt5m                   | PT5M
            """)
    void readsDurations(String text, Duration expected) {
        assertThat(TypedAmounts.duration(text)).isEqualTo(expected);
        assertThat(TypedAmounts.duration(Fields.text(expected))).isEqualTo(expected);
        assertThat(TypedTimes.since(text.toLowerCase(Locale.ROOT).replace("pt5m", "5 min ago")))
                .isEqualTo(Since.ago(expected));
    }

    @ParameterizedTest
    @CsvSource({"500MB, 500000000", "1.5 GiB, 1610612736", "64Ki, 65536", "10 kb, 10000", "12 bytes, 12"})
    void readsSizes(String text, long bytes) {
        assertThat(TypedAmounts.size(text).bytes()).isEqualTo(bytes);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "2026-01-31T09:30:00Z",
                "2026-01-31 9:30 utc",
                "2026-01-31 10:30:00,000 +0100",
                "2026-01-31 10:30 Europe/Paris",
                "2026-01-31 04:30-05"
            })
    void readsTimes(String text) {
        assertThat(TypedTimes.since(text)).isEqualTo(Since.time(Instant.parse("2026-01-31T09:30:00Z")));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            duration | 30                             | with units
            duration | 1h30                           | with units
            duration | -5m                            | no sign
            duration | 1M                             | minutes or months
            duration | 2 years                        | number of days
            duration | 1,5h                           | with a point
            duration | 99999999999999999999d          | too large
            size     | 500                            | with a unit
            size     | 10G                            | GB for powers of 1000
            size     | 1.500 MB                       | thousands or a fraction
            count    | 1.000                          | whole number
            count    | 0                              | above 0
            since    | 10                             | needs a unit
            since    | 20260131                       | needs a unit
            since    | 1769851800000                  | milliseconds
            since    | 01/02/2026                     | year first
            since    | 2026-01-31 09:30               | its zone
            since    | 2026-01-31 09:30 PM            | its zone
            since    | 2026-02-30 UTC                 | no such date
            since    | 2026-10-25 02:30 Europe/Paris  | clocks changed
            """)
    void refusesWithTheCause(String kind, String text, String cause) {
        Map<String, Function<String, Object>> readers = Map.of(
                "duration",
                TypedAmounts::duration,
                "size",
                TypedAmounts::size,
                "count",
                TypedAmounts::count,
                "since",
                TypedTimes::since);

        assertThatThrownBy(() -> readers.get(kind).apply(text))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessageContaining(cause);
    }
}
