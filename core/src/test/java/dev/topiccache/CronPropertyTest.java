package dev.topiccache;

import static java.time.temporal.TemporalAdjusters.dayOfWeekInMonth;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.zone.ZoneOffsetTransition;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.function.IntPredicate;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

/**
 * Compares cron with a second implementation, which parses nothing and tries every day and minute. Each field is
 * generated as a text together with what it means.
 */
class CronPropertyTest {
    private static final List<String> MONTHS =
            List.of("JAN", "feb", "March", "APR", "may", "JUN", "jul", "AUG", "SEP", "October", "NOV", "dec");
    private static final List<String> DAYS = List.of("SUN", "mon", "Tuesday", "WED", "thu", "FRI", "sat");

    record Field<T>(String text, Predicate<T> matches) {
        Field<T> or(Field<T> other) {
            return new Field<>(text + "," + other.text, matches.or(other.matches));
        }
    }

    record Cron(
            Optional<Field<Integer>> second,
            Field<Integer> minute,
            Field<Integer> hour,
            Field<LocalDate> dayOfMonth,
            Field<Integer> month,
            Field<LocalDate> dayOfWeek) {
        @Override
        public String toString() {
            // The generated steps count from Sunday, which six fields must say.
            String weekdays = second.isPresent() ? dayOfWeek.text.replace("*/", "0/") : dayOfWeek.text;
            return second.map(field -> field.text + " ").orElse("")
                    + String.join(" ", minute.text, hour.text, dayOfMonth.text, month.text, weekdays);
        }

        boolean firesOn(LocalDate day) {
            boolean either = second.isEmpty() && !dayOfMonth.text.startsWith("*") && !dayOfWeek.text.startsWith("*");
            boolean inMonth = dayOfMonth.matches.test(day);
            boolean inWeek = dayOfWeek.matches.test(day);
            return month.matches.test(day.getMonthValue()) && (either ? inMonth || inWeek : inMonth && inWeek);
        }

        /** Returns all runs of a day. */
        Stream<Instant> runsOn(LocalDate day, ZoneId zone) {
            boolean everyHour = IntStream.range(0, 24).allMatch(hour.matches::test);
            List<Integer> seconds = IntStream.range(0, 60)
                    .boxed()
                    .filter(second.map(Field::matches).orElse(value -> value == 0))
                    .toList();
            return IntStream.range(0, 24 * 60)
                    .filter(time -> hour.matches.test(time / 60) && minute.matches.test(time % 60))
                    .boxed()
                    .flatMap(time -> seconds.stream().map(value -> day.atTime(time / 60, time % 60, value)))
                    .flatMap(local -> {
                        List<ZoneOffset> offsets = zone.getRules().getValidOffsets(local);
                        if (everyHour) {
                            return offsets.stream().map(local::toInstant);
                        }
                        return Stream.of(
                                offsets.isEmpty()
                                        ? zone.getRules().getTransition(local).getInstant()
                                        : local.toInstant(offsets.get(0)));
                    });
        }

        List<Instant> runsAfter(Instant after, ZoneId zone, int count) {
            LocalDate first = LocalDate.ofInstant(after, zone).minusDays(1);
            // Two days more, as clocks that change at midnight can mix the runs of neighbouring days.
            return Stream.iterate(first, day -> day.plusDays(1))
                    .limit(300L * 366)
                    .filter(this::firesOn)
                    .limit(count + 4L)
                    .flatMap(day -> runsOn(day, zone))
                    .filter(after::isBefore)
                    .distinct()
                    .sorted()
                    .limit(count)
                    .toList();
        }
    }

    @Property(tries = 150, seed = "1")
    void agreesOnAnyDay(
            @ForAll("anyDays") Cron cron,
            @ForAll("zones") ZoneId zone,
            @ForAll @IntRange(max = 200_000_000) int seconds) {
        compare(cron, zone, Instant.parse("2024-01-01T00:00:00.5Z").plusSeconds(seconds));
    }

