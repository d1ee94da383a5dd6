package dev.topiccache.cli;

import dev.topiccache.Since;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads times and starting points as people type them, or paste them from a log. */
final class TypedTimes {
    private static final Pattern TIME = Pattern.compile(
            "(?i)([0-9]{4}-[0-9]{2}-[0-9]{2})(?:[T ]([0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:[.,][0-9]{1,9})?)?))? ?(.*)");
    private static final Pattern ZONE = Pattern.compile("(?i)Z|UTC|GMT|[-+][0-9]{2}(:?[0-9]{2})?|[a-z]+/[-\\w/]+");
    // Fewer digits are a time before 1973, and so more likely a count, a sequence or a date.
    private static final int SHORTEST_UNIX_SECONDS = 9;

    private TypedTimes() {}

    static Instant time(String typed) {
        String text = TypedAmounts.tidy(typed);
        Matcher time = TIME.matcher(text);
        if (!time.matches()) {
            throw TypedAmounts.refused(text, "a time has the year first and a zone, such as 2026-01-31 09:30Z");
        }
        String zone = time.group(3);
        String clock = time.group(2);
        if (!ZONE.matcher(zone).matches() || (clock == null && zone.startsWith("-"))) {
            throw TypedAmounts.refused(text, "end a time of 24 hours with its zone: Z, UTC, +01:00 or Europe/Paris");
        }
        try {
            LocalDateTime local = LocalDate.parse(time.group(1))
                    .atTime(
                            clock == null
                                    ? LocalTime.MIDNIGHT
                                    : LocalTime.parse(clock.replace(',', '.').replaceFirst("^(?=.:)", "0")));
            List<ZoneOffset> offsets = ZoneId.of(zone.contains("/") ? zone : zone.toUpperCase(Locale.ROOT))
                    .getRules()
                    .getValidOffsets(local);
            if (offsets.size() != 1) {
                throw TypedAmounts.refused(text, "the clocks changed at that time; give an offset such as +01:00");
            }
            return local.toInstant(offsets.get(0));
        } catch (DateTimeException e) {
            throw TypedAmounts.refused(text, "there is no such date, time of day or zone");
        }
    }

    /** Reads all that {@link Since#parse} does, and looser durations and times. */
    static Since since(String typed) {
        String text = TypedAmounts.tidy(typed);
        if (text.matches("[0-9]+") && text.length() < SHORTEST_UNIX_SECONDS) {
            throw TypedAmounts.refused(
                    text,
                    "a number needs a unit, as in 10m; a date is written 2026-01-31 UTC; and to start after a message, give its id");
        }
        try {
            return Since.parse(text);
        } catch (IllegalArgumentException strictly) {
            if (text.matches("[0-9]{1,4}[-/.][0-9]{1,2}[-/.].*|[0-9]{1,2}:[0-9]{2}.*")) {
                return Since.time(time(text));
            }
            if (text.matches("[0-9][0-9.,]* ?[A-Za-z]{1,12}([, 0-9].*)?") && !text.matches("[0-9A-Za-z]{15,}")) {
                return Since.ago(TypedAmounts.duration(text.replaceFirst("(?i) ago$", "")));
            }
            throw strictly;
        }
    }
}
