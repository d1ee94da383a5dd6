package dev.topiccache.internal.write;

import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.Conditions;
import dev.topiccache.spi.StoreException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.ObjIntConsumer;

/** The drafts of several publishes as one batch without repeats, and the way back from its answer to each of them. */
final class DraftBatch {
    /** What the store is given. */
    final List<Draft> distinct;

    private final List<List<Draft>> groups;
    /** For each draft of each publish, its index among the distinct ones. */
    private final int[] places;
    /** For each distinct draft, the index of its publish. It is empty unless one has a condition. */
    private final int[] groupOf;

    DraftBatch(List<List<Draft>> groups) {
        List<Draft> drafts = new ArrayList<>(groups.size());
        boolean conditional = false;
        for (List<Draft> group : groups) {
            for (Draft draft : group) {
                drafts.add(draft);
                conditional |= draft.expectedSequence().isPresent();
            }
        }
        this.groups = groups;
        this.distinct = new ArrayList<>(drafts.size());
        this.places = RepeatFinder.merge(drafts, distinct);
        this.groupOf = conditional ? findGroups() : new int[0];
    }

    private int[] findGroups() {
        int[] found = new int[distinct.size()];
        int next = 0;
        int seen = 0;
        for (int group = 0; group < groups.size(); group++) {
            for (int end = next + groups.get(group).size(); next < end; next++) {
                if (places[next] == seen) {
                    found[seen++] = group;
                } else if (found[places[next]] != group) {
                    // Whether it is a repeat depends on whether the other publish is stored. The writer splits them.
                    throw new StoreException(
                            StoreException.Kind.REFUSED,
                            "publishes that repeat each other must be written apart",
                            null);
                }
            }
        }
        return found;
    }

    Conditions conditions(Policy policy) {
        if (groupOf.length == 0) {
            return Conditions.NONE;
        }
        long[] expected = new long[groupOf.length];
        boolean[] compacted = new boolean[groupOf.length];
        for (int i = 0; i < expected.length; i++) {
            expected[i] = distinct.get(i).expectedSequence().orElse(Conditions.ANY);
            compacted[i] = policy.isCompacted(distinct.get(i).topic());
        }
        return new Conditions(groupOf, expected, compacted);
    }

    static boolean hasConflict(Appender.Appended appended) {
        return appended.skipped().containsValue(Appender.Dropped.TAKEN);
    }

    void reportConflicts(Appender.Appended appended, ObjIntConsumer<PublishException> conflicts) {
        int reported = -1;
        for (int i = 0; i < groupOf.length; i++) {
            if (groupOf[i] != reported && appended.skipped().get(i) == Appender.Dropped.TAKEN) {
                reported = groupOf[i];
                conflicts.accept(conflict(groups.get(reported)), reported);
            }
        }
    }

    private static PublishException conflict(List<Draft> group) {
        List<Draft> conditional = group.stream()
                .filter(draft -> draft.expectedSequence().isPresent())
                .toList();
        if (conditional.size() > 1) {
            return PublishException.ofConflict(
                    "at least one of " + conditional.size() + " expected sequences is not its topic's newest");
        }
        Draft draft = conditional.get(0);
        long expected = draft.expectedSequence().orElseThrow();
        return PublishException.ofConflict("topic \"" + draft.topic() + "\" was expected to have "
                + (expected == 0 ? "no value, but has one" : "sequence " + expected + " as its newest, but does not"));
    }

    /** Returns a receipt for each draft of each publish, or nothing for one that is not known to be stored. */
    List<Optional<Receipt>> receipts(Appender.Appended appended, long doubtAfter) {
        List<Optional<Receipt>> firsts = receiptsOfDistinct(appended, doubtAfter);
        if (distinct.size() == places.length) {
            return firsts;
        }
        List<Optional<Receipt>> all = new ArrayList<>(places.length);
        int seen = 0;
        for (int place : places) {
            Optional<Receipt> first = firsts.get(place);
            all.add(place == seen ? first : first.map(receipt -> new Receipt(receipt.id(), receipt.marker(), true)));
            seen = Math.max(seen, place + 1);
        }
        return all;
    }

    private List<Optional<Receipt>> receiptsOfDistinct(Appender.Appended appended, long doubtAfter) {
        List<Optional<Receipt>> receipts = new ArrayList<>(distinct.size());
        long sequence = appended.previousHead();
        for (int i = 0; i < distinct.size(); i++) {
            String id = distinct.get(i).id();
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
