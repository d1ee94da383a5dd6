package dev.topiccache.internal.consume;

import dev.topiccache.Topics;
import dev.topiccache.internal.read.Bookmark;
import dev.topiccache.internal.retention.Unsettled;
import dev.topiccache.spi.ConsumerTable;
import java.util.Set;
import java.util.stream.Collectors;

/** Tells retention what a consumer has not settled. No call retries. */
public final class Settlements implements Unsettled.Reader {
    private final ConsumerTable table;

    public Settlements(ConsumerTable table) {
        this.table = table;
    }

    /**
     * Notes in a consumer's first bookmark that it is owed nothing from before its place. That tells the messages which it
     * never was to get from those which it has settled.
     */
    static Bookmark startingAt(Bookmark first) {
        return new Bookmark(
                first.position(),
                Math.max(first.owedAfter(), first.position().sequence()),
                first.notBefore(),
                first.skipId(),
                first.checkedRemovals(),
                first.owedIfAliveAt(),
                first.toldForgotten(),
                first.picksThrough(),
                first.untold(),
                first.startHead());
    }

    @Override
    public Topics topics(ConsumerTable.Status status) {
        return definition(status).topics();
    }

    @Override
    public boolean mayHoldOtherTopics(ConsumerTable.Status status) {
        return status.pending() > 0 && !definition(status).change().former().isEmpty();
    }

    /** The items are read after the status, so a message that the status has passed is among them unless it is settled. */
    @Override
    public Unsettled read(ConsumerTable.Status status) {
        ConsumerDefinition definition = definition(status);
        ConsumerPosition position =
                ConsumerPosition.parse(status.row().progress()).after(definition.change());
        Set<String> added = definition.change().added();
        long[] items = status.pending() == 0
                ? new long[0]
                : table.pending(status.row().name(), Long.MAX_VALUE, Integer.MAX_VALUE).stream()
                        .mapToLong(ConsumerTable.Pending::item)
                        .filter(item -> item > 0)
                        .sorted()
                        .toArray();
        return new Unsettled(
                new Unsettled.Scope(
                        definition.topics(),
                        position.bookmark().owedAfter(),
                        added.isEmpty() ? null : Topics.matching(added),
                        position.formerThrough()),
                position.bookmark().position().sequence(),
                items,
                Lanes.parse(position.lanes()).holding().stream()
                        .collect(Collectors.toMap(
                                lane -> lane.topic, lane -> new Unsettled.HeldBack(lane.next(), lane.last()))));
    }

    private static ConsumerDefinition definition(ConsumerTable.Status status) {
        return ConsumerDefinition.parse(status.row().definition());
    }
}
