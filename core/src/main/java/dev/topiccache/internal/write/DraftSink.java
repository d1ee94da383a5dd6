package dev.topiccache.internal.write;

import dev.topiccache.Draft;
import dev.topiccache.Marker;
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
        List<Draft> distinct = new ArrayList<>(drafts.size());
        int[] places = RepeatFinder.merge(drafts, distinct);
        Appender.Appended appended;
        try {
            appended = pipeline.append(policy -> prepare(distinct, policy), doubtAfter, null);
        } catch (StoreException e) {
            if (!Capacity.isFull(e)) {
                throw e;
            }
            appended = asRepeats(distinct).orElseThrow(() -> e);
        }
        meters.batches.increment();
        meters.batchedMessages.add(distinct.size());

        List<Optional<Receipt>> firsts = receipts(distinct, appended, doubtAfter);
        if (distinct.size() == drafts.size()) {
            return firsts;
        }
        List<Optional<Receipt>> all = new ArrayList<>(drafts.size());
        int seen = 0;
        for (int place : places) {
            Optional<Receipt> first = firsts.get(place);
            all.add(place == seen ? first : first.map(receipt -> new Receipt(receipt.id(), receipt.marker(), true)));
            seen = Math.max(seen, place + 1);
        }
        return all;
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
                    policy.lifetime(draft.topic(), Tombstones.ttl(draft, policy)),
                    Long.MAX_VALUE,
                    draft.idempotencyKey().orElse(null),
                    draft.scheduleKey().orElse(null),
                    0,
                    0));
        }
        return messages;
    }

    private static List<Optional<Receipt>> receipts(List<Draft> drafts, Appender.Appended appended, long doubtAfter) {
        List<Optional<Receipt>> receipts = new ArrayList<>(drafts.size());
        long sequence = appended.previousHead();
        for (int i = 0; i < drafts.size(); i++) {
            String id = drafts.get(i).id();
            Appender.Skipped skipped =
                    appended.skipped().isEmpty() ? null : appended.skipped().get(i);
            if (skipped == null) {
                receipts.add(
                        Optional.of(new Receipt(id, new Marker(appended.epoch(), ++sequence, appended.time()), false)));
            } else if (skipped instanceof Appender.Duplicate original) {
                // A copy that our own earlier attempt stored is this publish's, and no duplicate.
                boolean own = original.id().equals(id) && original.marker().sequence() > doubtAfter;
                receipts.add(Optional.of(new Receipt(original.id(), original.marker(), !own)));
            } else {
                receipts.add(Optional.empty());
            }
        }
        return receipts;
    }
}