    @Property(tries = 150, seed = "2")
    void agreesAroundAChangeOfTheClocks(
            @ForAll("everyDay") Cron cron,
            @ForAll("zones") ZoneId zone,
            @ForAll boolean second,
            @ForAll @IntRange(min = -18, max = 8) int tensOfMinutes) {
        ZoneOffsetTransition change =
                zone.getRules().nextTransition(Instant.parse(second ? "2025-07-01T00:00:00Z" : "2025-01-01T00:00:00Z"));
        compare(cron, zone, change.getInstant().plusSeconds(600L * tensOfMinutes - (second ? 1 : 0)));
    }

    /** The library's faults show in one kind of month only, which chance would miss. 28 years have every kind. */
    @Example
    void agreesOnEverySpecialDayOfEveryKindOfMonth() {
        List<Field<LocalDate>> specials = new ArrayList<>();
        specials.add(new Field<>("LW", day -> day.equals(nearestWeekday(day, day.lengthOfMonth()))));
        for (int n : new int[] {1, 2, 27, 28}) {
            specials.add(new Field<>(n + "W", day -> day.equals(nearestWeekday(day, n))));
        }
        specials.add(new Field<>("L-27", day -> day.getDayOfMonth() == day.lengthOfMonth() - 27));
        LocalDate first = LocalDate.of(2025, 1, 1);
        for (Field<LocalDate> special : specials) {
            Recurrence recurrence = Recurrence.cron("0 12 " + special.text + " * *", ZoneOffset.UTC);
            Instant run = first.atStartOfDay().toInstant(ZoneOffset.UTC);
            for (LocalDate day : first.datesUntil(first.plusYears(28))
                    .filter(special.matches)
                    .toList()) {
                run = recurrence.next(run);
                assertThat(run).as(special.text).isEqualTo(day.atTime(12, 0).toInstant(ZoneOffset.UTC));
            }
        }
    }

