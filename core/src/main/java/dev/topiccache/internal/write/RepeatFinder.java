package dev.topiccache.internal.write;

import dev.topiccache.Draft;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Finds the messages of one batch that repeat an earlier one's id, or its topic and idempotency key. */
public final class RepeatFinder {
    private final Map<Object, Integer> firsts;
    private int distinct;

    public RepeatFinder(int expected) {
        this.firsts = new HashMap<>(expected * 4 / 3 + 1);
    }

    /** Returns the message's index among the distinct ones: the next free one, unless it is a repeat. */
    public int place(String id, String topic, @Nullable String idempotencyKey) {
        Integer first = firsts.get(id);
        if (first == null && idempotencyKey != null) {
            first = firsts.putIfAbsent(List.of(topic, idempotencyKey), distinct);
        }
        if (first != null) {
            return first;
        }
        firsts.put(id, distinct);
        return distinct++;
    }

    /** Adds the drafts that repeat none before them to {@code distinct}, and returns each draft's index there. */
    public static int[] merge(List<Draft> drafts, List<Draft> distinct) {
        RepeatFinder repeats = new RepeatFinder(drafts.size());
        int[] places = new int[drafts.size()];
        for (int i = 0; i < places.length; i++) {
            Draft draft = drafts.get(i);
            places[i] = repeats.place(
                    draft.id(), draft.topic(), draft.idempotencyKey().orElse(null));
            if (places[i] == distinct.size()) {
                distinct.add(draft);
            }
        }
        return places;
    }
}
