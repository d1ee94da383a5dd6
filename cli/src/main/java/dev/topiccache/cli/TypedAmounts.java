package dev.topiccache.cli;

import java.math.BigDecimal;
import java.math.RoundingMode;
import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads durations, sizes and counts as people type them. Text that could mean two things is refused with the cause. */
final class TypedAmounts {
    private static final String NUMBER = "([0-9][0-9.,]*)";
    private static final Pattern DURATION_PART = Pattern.compile("\\G" + NUMBER + " ?([A-Za-z]+)(?:,? (?:and )?)?");
    private static final Pattern SIZE = Pattern.compile(NUMBER + " ?([A-Za-z]*)");
    private static final Map<String, Duration> TIME_UNITS = Map.of(
            "ms|msecs?|millis|milliseconds?", Duration.ofMillis(1),
            "s|secs?|seconds?", Duration.ofSeconds(1),
            "m|mins?|minutes?", Duration.ofMinutes(1),
            "h|hrs?|hours?", Duration.ofHours(1),
            "d|days?", Duration.ofDays(1),
            "w|wks?|weeks?", Duration.ofDays(7));

    private TypedAmounts() {}

    /** Strips the spaces and invisible marks that come along when text is pasted, and makes all inner spaces plain. */
    static String tidy(String typed) {
        return typed.replaceAll("\\p{Cf}", "").replaceAll("[\\s\\p{Z}]+", " ").strip();
    }

    static Duration duration(String typed) {
        String text = tidy(typed);
        if (text.matches("(?i)P[T0-9].*")) {
            try {
                return Duration.parse(text);
            } catch (DateTimeParseException e) {
                throw refused(text, "an ISO-8601 duration may have days, hours, minutes and seconds");
            }
        }
        BigDecimal millis = BigDecimal.ZERO;
        Duration larger = ChronoUnit.FOREVER.getDuration();
        int end = 0;
        for (Matcher part = DURATION_PART.matcher(text); part.find(); end = part.end()) {
            Duration unit = timeUnit(text, part.group(2));
            if (unit.compareTo(larger) >= 0) {
                throw refused(text, "give each unit once, the largest first");
            }
            larger = unit;
            millis = millis.add(number(text, part.group(1)).multiply(BigDecimal.valueOf(unit.toMillis())));
        }
        if (end == 0 || end < text.length()) {
            throw refused(text, "a duration is numbers with units and no sign, such as 90s, 1h30m or 2 days");
        }
        return Duration.ofMillis(whole(text, millis));
    }

    private static Duration timeUnit(String text, String unit) {
        if (unit.equals("M")) {
            throw refused(text, "M could be minutes or months; write min, or a number of days");
        }
        if (unit.matches("(?i)mos?|months?|y|yrs?|years?")) {
            throw refused(text, "months and years differ in length; give a number of days");
        }
        return TIME_UNITS.entrySet().stream()
                .filter(known -> unit.toLowerCase(Locale.ROOT).matches(known.getKey()))
                .map(Map.Entry::getValue)
                .findFirst()
                .orElseThrow(() -> refused(text, "the units of time are ms, s, m, h, d and w"));
    }

    static Size size(String typed) {
        String text = tidy(typed);
        Matcher size = SIZE.matcher(text);
        if (!size.matches() || size.group(2).isEmpty()) {
            throw refused(text, "a size is a number with a unit and no sign, such as 500MB or 2 GiB");
        }
        String unit = size.group(2).toUpperCase(Locale.ROOT);
        if (unit.matches("[KMGT]")) {
            throw refused(text, "write %sB for powers of 1000, or %siB for powers of 1024".replace("%s", unit));
        }
        if (!unit.matches("B|BYTES?|[KMGT](B|IB?)")) {
            throw refused(text, "the units of size are B, kB, MB, GB and TB, and KiB, MiB, GiB and TiB");
        }
        BigDecimal factor = BigDecimal.valueOf(unit.contains("I") ? 1024 : 1000).pow("BKMGT".indexOf(unit.charAt(0)));
        return new Size(whole(text, number(text, size.group(1)).multiply(factor)));
    }

    /** Reads a whole number above 0, or "all". */
    static Count count(String typed) {
        String text = tidy(typed);
        if (text.equalsIgnoreCase("all")) {
            return new Count(Long.MAX_VALUE);
        }
        if (!text.matches("0*[1-9][0-9]*|[1-9][0-9]{0,2}([,_ '][0-9]{3})+")) {
            throw refused(text, "a count is a whole number above 0, such as 5000");
        }
        return new Count(whole(text, new BigDecimal(text.replaceAll("[^0-9]", ""))));
    }

    private static BigDecimal number(String text, String digits) {
        if (digits.matches("[1-9][0-9]{0,2}[.,][0-9]{3}")) {
            throw refused(
                    text,
                    digits + " could be thousands or a fraction; write it without a separator, or with fewer decimals");
        }
        if (!digits.matches("[0-9]+(\\.[0-9]+)?")) {
            throw refused(text, "write a fraction with a point, and thousands with no separator");
        }
        return new BigDecimal(digits);
    }

    private static long whole(String text, BigDecimal number) {
        try {
            return number.setScale(0, RoundingMode.HALF_UP).longValueExact();
        } catch (ArithmeticException e) {
            throw refused(text, "it is too large");
        }
    }

    static IllegalArgumentException refused(String text, String cause) {
        return new IllegalArgumentException("cannot read \"" + text + "\": " + cause);
    }
}