    private static void compare(Cron cron, ZoneId zone, Instant after) {
        List<Instant> expected = cron.runsAfter(after, zone, 4);
        if (expected.isEmpty()) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> Recurrence.cron(cron.toString(), zone))
                    .withMessageContaining("never fires");
            return;
        }
        Recurrence recurrence = Recurrence.cron(cron.toString(), zone);
        assertThat(Stream.iterate(recurrence.next(after), recurrence::next).limit(expected.size()))
                .as("%s in %s after %s", cron, zone, after)
                .isEqualTo(expected);
    }

    /** Lord Howe changes by half an hour, and Santiago and Havana at midnight. */
    @Provide
    Arbitrary<ZoneId> zones() {
        return Arbitraries.of(
                        "Europe/Berlin",
                        "America/New_York",
                        "Australia/Lord_Howe",
                        "America/Santiago",
                        "America/Havana")
                .map(ZoneId::of);
    }

    @Provide
    Arbitrary<Cron> anyDays() {
        return crons(daysOfMonth(), field(1, 12, month -> MONTHS.get(month - 1)), daysOfWeek());
    }

    @Provide
    Arbitrary<Cron> everyDay() {
        return crons(any(), any(), any());
    }

    private static <T> Arbitrary<Field<T>> any() {
        return Arbitraries.just(new Field<>("*", value -> true));
    }

    private static Arbitrary<Cron> crons(
            Arbitrary<Field<LocalDate>> dayOfMonth,
            Arbitrary<Field<Integer>> month,
            Arbitrary<Field<LocalDate>> dayOfWeek) {
        Arbitrary<Field<Integer>> seconds = Arbitraries.of(
                new Field<>("0", value -> value == 0),
                new Field<>("59", value -> value == 59),
                new Field<>("10/25", value -> value == 10 || value == 35));
        IntFunction<String> padded = value -> (value < 10 ? "0" : "") + value;
        return Combinators.combine(
                        seconds.optional(0.5), field(0, 59, padded), field(0, 23, padded), dayOfMonth, month, dayOfWeek)
                .as(Cron::new);
    }

    private static Arbitrary<Field<LocalDate>> daysOfMonth() {
        Arbitrary<Field<LocalDate>> plain = field(1, 31, Integer::toString)
                .map(field -> new Field<>(field.text, day -> field.matches.test(day.getDayOfMonth())));
        Arbitrary<Field<LocalDate>> special = Arbitraries.integers()
                .between(1, 27)
                .flatMap(n -> Arbitraries.of(
                        new Field<LocalDate>("L", day -> day.getDayOfMonth() == day.lengthOfMonth()),
                        new Field<LocalDate>("L-" + n, day -> day.getDayOfMonth() == day.lengthOfMonth() - n),
                        new Field<LocalDate>("LW", day -> day.equals(nearestWeekday(day, day.lengthOfMonth()))),
                        new Field<LocalDate>((n + 1) + "W", day -> day.equals(nearestWeekday(day, n + 1))),
                        new Field<LocalDate>("1W", day -> day.equals(nearestWeekday(day, 1)))));
        return Arbitraries.oneOf(
                any(), plain, special, Combinators.combine(plain, special).as(Field::or));
    }

    private static LocalDate nearestWeekday(LocalDate inMonth, int target) {
        return IntStream.of(0, -1, 1, -2, 2)
                .map(distance -> target + distance)
                .filter(day -> day >= 1 && day <= inMonth.lengthOfMonth())
                .mapToObj(inMonth::withDayOfMonth)
                .filter(day -> day.getDayOfWeek().getValue() <= 5)
                .findFirst()
                .orElseThrow();
    }

    private static Arbitrary<Field<LocalDate>> daysOfWeek() {
        // The name SUN would be ambiguous at either end of a range, so the examples cover it.
        Arbitrary<Field<LocalDate>> plain = field(0, 7, day -> day % 7 == 0 ? Integer.toString(day) : DAYS.get(day))
                .map(field -> new Field<>(
                        field.text,
                        day -> field.matches.test(day.getDayOfWeek().getValue())
                                || field.matches.test(day.getDayOfWeek().getValue() % 7)));
        Arbitrary<Field<LocalDate>> special = Combinators.combine(
                        Arbitraries.integers().between(0, 7),
                        Arbitraries.integers().between(0, 5))
                .as((number, nth) -> new Field<>(
                        number + (nth == 0 ? "L" : "#" + nth),
                        day -> day.equals(
                                day.with(dayOfWeekInMonth(nth == 0 ? -1 : nth, DayOfWeek.SUNDAY.plus(number))))));
        return Arbitraries.oneOf(
                any(), plain, special, Combinators.combine(plain, special).as(Field::or));
    }

    private static Arbitrary<Field<Integer>> field(int min, int max, IntFunction<String> spelling) {
        Arbitrary<Integer> values = Arbitraries.integers().between(min, max);
        Arbitrary<Field<Integer>> item = Combinators.combine(
                        values,
                        values,
                        Arbitraries.integers().between(1, max - min),
                        Arbitraries.integers().between(0, 5))
                .as((a, b, step, form) -> {
                    int low = Math.min(a, b);
                    int high = Math.max(a, b);
                    IntPredicate within = value -> value >= low && value <= high;
                    return switch (form) {
                        case 0 -> new Field<>(Integer.toString(a), value -> value.equals(a));
                        case 1 -> new Field<>(spelling.apply(b), value -> value.equals(b));
                        case 2 -> new Field<>(spelling.apply(low) + "-" + spelling.apply(high), within::test);
                        case 3 ->
                            new Field<>(
                                    low + "-" + high + "/" + step,
                                    value -> within.test(value) && (value - low) % step == 0);
                        case 4 -> new Field<>("*/" + step, value -> (value - min) % step == 0);
                        default -> new Field<>(low + "/" + step, value -> value >= low && (value - low) % step == 0);
                    };
                });
        return Arbitraries.oneOf(any(), item, Combinators.combine(item, item).as(Field::or));
    }
}
