package dev.topiccache.internal.schedule;

import dev.topiccache.Draft;
import dev.topiccache.internal.body.Contents;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.internal.text.Checks;
import dev.topiccache.internal.write.Tombstones;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.WaitingTable;
import java.time.Duration;
import java.time.Instant;
import java.util.List;

/** Checks a host's draft and due time, and turns them into the values of a waiting row. */
final class ScheduleInput {
    static final long EARLIEST_DUE = WaitingTable.AT_ONCE + 1;

    private ScheduleInput() {}

    /** Refuses drafts that cannot wait. */
    static void check(List<Draft> drafts, SharedSettings settings, Retrier retrier) {
        if (drafts.stream().anyMatch(draft -> draft.expectedSequence().isPresent())) {
            throw new IllegalArgumentException("a draft with an expected sequence cannot be scheduled or go through the"
                    + " outbox, as nobody would be there to learn of a conflict");
        }
        Tombstones.checkTopics(drafts, settings, retrier);
    }

    static WaitingTable.Content content(Draft draft, Policy policy) {
        String id = draft.id();
        return new WaitingTable.Content(
                id,
                draft.topic(),
                policy.encode(id, draft.topic(), Contents.of(draft)),
                Tombstones.ttl(draft, policy),
                draft.idempotencyKey().orElse(null),
                draft.scheduleKey().orElse(null));
    }

    /** Checks a due time. One in the past stays above {@code AT_ONCE}, which marks an outbox publish. */
    static long dueAt(Instant due, MessageStore store) {
        if (Checks.present(due, "due time")
                .isAfter(Micros.toInstant(store.now()).plus(Checks.MAX_DURATION))) {
            throw new IllegalArgumentException("due time " + due + " is beyond the limit of 100 years from now");
        }
        return due.isAfter(Instant.EPOCH) ? Math.max(EARLIEST_DUE, Micros.of(due)) : EARLIEST_DUE;
    }

    static long delay(Duration delay) {
        return Micros.of(Checks.notNegative(delay, "delay"));
    }
}
