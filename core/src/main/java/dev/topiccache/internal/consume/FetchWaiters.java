package dev.topiccache.internal.consume;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The fetches and workers of a node that wait for something to change. A wake-up before the wait is remembered. */
final class FetchWaiters {
    private final Map<String, Map<Runnable, ConsumerFetcher>> byConsumer = new ConcurrentHashMap<>();

    void add(ConsumerFetcher fetcher, Runnable wake) {
        byConsumer.compute(fetcher.name, (name, present) -> {
            Map<Runnable, ConsumerFetcher> waiting = present != null ? present : new ConcurrentHashMap<>(2);
            waiting.put(wake, fetcher);
            return waiting;
        });
    }

    void remove(String consumer, Runnable wake) {
        byConsumer.computeIfPresent(consumer, (name, waiting) -> {
            waiting.remove(wake);
            return waiting.isEmpty() ? null : waiting;
        });
    }

    boolean anyOf(String consumer) {
        return byConsumer.containsKey(consumer);
    }

    void wake(String consumer) {
        byConsumer.getOrDefault(consumer, Map.of()).keySet().forEach(Runnable::run);
    }

    /** Wakes only those that may lack a slot, or each acknowledgement would send every idle fetch to the store. */
    void slotFreed(String consumer) {
        byConsumer.getOrDefault(consumer, Map.of()).forEach((wake, fetcher) -> {
            if (fetcher.mayLackSlot()) {
                wake.run();
            }
        });
    }

    void wakeAll() {
        byConsumer.keySet().forEach(this::wake);
    }
}
