package dev.topiccache.internal.run;

import java.util.function.Supplier;

/** Keeps an interrupt flag that was set before a call from failing it, as it would in some drivers and pools only. */
public final class Interrupts {
    private Interrupts() {}

    /** Runs a bounded step with the flag cleared, and sets it again. An interrupt during the step still reaches it. */
    public static <T> T setAsideDuring(Supplier<T> step) {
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
