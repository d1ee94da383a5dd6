package dev.topiccache.internal.schedule;

import dev.topiccache.Draft;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.internal.body.Contents;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.WaitingTable;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Tells the host what became of each draft that it added: a waiting message, or a repeat of an original. */
final class ScheduleResults {
    /**
     * What the store made of distinct drafts.
     *
     * @param repeats by index, the original of each that was not added: its row, or nothing if it is in the log
     */
    record Written(
            List<WaitingTable.NewRow> rows,
            List<WaitingTable.Added> added,
            Map<Integer, Optional<WaitingTable.Row>> repeats,
            BodyCodec codec) {}

    private static final WaitingTable.Selection EVERY_ROW =
            new WaitingTable.Selection(Topics.all(), WaitingTable.AT_ONCE, false);

    private final MessageStore store;
    private final SharedSettings settings;
    private final Retrier retrier;
    private final long readAheadBytes;

    ScheduleResults(MessageStore store, SharedSettings settings, Retrier retrier, long readAheadBytes) {
        this.store = store;
        this.settings = settings;
        this.retrier = retrier;
        this.readAheadBytes = readAheadBytes;
    }

    /**
     * Returns an answer for each draft that the host gave.
     *
     * @param places for each of those, its index in {@code distinct}
     * @param retried whether an attempt lost its answer, so that a draft may have found itself
     */
    List<ScheduledMessage> of(List<Draft> distinct, int[] places, Written written, boolean retried) {
        List<ScheduledMessage> answers = new ArrayList<>();
        List<ScheduledMessage> firsts = new ArrayList<>();
        List<OriginalMessage> unread = new ArrayList<>();
        for (int place : places) {
            Draft draft = distinct.get(place);
            WaitingTable.Added added = written.added.get(place);
            boolean first = place == firsts.size();
            boolean own = added.id().equals(draft.id());
            WaitingTable.Row fresh = new WaitingTable.Row(
                    0, written.rows.get(place).content(), added.dueAt(), ScheduledMessage.State.WAITING, 0, null);
            WaitingTable.Row row =
                    written.repeats.getOrDefault(place, Optional.of(fresh)).orElse(null);
            ScheduledMessage answer;
            if (!first && firsts.get(place).duplicate()) {
                answer = firsts.get(place);
            } else if (first && own && (!written.repeats.containsKey(place) || (retried && isUntouched(row)))) {
                answer = new WaitingMessage(fresh, written.codec);
            } else if (own) {
                answer = new OriginalMessage(draft.topic(), added, row, () -> Optional.of(Contents.of(draft)));
            } else {
                OriginalMessage original = new OriginalMessage(draft.topic(), added, row, () -> read(added.id(), row));
                unread.add(original);
                answer = original;
            }
            if (first) {
                firsts.add(answer);
            }
            answers.add(answer);
        }
        readAhead(unread);
        return List.copyOf(answers);
    }

    private static boolean isUntouched(WaitingTable.@Nullable Row row) {
        return row != null && row.state() == ScheduledMessage.State.WAITING;
    }

    /** Small drafts can repeat large originals, so those beyond a page are read only when the host asks for them. */
    private void readAhead(List<OriginalMessage> originals) {
        long bytes = 0;
        for (int i = 0; i < originals.size() && bytes < readAheadBytes; i++) {
            try {
                bytes += originals.get(i).contents().size();
            } catch (TopicCacheException e) {
                // The add itself is done. A host that asks for these contents gets the failure then.
                return;
            }
        }
    }

    /** The waiting table is asked before the log, as a row only ever moves that way. */
    private Optional<Contents> read(String id, WaitingTable.@Nullable Row was) {
        return retrier.call(() -> {
            BodyCodec codec = settings.policy().codec();
            List<WaitingTable.Row> rows =
                    was == null ? List.of() : store.waiting().list(EVERY_ROW, was.dueAt(), was.position() - 1, 1, 1);
            return rows.stream()
                    .filter(row -> row.content().id().equals(id))
                    .findFirst()
                    .map(row -> new WaitingMessage(row, codec).contents())
                    .or(() -> store.log()
                            .find(id)
                            .filter(row -> row.expiresAt() > store.now())
                            .map(row -> codec.decode(id, row.topic(), row.body())));
        });
    }
}
