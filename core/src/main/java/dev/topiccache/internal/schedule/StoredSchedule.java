package dev.topiccache.internal.schedule;

import dev.topiccache.Recurrence;
import dev.topiccache.RecurringSchedule;
import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.RecurringTable;
import java.time.Instant;
import java.util.Map;

/** A recurring schedule's row, read on demand so that a damaged one can still be listed, stopped and replaced. */
record StoredSchedule(RecurringTable.Entry entry, BodyCodec codec) implements RecurringSchedule {
    private static final String DISPATCHED = "dispatched ";

    /** Returns the rule to store. Its occurrences need a dispatcher if the node that made it has one. */
    static String rule(Recurrence recurrence, boolean dispatched) {
        return (dispatched ? DISPATCHED : "") + recurrence;
    }

    boolean dispatched() {
        return entry.rule().startsWith(DISPATCHED);
    }

    /** Returns the recurrence as it is stored. */
    String recurrenceText() {
        return entry.rule().substring(dispatched() ? DISPATCHED.length() : 0);
    }

    WaitingMessage template() {
        return new WaitingMessage(entry.asItem().row(), codec);
    }

    @Override
    public String name() {
        return entry.name();
    }

    @Override
    public String topic() {
        return template().topic();
    }

    @Override
    public Recurrence recurrence() {
        try {
            return Recurrence.parse(recurrenceText());
        } catch (IllegalArgumentException e) {
            throw new TopicCacheException("recurring schedule \"" + name() + "\" cannot be read: " + e.getMessage(), e);
        }
    }

    @Override
    public Instant nextAt() {
        return Micros.toInstant(entry.nextAt());
    }

    @Override
    public Map<String, String> headers() {
        return template().headers();
    }

    @Override
    public byte[] payload() {
        return template().payload();
    }

    @Override
    public String text() {
        return template().text();
    }

    @Override
    public boolean isTombstone() {
        return template().isTombstone();
    }

    @Override
    public String toString() {
        return "RecurringSchedule[name=" + name() + ", topic=" + topic() + ", " + recurrenceText() + ", nextAt="
                + nextAt() + "]";
    }
}
