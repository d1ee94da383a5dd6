package dev.topiccache.postgres;

import java.util.function.Supplier;

/** Keeps the state of a calling thread away from the store's steps. */
final class Callers {
    private Callers() {}

    /**
     * Runs a step with the interrupt flag cleared, and sets it again afterwards. Pools and the driver refuse to connect
     * while it is set, and on a virtual thread it closes the socket.
     */
    static <T> T withoutInterrupt(Supplier<T> step) {
        boolean interrupted = Thread.interrupted();
        try {
            return step.get();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
