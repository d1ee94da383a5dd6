package dev.topiccache.internal.consume;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The fetches and workers of a node that wait for something to change. A wake-up before the wait is remembered. */
final class FetchWaiters {
    private final Map<Runnable, ConsumerFetcher> waiting = new ConcurrentHashMap<>();

    void add(ConsumerFetcher fetcher, Runnable wake) {
        waiting.put(wake, fetcher);
    }

    void remove(Runnable wake) {
        waiting.remove(wake);
    }

    void wake(String consumer) {
        waiting.forEach((wake, fetcher) -> {
            if (fetcher.name.equals(consumer)) {
                wake.run();
            }
        });
    }

    /** Wakes only those that may lack a slot, or each acknowledgement would send every idle fetch to the store. */
    void slotFreed(String consumer) {
        waiting.forEach((wake, fetcher) -> {
            if (fetcher.name.equals(consumer) && fetcher.mayLackSlot()) {
                wake.run();
            }
        });
    }

    void wakeAll() {
        waiting.keySet().forEach(Runnable::run);
    }
}
