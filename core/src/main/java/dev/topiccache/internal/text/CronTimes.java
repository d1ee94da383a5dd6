package dev.topiccache.internal.text;

import com.cronutils.model.CronType;
import com.cronutils.model.definition.CronDefinitionBuilder;
import com.cronutils.model.time.ExecutionTime;
import com.cronutils.parser.CronParser;
import java.time.DayOfWeek;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.temporal.ChronoUnit;
import java.time.zone.ZoneOffsetTransition;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The times at which a cron expression fires. Immutable and thread-safe.
 *
 * <p>cron-utils knows the calendar. It is asked about local times only, and about one kind of day at a time: it leaves
 * {@code L} out of a list, and skips or repeats runs when clocks change.
 */
public final class CronTimes {
    private static final CronParser PARSER =
            new CronParser(CronDefinitionBuilder.instanceDefinitionFor(CronType.SPRING53));
    // Dates fall on the same weekdays again after at most 40 years.
    private static final int YEARS_TO_SEARCH = 41;

    /** One kind of day. */
    private record Days(ExecutionTime midnights, boolean nearestWeekday) {
        Optional<LocalDate> firstFrom(LocalDate from) {
            return first(midnights, from.atStartOfDay())
                    .map(LocalDateTime::toLocalDate)
                    .flatMap(day -> {
                        if (!nearestWeekday || day.getDayOfWeek() != DayOfWeek.SUNDAY) {
                            return Optional.of(day);
                        }
                        // cron-utils leaves 28W on a Sunday that ends February.
                        LocalDate friday = day.minusDays(2);
                        return friday.isBefore(from) ? firstFrom(day.plusDays(1)) : Optional.of(friday);
                    });
        }
    }

    private final ExecutionTime timesOfDay;
    private final List<Days> daysOfMonth;
    private final List<Days> daysOfWeek;
    private final boolean eitherDay;
    private final boolean everyHour;

    private CronTimes(CronFields fields) {
        timesOfDay = times(fields.second() + " " + fields.minute() + " " + fields.hour() + " * * ?");
        daysOfMonth = kinds(fields.dayOfMonth())
                .map(days -> new Days(times("0 0 0 " + days + " " + fields.month() + " ?"), days.endsWith("W")))
                .toList();
        daysOfWeek = kinds(fields.dayOfWeek())
                .map(days -> new Days(times("0 0 0 ? " + fields.month() + " " + days), false))
                .toList();
        eitherDay = fields.eitherDay();
        everyHour = fields.hour().contains("*")
                || Stream.of(fields.hour().split(",")).distinct().count() == 24;
    }

    /** Reads an expression, and refuses one that is malformed or never fires. */
    public static CronTimes parse(String expression) {
        String named = "cron expression \"" + Checks.printable(expression, 100) + "\"";
        CronTimes times;
        try {
            times = new CronTimes(CronFields.parse(expression));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(named + " is malformed: " + e.getMessage(), e);
        }
        LocalDate start = LocalDate.of(2000, 1, 1);
        if (times.firstDay(start).isEmpty()) {
            throw new IllegalArgumentException(named + " never fires: "
                    + (firstOf(times.daysOfMonth, start).isEmpty()
                            ? "none of its months has its day of the month"
                            : "its day of the month never falls on its day of the week"));
        }
        return times;
    }

    private static ExecutionTime times(String expression) {
        return ExecutionTime.forCron(PARSER.parse(expression));
    }

    /** Splits a list into its numbers, and each of its other items. */
    private static Stream<String> kinds(String list) {
        Map<Boolean, List<String>> items =
                Stream.of(list.split(",")).distinct().collect(Collectors.partitioningBy(item -> item.matches("\\d+")));
        return Stream.concat(
                        Stream.of(String.join(",", items.getOrDefault(true, List.of()))),
                        items.getOrDefault(false, List.of()).stream())
                .filter(kind -> !kind.isEmpty());
    }

    /**
     * Returns the first run after a time. A local time that the clocks skip fires when they have changed, and one that
     * they repeat fires the first time. An expression for every hour simply follows the clocks.
     */
    public Instant next(Instant after, ZoneId zone) {
        // The search goes through the stretches between two changes of the clocks, each from its first second.
        Instant from = after.truncatedTo(ChronoUnit.SECONDS).plusSeconds(1);
        while (true) {
            ZoneOffset offset = zone.getRules().getOffset(from);
            ZoneOffsetTransition began = zone.getRules().previousTransition(from.plusSeconds(1));
            LocalDateTime earliest = LocalDateTime.ofInstant(from, offset);
            if (began != null && !everyHour) {
                boolean repeating = began.isOverlap() && earliest.isBefore(began.getDateTimeBefore());
                if (repeating || (began.isGap() && from.equals(began.getInstant()))) {
                    earliest = began.getDateTimeBefore();
                }
            }
            Instant run = firstTime(earliest).toInstant(offset);
            ZoneOffsetTransition ends = zone.getRules().nextTransition(from);
            if (ends == null || run.isBefore(ends.getInstant())) {
                return run.isBefore(from) ? from : run;
            }
            from = ends.getInstant();
        }
    }

    private LocalDateTime firstTime(LocalDateTime from) {
        LocalDateTime time = first(timesOfDay, from).orElseThrow();
        LocalDate day = firstDay(time.toLocalDate()).orElseThrow();
        return day.equals(time.toLocalDate())
                ? time
                : first(timesOfDay, day.atStartOfDay()).orElseThrow();
    }

    private Optional<LocalDate> firstDay(LocalDate from) {
        if (eitherDay) {
            return firstOf(
                    Stream.concat(daysOfMonth.stream(), daysOfWeek.stream()).toList(), from);
        }
        for (LocalDate day = from; day.getYear() <= from.getYear() + YEARS_TO_SEARCH; ) {
            Optional<LocalDate> inMonth = firstOf(daysOfMonth, day);
            Optional<LocalDate> inWeek = inMonth.flatMap(found -> firstOf(daysOfWeek, found));
            if (inWeek.isEmpty() || inWeek.equals(inMonth)) {
                return inWeek;
            }
            day = inWeek.get();
        }
        return Optional.empty();
    }

    private static Optional<LocalDate> firstOf(List<Days> kinds, LocalDate from) {
        return kinds.stream().flatMap(kind -> kind.firstFrom(from).stream()).min(Comparator.naturalOrder());
    }

    private static Optional<LocalDateTime> first(ExecutionTime times, LocalDateTime from) {
        return times.nextExecution(from.minusSeconds(1).atZone(ZoneOffset.UTC)).map(ZonedDateTime::toLocalDateTime);
    }
}
