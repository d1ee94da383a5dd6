package dev.topiccache.internal.schedule;

import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.body.Contents;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.WaitingTable;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The answer to adding a repeat: the message that it repeats, as that stood then. */
final class OriginalMessage implements DecodedOnDemand {
    private final String topic;
    private final WaitingTable.Added added;
    private final WaitingTable.@Nullable Row waiting;
    private final Supplier<Optional<Contents>> reader;
    private volatile @Nullable Contents contents;

    /**
     * Makes an answer.
     *
     * @param waiting the original's row, or null if it is in the log
     * @param reader reads its contents, unless they are gone
     */
    OriginalMessage(
            String topic,
            WaitingTable.Added added,
            WaitingTable.@Nullable Row waiting,
            Supplier<Optional<Contents>> reader) {
        this.topic = topic;
        this.added = added;
        this.waiting = waiting;
        this.reader = reader;
    }

    /** Returns the contents, which it reads at the first call. */
    @Override
    public Contents contents() {
        Contents known = contents;
        if (known == null) {
            known = reader.get()
                    .orElseThrow(() -> new TopicCacheException(
                            "message " + id() + ", which the draft repeats, is gone: it has expired or was removed"));
            contents = known;
        }
        return known;
    }

    @Override
    public String id() {
        return added.id();
    }

    @Override
    public String topic() {
        return topic;
    }

    @Override
    public Optional<String> scheduleKey() {
        return Optional.ofNullable(waiting).map(row -> row.content().scheduleKey());
    }

    @Override
    public Instant dueAt() {
        return Micros.toInstant(added.dueAt());
    }

    @Override
    public State state() {
        return waiting == null ? State.DISPATCHING : waiting.state();
    }

    @Override
    public int attempts() {
        return waiting == null ? 0 : waiting.attempts();
    }

    @Override
    public Optional<String> lastError() {
        return Optional.ofNullable(waiting).map(WaitingTable.Row::lastError);
    }

    @Override
    public boolean duplicate() {
        return true;
    }

    @Override
    public boolean inLog() {
        return waiting == null;
    }

    @Override
    public String toString() {
        return "ScheduledMessage[id=" + id() + ", topic=" + topic + ", dueAt=" + dueAt() + ", "
                + (inLog() ? "in the log" : state()) + ", duplicate]";
    }
}
