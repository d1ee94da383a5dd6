package dev.topiccache.examples.server;

import dev.topiccache.Draft;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.Schedules;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeParseException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** When a client wants its message delivered. Text that could mean two things is refused, with the cause. */
sealed interface Delay {
    ScheduledMessage schedule(Schedules schedules, Draft draft);

    record After(Duration duration) implements Delay {
        // A capital M alone may mean months.
        private static final Pattern UNITS = Pattern.compile(
                part("d|days?") + part("h|hrs?|hours?") + part("(?-i:m)|mins?|minutes?") + part("s|secs?|seconds?")
                        + "$",
                Pattern.CASE_INSENSITIVE);

        private static String part(String unit) {
            return "(?:([0-9]{1,9}) ?(?:" + unit + "),? ?)?";
        }

        static After parse(String text) {
            Matcher parts = UNITS.matcher(text);
            try {
                Duration duration = Duration.parse(parts.matches() ? inIsoForm(parts) : text);
                if (!duration.isNegative()) {
                    return new After(duration);
                }
            } catch (DateTimeParseException e) {
                throw unknownForm();
            }
            throw unknownForm();
        }

        private static String inIsoForm(Matcher parts) {
            // A unit that is left out gives its 0 alone.
            return parts.replaceFirst("P0$1DT0$2H0$3M0$4S");
        }

        @Override
        public ScheduledMessage schedule(Schedules schedules, Draft draft) {
            return schedules.add(draft, duration);
        }
    }

    record At(Instant time) implements Delay {
        @SuppressWarnings("OrphanedFormatString") // %2B is no format specifier.
        static At parse(String text) {
            try {
                // People write a space for the T, and date(1) writes an offset without its colon.
                String iso = text.replaceFirst(" ", "T").replaceFirst("([-+][0-9]{2})([0-9]{2})$", "$1:$2");
                return new At(ZonedDateTime.parse(iso).toInstant());
            } catch (DateTimeParseException e) {
                throw new ApiError(
                        ApiError.BAD_DELAY,
                        "a due time needs a real date, the time of day and an offset, as in 2030-01-31T09:30:00Z;"
                                + " in a URL, write + as %2B");
            }
        }

        @Override
        public ScheduledMessage schedule(Schedules schedules, Draft draft) {
            return schedules.add(draft, time);
        }
    }

    static Delay parse(String typed) {
        // Pasted text brings no-break spaces and invisible marks along.
        String text = typed.replaceAll("[\\h\\p{Cf}]+", " ").strip();
        if (text.equals("0")) {
            return new After(Duration.ZERO);
        }
        if (text.matches("[0-9]{0,9}")) {
            // As Unix seconds it would be decades ago, and the message would be sent at once.
            throw new ApiError(
                    ApiError.BAD_DELAY, "a delay needs a unit, as in 30s or 30m; Unix seconds have ten digits");
        }
        if (text.matches("[1-9][0-9]{9,10}")) {
            return new At(Instant.ofEpochSecond(Long.parseLong(text)));
        }
        return text.matches("[0-9]{4}-.*") ? At.parse(text) : After.parse(text);
    }

    private static ApiError unknownForm() {
        return new ApiError(
                ApiError.BAD_DELAY,
                "a delay is a duration such as 30s, 1h30m or 2 days, Unix seconds,"
                        + " or a time such as 2030-01-31T09:30:00Z");
    }
}
