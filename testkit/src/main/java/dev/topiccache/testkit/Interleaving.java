package dev.topiccache.testkit;

import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import java.lang.reflect.Method;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;

/** Lets another node act between two of a node's steps in its store, where a real race would only now and then. */
final class Interleaving {
    private Interleaving() {}

    /** Makes a call, and runs the other work before the call's n-th read, or after the call if it has fewer. */
    static <T> T beforeRead(FaultInjector store, int n, Runnable otherWork, Supplier<T> call) {
        Thread caller = Thread.currentThread();
        AtomicInteger readsLeft = new AtomicInteger(n);
        FutureTask<Boolean> once = new FutureTask<>(otherWork, true);
        for (Class<?> role : List.of(LogReader.class, Catalog.class)) {
            for (Method read : role.getMethods()) {
                store.always(role.getSimpleName() + "." + read.getName(), step -> {
                    if (Thread.currentThread() == caller && readsLeft.decrementAndGet() == 0) {
                        once.run();
                    }
                    return step.call();
                });
            }
        }
        T result = call.get();
        store.heal();
        once.run();
        Await.result(once);
        return result;
    }

    /** Makes a call that leads to a step on any thread, and returns once the other work has run just before that. */
    static <T> T beforeStep(FaultInjector store, String name, Runnable otherWork, Supplier<T> call) {
        FutureTask<Boolean> once = new FutureTask<>(otherWork, true);
        store.once(name, step -> {
            once.run();
            return step.call();
        });
        T result = call.get();
        Await.result(once);
        return result;
    }
}
