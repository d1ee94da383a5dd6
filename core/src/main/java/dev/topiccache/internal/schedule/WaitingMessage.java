package dev.topiccache.internal.schedule;

import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.internal.body.Contents;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.WaitingTable;
import java.time.Instant;
import java.util.Optional;

/** A waiting row as the host sees it. Its contents are decoded on demand, so that a damaged row can still be listed. */
record WaitingMessage(WaitingTable.Row row, BodyCodec codec) implements DecodedOnDemand {
    @Override
    public Contents contents() {
        return codec.decode(id(), topic(), row.content().body());
    }

    @Override
    public String id() {
        return row.content().id();
    }

    @Override
    public String topic() {
        return row.content().topic();
    }

    @Override
    public Optional<String> scheduleKey() {
        return Optional.ofNullable(row.content().scheduleKey());
    }

    @Override
    public Instant dueAt() {
        return Micros.toInstant(row.dueAt());
    }

    @Override
    public State state() {
        return row.state();
    }

    @Override
    public int attempts() {
        return row.attempts();
    }

    @Override
    public Optional<String> lastError() {
        return Optional.ofNullable(row.lastError());
    }

    @Override
    public String toString() {
        return "ScheduledMessage[id=" + id() + ", topic=" + topic() + ", dueAt=" + dueAt() + ", " + state() + "]";
    }
}
