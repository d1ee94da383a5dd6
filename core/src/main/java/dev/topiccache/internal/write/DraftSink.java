package dev.topiccache.internal.write;

import dev.topiccache.Draft;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.internal.body.Contents;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.retention.Capacity;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.BatchingWriter;
import dev.topiccache.spi.StoreException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ObjIntConsumer;

/** Turns drafts into a batch for the store, and its answer into receipts. */
public final class DraftSink implements BatchingWriter.Sink {
    private final Appender appender;
    private final AppendPipeline pipeline;
    private final StoredLog log;
    private final Meters meters;

    public DraftSink(Appender appender, AppendPipeline pipeline, StoredLog log, Meters meters) {
        this.appender = appender;
        this.pipeline = pipeline;
        this.log = log;
        this.meters = meters;
    }

    @Override
    public Appender appender() {
        return appender;
    }

    @Override
    public long knownHead() {
        return log.knownHead();
    }

    @Override
    public List<Optional<Receipt>> append(List<Draft> drafts, long doubtAfter) {
        return appendGroups(List.of(drafts), doubtAfter, (conflict, index) -> {
            throw new StoreException(
                    StoreException.Kind.REFUSED, "a topic does not have the expected sequence", conflict);
        });
    }

    @Override
    public List<Optional<Receipt>> appendGroups(
            List<List<Draft>> groups, long doubtAfter, ObjIntConsumer<PublishException> conflicts) {
        DraftBatch batch = new DraftBatch(groups);
        Appender.Appended appended = attempt(batch, doubtAfter);
        if (doubtAfter != Appender.NO_DOUBT && DraftBatch.hasConflict(appended)) {
            // The attempt that ended in doubt may still be on its way, and find the condition true again. So the
            // conflict is final only once that attempt is bound to fail.
            pipeline.outdateEarlierAttempts();
            appended = attempt(batch, doubtAfter);
        }
        meters.batches.increment();
        meters.batchedMessages.add(batch.distinct.size());
        batch.reportConflicts(appended, conflicts);
        return batch.receipts(appended, doubtAfter);
    }

    private Appender.Appended attempt(DraftBatch batch, long doubtAfter) {
        try {
            return pipeline.appendIf(policy -> prepare(batch.distinct, policy), batch::conditions, doubtAfter);
        } catch (StoreException e) {
            if (!Capacity.isFull(e)) {
                throw e;
            }
            return asRepeats(batch.distinct).orElseThrow(() -> e);
        }
    }

    /**
     * Answers a batch that a full store refused, if it consists of repeats only. A host that retries a draft or an
     * idempotency key must get the original's receipt, even if the original is what filled the store.
     */
    private Optional<Appender.Appended> asRepeats(List<Draft> drafts) {
        for (Draft draft : drafts) {
            if (draft.idempotencyKey().isEmpty()
                    && log.primary().find(draft.id()).isEmpty()) {
                return Optional.empty();
            }
        }
        try {
            return Optional.of(pipeline.append(policy -> prepare(drafts, policy), Appender.ONLY_REPEATS, null))
                    .filter(answer -> !answer.skipped().containsValue(Appender.Dropped.IN_DOUBT));
        } catch (StoreException e) {
            // Such a batch stores nothing, so a lost answer leaves nothing in doubt.
            throw e.kind() == StoreException.Kind.IN_DOUBT
                    ? new StoreException(StoreException.Kind.TRANSIENT, String.valueOf(e.getMessage()), e)
                    : e;
        }
    }

    private static List<Appender.NewMessage> prepare(List<Draft> drafts, Policy policy) {
        List<Appender.NewMessage> messages = new ArrayList<>(drafts.size());
        for (Draft draft : drafts) {
            messages.add(new Appender.NewMessage(
                    draft.id(),
                    draft.topic(),
                    policy.encode(draft.id(), draft.topic(), Contents.of(draft)),
                    draft.size(),
                    Tombstones.lifetime(policy, draft.topic(), Tombstones.ttl(draft, policy), draft.isTombstone()),
                    Long.MAX_VALUE,
                    draft.idempotencyKey().orElse(null),
                    draft.scheduleKey().orElse(null),
                    0,
                    0));
        }
        return messages;
    }
}
