package dev.topiccache;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecurrenceTest {
    private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");

    private static List<String> runs(Recurrence recurrence, String after, int count) {
        return Stream.iterate(recurrence.next(Instant.parse(after)), recurrence::next)
                .limit(count)
                .map(Instant::toString)
                .toList();
    }

    /** The first of January 2026 is a Thursday. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            0 9 * * 1-5              | 01-01T09:00:00 01-02T09:00:00 01-05T09:00:00
            0 9 * * mon-Fri          | 01-01T09:00:00 01-02T09:00:00 01-05T09:00:00
            0 9 * * Saturday,SUNDAY  | 01-03T09:00:00 01-04T09:00:00 01-10T09:00:00
            0 9 * * SUN-MON          | 01-04T09:00:00 01-05T09:00:00 01-11T09:00:00
            0\u00a09 * * SUN-SAT/2   | 01-01T09:00:00 01-03T09:00:00 01-04T09:00:00
            0 9 * * SUN#1,SUN#3      | 01-04T09:00:00 01-18T09:00:00 02-01T09:00:00
            0 9 * * 6-0              | 01-03T09:00:00 01-04T09:00:00 01-10T09:00:00
            ' 05   08\t* * 7 '      | 01-04T08:05:00 01-11T08:05:00 01-18T08:05:00
            */20 * * * * *           | 01-01T00:00:20 01-01T00:00:40 01-01T00:01:00
            */60 * * * *             | 01-01T01:00:00 01-01T02:00:00 01-01T03:00:00
            0 0/30 8 ? * *           | 01-01T08:00:00 01-01T08:30:00 01-02T08:00:00
            0 0 1 jul,March *        | 03-01T00:00:00 07-01T00:00:00
            0 0 1,L * *              | 01-31T00:00:00 02-01T00:00:00 02-28T00:00:00
            0 0 LW * ?               | 01-30T00:00:00 02-27T00:00:00 03-31T00:00:00
            0 0 ? * FRIL             | 01-30T00:00:00 02-27T00:00:00 03-27T00:00:00
            0 0 ? * mon#2            | 01-12T00:00:00 02-09T00:00:00 03-09T00:00:00
            0 0 13 * FRI             | 01-02T00:00:00 01-09T00:00:00 01-13T00:00:00
            0 0 0 13 * FRI           | 02-13T00:00:00 03-13T00:00:00 11-13T00:00:00
            0 9 * * */2              | 01-01T09:00:00 01-03T09:00:00 01-04T09:00:00 01-06T09:00:00
            0 0 9 * * */2            | 01-02T09:00:00 01-04T09:00:00 01-05T09:00:00 01-07T09:00:00
            @hourly                  | 01-01T01:00:00 01-01T02:00:00
            @daily                   | 01-02T00:00:00 01-03T00:00:00
            @Midnight                | 01-02T00:00:00 01-03T00:00:00
            @weekly                  | 01-04T00:00:00 01-11T00:00:00
            @monthly                 | 02-01T00:00:00 03-01T00:00:00
            """)
    void readsExpressionsAsPeopleTypeThem(String expression, String times) {
        List<String> expected =
                Stream.of(times.split(" ")).map(time -> "2026-" + time + "Z").toList();

        assertThat(runs(Recurrence.cron(expression, ZoneOffset.UTC), "2026-01-01T00:00:00Z", expected.size()))
                .isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            @yearly        | 2097-01-01T00:00:00Z
            @annually      | 2097-01-01T00:00:00Z
            0 0 29 2 *     | 2104-02-29T00:00:00Z
            0 0 0 29 2 WED | 2108-02-29T00:00:00Z
            """)
    void findsARunThatIsYearsAway(String expression, String time) {
        assertThat(runs(Recurrence.cron(expression, ZoneOffset.UTC), "2096-03-01T00:00:00Z", 1))
                .containsExactly(time);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            ''                   | it has 0 fields
            * * * *              | it has 4 fields
            0 0 12 * * ? 2026    | it has 7 fields
            @reboot              | it is none of @yearly
            60 * * * *           | the minute must be between 0 and 59, not 60
            0 24 * * *           | the hour must be between 0 and 23, not 24
            0 0 0 * *            | the day of the month must be between 1 and 31, not 0
            0 0 * 13 *           | the month must be between 1 and 12, not 13
            0 0 * * 8            | the day of the week must be between 0 and 7, not 8
            */90 * * * *         | a step of the minute must be between 1 and 60, not 90
            */0 * * * *          | a step of the minute
            0 22-2 * * *         | goes backward
            0 0 1 NOV-FEB *      | goes backward
            0 0 * * FRI-MON      | goes backward
            0 0 * * SUN/2        | would give only Sundays
            1,,2 * * * *         | is no minute
            0 8 * * MON, WED     | a list has a space in it
            0 8 ,20 * * *        | a list has a space in it
            ? * * * *            | is no minute
            0 0 * * FRIDAYS      | is no day of the week
            0 0 * * 1MON         | is no day of the week
            0 0 31W * *          | is no day of the month
            0 0 * * 1#6          | is no day of the week
            0 0 * * * /bin/true  | is no day of the week
            0 0 30 2 *           | never fires: none of its months has its day of the month
            0 0 31 4,6,9,11 *    | never fires: none of its months has its day of the month
            0 0 0 1 * MON#2      | never fires: its day of the month never falls on its day of the week
            """)
    void refusesABadExpressionAndNamesTheCause(String expression, String cause) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Recurrence.cron(expression, BERLIN))
                .withMessageContaining(cause);
    }

    @Test
    void theNearestWeekdayToASundayThatEndsFebruaryIsItsFriday() {
        Recurrence payday = Recurrence.cron("0 0 28W * *", ZoneOffset.UTC);

        assertThat(runs(payday, "2027-02-01T00:00:00Z", 2))
                .containsExactly("2027-02-26T00:00:00Z", "2027-03-29T00:00:00Z");
    }

    @Test
    void halfPastTwoFiresOnceOnBothDaysOnWhichTheClocksChange() {
        Recurrence nightly = Recurrence.cron("30 2 * * *", BERLIN);

        assertThat(runs(nightly, "2026-03-28T00:00:00Z", 3))
                .containsExactly("2026-03-28T01:30:00Z", "2026-03-29T01:00:00Z", "2026-03-30T00:30:00Z");
        assertThat(runs(nightly, "2026-10-24T00:00:00Z", 3))
                .containsExactly("2026-10-24T00:30:00Z", "2026-10-25T00:30:00Z", "2026-10-26T01:30:00Z");
        assertThat(runs(nightly, "2026-10-25T01:10:00Z", 1))
                .as("from within the repeated hour")
                .containsExactly("2026-10-26T01:30:00Z");
    }

    @Test
    void anExpressionForEveryHourKeepsItsPaceWhenTheClocksChange() {
        Recurrence hourly = Recurrence.cron("30 * * * *", BERLIN);

        assertThat(runs(hourly, "2026-03-29T00:00:00Z", 2))
                .containsExactly("2026-03-29T00:30:00Z", "2026-03-29T01:30:00Z");
        assertThat(runs(hourly, "2026-10-25T00:00:00Z", 3))
                .containsExactly("2026-10-25T00:30:00Z", "2026-10-25T01:30:00Z", "2026-10-25T02:30:00Z");
    }

    @Test
    void itsTextIsReadBackAndDecidesEquality() {
        Recurrence cron = Recurrence.cron(" 0  9 * * MON ", BERLIN);
        Recurrence every = Recurrence.every(Duration.ofMinutes(90));

        assertThat(Recurrence.parse(cron.toString()))
                .isEqualTo(Recurrence.cron("0 9 * * mon", BERLIN))
                .isNotEqualTo(Recurrence.cron("0 9 * * mon", ZoneOffset.UTC));
        assertThat(Recurrence.parse(every.toString()).interval()).contains(Duration.ofMinutes(90));
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Recurrence.parse("cron Mars/Olympus @daily"))
                .withMessageContaining("unknown zone");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Recurrence.every(Duration.ZERO))
                .withMessageContaining("interval");
    }

    @Test
    void withoutCronUtilsIntervalsWorkAndCronSaysWhatToAdd() throws Exception {
        URL[] onlyCore = {Recurrence.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(onlyCore, ClassLoader.getPlatformClassLoader())) {
            Method parse = loader.loadClass(Recurrence.class.getName()).getMethod("parse", String.class);

            assertThat(parse.invoke(null, "every PT1M")).hasToString("every PT1M");
            assertThatThrownBy(() -> parse.invoke(null, "cron UTC @daily"))
                    .cause()
                    .hasMessageContaining("--add-modules com.cronutils");
        }
    }
}
