package dev.topiccache.internal.consume;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Remembers which part of an ordered consumer's work its last rounds left without room. The node keeps this, as a host may
 * open a new handle for every fetch. It makes rounds fairer, and none depends on it. Thread-safe.
 */
final class OwedTurns {
    // A deleted consumer leaves its entry, so all are forgotten at this number.
    private static final int MAX_CONSUMERS = 10_000;

    /**
     * @param roundsWithoutRoom how many rounds in a row were full before they came to first deliveries
     * @param cursorsTurn whether the lanes last left no room for the cursor, which therefore goes first
     */
    record Owed(int roundsWithoutRoom, boolean cursorsTurn) {
        static final Owed NOTHING = new Owed(0, false);
    }

    private final Map<String, Owed> byConsumer = new ConcurrentHashMap<>();

    Owed of(String consumer) {
        return byConsumer.getOrDefault(consumer, Owed.NOTHING);
    }

    void set(String consumer, Owed owed) {
        if (owed.equals(Owed.NOTHING)) {
            byConsumer.remove(consumer);
            return;
        }
        if (byConsumer.size() >= MAX_CONSUMERS) {
            byConsumer.clear();
        }
        byConsumer.put(consumer, owed);
    }
}
