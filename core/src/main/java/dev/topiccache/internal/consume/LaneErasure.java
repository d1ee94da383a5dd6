package dev.topiccache.internal.consume;

import dev.topiccache.Topics;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.StoreException;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Takes the names of erased topics out of the consumers' positions, and out of their notes of dropped topics. */
final class LaneErasure {
    private static final int PAGE = 100;

    private LaneErasure() {}

    /** Call it once the topics are purged through a sequence. */
    static void erase(ConsumerContext context, Topics topics, long through) {
        List<ConsumerTable.Status> page =
                context.retrier().call(() -> context.table().list("", PAGE));
        while (!page.isEmpty()) {
            page.stream()
                    .map(ConsumerTable.Status::row)
                    .filter(LaneErasure::mayHaveLanes)
                    .forEach(row -> context.retrier().run(() -> erase(context, row.name(), topics, through)));
            page.stream()
                    .map(ConsumerTable.Status::row)
                    .filter(row -> withoutErased(row, topics).isPresent())
                    .forEach(row -> context.retrier().run(() -> eraseFormer(context, row.name(), topics)));
            String last = page.get(page.size() - 1).row().name();
            page = context.retrier().call(() -> context.table().list(last, PAGE));
        }
    }

    /** Returns the definition to store, if the present one notes an erased topic as dropped. */
    private static Optional<ConsumerDefinition> withoutErased(ConsumerTable.Row row, Topics topics) {
        ConsumerDefinition stored = ConsumerDefinition.parse(row.definition());
        TopicChange change = stored.change().without(topics);
        return change.equals(stored.change())
                ? Optional.empty()
                : Optional.of(new ConsumerDefinition(stored.topics(), stored.options(), stored.paused(), change));
    }

    private static void eraseFormer(ConsumerContext context, String consumer, Topics topics) {
        boolean done = false;
        while (!done) {
            done = context.table()
                    .find(consumer)
                    .map(ConsumerTable.Status::row)
                    .flatMap(row -> withoutErased(row, topics)
                            .map(next -> context.table().redefine(consumer, next.format(), row.definition(), null)))
                    .orElse(true);
        }
    }

    private static boolean mayHaveLanes(ConsumerTable.Row row) {
        return !ConsumerPosition.parse(row.progress()).lanes().isEmpty()
                || ConsumerDefinition.parse(row.definition()).options().orderPerTopic();
    }

    /** The state is read last, as the store may forget a watermark meanwhile. */
    private static boolean mayHaveLost(StoredLog log, ConsumerPosition position, Lanes lanes, Lane lane) {
        Map<String, Long> heldFrom = Map.of(lane.topic, lane.next());
        return LaneGaps.lostFrom(log.primary(), position.bookmark(), heldFrom, lanes.checkedRemovals) != Lanes.NONE
                || log.view().state().forgottenThrough() >= lane.next();
    }

    /** It raises the version even if it finds no name, so that no node stores a lane which so far it only remembers. */
    private static void erase(ConsumerContext context, String consumer, Topics topics, long through) {
        while (true) {
            ConsumerTable.Row row = context.table()
                    .find(consumer)
                    .map(ConsumerTable.Status::row)
                    .orElse(null);
            if (row == null) {
                return;
            }
            ConsumerPosition position = ConsumerPosition.parse(row.progress());
            Lanes lanes = Lanes.parse(position.lanes());
            lanes.erase(topics, through, lane -> mayHaveLost(context.cursors().log(), position, lanes, lane));
            String progress = position.with(lanes).format();
            try {
                context.apply(
                        consumer,
                        new ConsumerTable.Row(consumer, row.version() + 1, row.definition(), progress),
                        policy -> List.of());
                return;
            } catch (StoreException e) {
                if (e.kind() != StoreException.Kind.STALE) {
                    throw e;
                }
            }
        }
    }
}
