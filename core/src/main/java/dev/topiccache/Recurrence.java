package dev.topiccache;

import dev.topiccache.internal.text.Checks;
import dev.topiccache.internal.text.CronTimes;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * When a {@linkplain Schedules#repeat recurring schedule} fires. Immutable and thread-safe. Two are equal if they have
 * the same interval, or the same zone and expression, spacing and letter case aside.
 */
public final class Recurrence {
    /** The header in which each occurrence carries its due time, as {@link Instant#parse} reads it. */
    public static final String DUE_HEADER = "topiccache-due";

    private static final int MAX_EXPRESSION_LENGTH = 1000;

    private final String text;
    private final UnaryOperator<Instant> next;
    private final @Nullable Duration interval;

    private Recurrence(String text, UnaryOperator<Instant> next, @Nullable Duration interval) {
        this.text = text;
        this.next = next;
        this.interval = interval;
    }

    /**
     * Fires at the times of a cron expression. A time that the zone's clocks skip fires as soon as they have changed, and
     * one that they repeat fires once. An expression for every hour goes on firing in a repeated hour.
     *
     * @param expression five fields as in Unix cron, from the minute to the day of the week; six as in Spring, with the
     *     second first; or {@code @hourly}, {@code @daily}, {@code @midnight}, {@code @weekly}, {@code @monthly},
     *     {@code @yearly} or {@code @annually}. Sunday is 0 or 7
     * @param zone whose clocks the expression reads
     * @return the recurrence
     * @throws IllegalArgumentException if the expression is malformed or never fires, naming the cause
     * @throws TopicCacheException on the module path, unless the module {@code com.cronutils} is required or added
     */
    public static Recurrence cron(String expression, ZoneId zone) {
        Checks.between(
                Checks.present(expression, "cron expression").length(),
                0,
                MAX_EXPRESSION_LENGTH,
                "the length of a cron expression");
        Checks.present(zone, "zone");
        // Text that is copied from a page often has no-break spaces.
        String spaced = expression.replaceAll("\\h", " ");
        CronTimes times = timesOf(spaced);
        String spelling = spaced.strip().replaceAll("\\s+", " ").toLowerCase(Locale.ROOT);
        return new Recurrence("cron " + zone.getId() + " " + spelling, after -> times.next(after, zone), null);
    }

    private static CronTimes timesOf(String expression) {
        try {
            return CronTimes.parse(expression);
        } catch (NoClassDefFoundError e) {
            throw new TopicCacheException(
                    "cron expressions need cron-utils. On the module path, start the JVM with --add-modules com.cronutils,"
                            + " or require that module in your own",
                    e);
        }
    }

    /**
     * Fires one interval after the schedule is made, and at each multiple of the interval from then on.
     *
     * @param interval 1 ms to 100 years; what is below a microsecond is dropped
     * @return the recurrence
     * @throws IllegalArgumentException if it is out of range
     */
    public static Recurrence every(Duration interval) {
        Duration whole = Checks.positive(interval, "interval").truncatedTo(ChronoUnit.MICROS);
        return new Recurrence("every " + whole, after -> after.plus(whole), whole);
    }

    /**
     * Reads what {@link #toString} gave.
     *
     * @param text such as {@code cron Europe/Berlin 30 2 * * *} or {@code every PT5M}
     * @return the recurrence
     * @throws IllegalArgumentException if it is no such text, or this JVM does not know its zone
     */
    public static Recurrence parse(String text) {
        String[] words = Checks.present(text, "recurrence").split(" ", 3);
        try {
            if (words.length == 2 && words[0].equals("every")) {
                return every(Duration.parse(words[1]));
            }
            if (words.length == 3 && words[0].equals("cron")) {
                return cron(words[2], ZoneId.of(words[1]));
            }
        } catch (DateTimeException e) {
            throw new IllegalArgumentException(
                    "recurrence \"" + Checks.printable(text, 100) + "\" has a bad interval or an unknown zone", e);
        }
        throw new IllegalArgumentException("recurrence \"" + Checks.printable(text, 100)
                + "\" is neither \"every INTERVAL\" nor \"cron ZONE EXPRESSION\"");
    }

    /**
     * {@return the first occurrence of a schedule that is made at a time}
     *
     * @param after that time, which is never the answer
     */
    public Instant next(Instant after) {
        return next.apply(Checks.present(after, "time"));
    }

    /** {@return the interval, if this is no cron expression} */
    public Optional<Duration> interval() {
        return Optional.ofNullable(interval);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Recurrence that && text.equals(that.text);
    }

    @Override
    public int hashCode() {
        return text.hashCode();
    }

    /** {@return a text that {@link #parse} reads} */
    @Override
    public String toString() {
        return text;
    }
}
