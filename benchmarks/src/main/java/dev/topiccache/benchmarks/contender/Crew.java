package dev.topiccache.benchmarks.contender;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;

/** Threads that each repeat a step until the crew is closed. */
final class Crew implements AutoCloseable {
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Future<?>> members = new ArrayList<>();
    private volatile boolean closed;

    /** Starts a thread. Its step must not wait for long. */
    void add(Work step) {
        members.add(threads.submit(() -> {
            while (!closed) {
                step.run();
            }
            return true;
        }));
    }

    /** Waits for the steps that are under way, and fails if any step did. */
    @Override
    public void close() throws Exception {
        closed = true;
        threads.shutdown();
        for (Future<?> member : members) {
            member.get(2, TimeUnit.MINUTES);
        }
    }
}
