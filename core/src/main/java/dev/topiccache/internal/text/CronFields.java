package dev.topiccache.internal.text;

import java.time.DayOfWeek;
import java.time.Month;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A cron expression as people type it, checked and put into the one form that cron-utils reads rightly: six fields of
 * numbers. Left to itself, that library takes some inputs for others, such as {@code NOV-FEB} for {@code NOV}.
 *
 * @param eitherDay whether a day need match only one of the two fields for days
 */
record CronFields(
        String second,
        String minute,
        String hour,
        String dayOfMonth,
        String month,
        String dayOfWeek,
        boolean eitherDay) {
    private static final Map<String, String> NICKNAMES = Map.of(
            "@YEARLY", "0 0 1 1 *",
            "@ANNUALLY", "0 0 1 1 *",
            "@MONTHLY", "0 0 1 * *",
            "@WEEKLY", "0 0 * * 0",
            "@DAILY", "0 0 * * *",
            "@MIDNIGHT", "0 0 * * *",
            "@HOURLY", "0 * * * *");
    private static final Pattern SPACED_LIST = Pattern.compile(",\\s|\\s,");
    private static final Pattern RANGE = Pattern.compile("(?:\\*|(\\d{1,4})(?:-(\\d{1,4}))?)(?:/(\\d{1,4}))?");

    private enum Field {
        SECOND("second", 0, 59, null),
        MINUTE("minute", 0, 59, null),
        HOUR("hour", 0, 23, null),
        DAY_OF_MONTH("day of the month", 1, 31, "L|LW|L-([1-9]|1\\d|2[0-7])|([1-9]|1\\d|2[0-8])W"),
        MONTH("month", 1, 12, null),
        DAY_OF_WEEK("day of the week", 0, 7, "[0-7](L|#[1-5])");

        final String label;
        final int min;
        final int max;
        /** Matches the items that are no range. */
        final @Nullable String special;

        Field(String label, int min, int max, @Nullable String special) {
            this.label = label;
            this.min = min;
            this.max = max;
            this.special = special;
        }
    }

    /** Fails with only the cause, which the caller puts after the expression. */
    static CronFields parse(String expression) {
        String text = expression.strip().toUpperCase(Locale.ROOT);
        if (text.startsWith("@") && !NICKNAMES.containsKey(text)) {
            throw new IllegalArgumentException(
                    "it is none of @yearly, @annually, @monthly, @weekly, @daily, @midnight and @hourly");
        }
        if (SPACED_LIST.matcher(text).find()) {
            throw new IllegalArgumentException("a list has a space in it, which starts another field");
        }
        List<String> fields =
                new ArrayList<>(List.of(NICKNAMES.getOrDefault(text, text).split("\\s+")));
        boolean unix = fields.size() == 5;
        if (unix) {
            fields.add(0, "0");
        } else if (fields.size() != 6) {
            throw new IllegalArgumentException("it has " + (text.isEmpty() ? 0 : fields.size())
                    + " fields, and needs minute, hour, day of the month, month and day of the week, with or without"
                    + " a second before them");
        }
        String dayOfMonth = checked(fields.get(3), Field.DAY_OF_MONTH);
        // Steps through the whole week start on Sunday in Unix, and on Monday in Spring.
        String weekdays = unix ? fields.get(5) : fields.get(5).replaceAll("(?<=^|,)\\*/", "1/");
        String dayOfWeek = checked(numbered(weekdays, DayOfWeek.values()), Field.DAY_OF_WEEK);
        return new CronFields(
                checked(fields.get(0), Field.SECOND),
                checked(fields.get(1), Field.MINUTE),
                checked(fields.get(2), Field.HOUR),
                dayOfMonth,
                checked(numbered(fields.get(4), Month.values()), Field.MONTH),
                dayOfWeek,
                unix && !fields.get(3).matches("[*?].*") && !fields.get(5).matches("[*?].*"));
    }

    /** Puts numbers in place of English names, whole or cut to three letters. */
    private static String numbered(String field, Enum<?>[] names) {
        String text = field;
        for (int i = 0; i < names.length; i++) {
            Enum<?> name = names[i];
            String spellings =
                    "(?<![A-Z\\d])(" + name.name() + "|" + name.name().substring(0, 3) + ")(?=$|[-,/#]|L$|L,)";
            text = text.replaceAll(spellings, Integer.toString(i + 1));
        }
        return text;
    }

    private static String checked(String text, Field field) {
        if (text.equals("?") && field.special != null) {
            return "*";
        }
        return Stream.of(text.split(",", -1)).map(item -> item(item, field)).collect(Collectors.joining(","));
    }

    private static String item(String item, Field field) {
        if (field.special != null && item.matches(field.special)) {
            return item;
        }
        Matcher range = RANGE.matcher(item);
        if (!range.matches()) {
            throw new IllegalArgumentException("\"" + Checks.printable(item, 20) + "\" is no " + field.label);
        }
        int first = number(range.group(1), field.min, field.min, field.max, "the " + field.label);
        boolean open = range.group(1) == null || range.group(3) != null;
        int last = number(range.group(2), open ? field.max : first, field.min, field.max, "the " + field.label);
        int step = number(range.group(3), 1, 1, field.max + 1 - field.min, "a step of the " + field.label);
        if (item.equals("*")) {
            return item;
        }
        if (field == Field.DAY_OF_WEEK && first == 7 && range.group(2) == null && range.group(3) != null) {
            throw new IllegalArgumentException("a step from SUN or 7 would give only Sundays; for every other day of"
                    + " the week write SUN-SAT/2, and for some Sundays of the month SUN#1,SUN#3");
        }
        // Sunday is 0 or 7, whichever makes the range go forward.
        if (field == Field.DAY_OF_WEEK && range.group(2) != null && first > last) {
            first = first == 7 ? 0 : first;
            last = last == 0 && first > 0 ? 7 : last;
        }
        if (first > last) {
            throw new IllegalArgumentException(
                    "the range " + item + " of the " + field.label + " goes backward; write it as two, with a comma");
        }
        return IntStream.iterate(first, value -> value + step)
                .limit((last - first) / step + 1)
                .mapToObj(Integer::toString)
                .collect(Collectors.joining(","));
    }

    private static int number(@Nullable String text, int otherwise, int min, int max, String what) {
        return text == null ? otherwise : Checks.between(Integer.parseInt(text), min, max, what);
    }
}
