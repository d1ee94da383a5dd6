package dev.topiccache.internal.read;

import dev.topiccache.internal.run.Backoff;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.WarningLog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.StoreException;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads from the replica what it is known to hold. After a failure it is left alone for a while. */
final class ReplicaRoute {
    private static final Backoff REST = new Backoff(Duration.ofSeconds(1), Duration.ofSeconds(10));

    private final @Nullable LogReader replica;
    private final WarningLog warning = new WarningLog(ReplicaRoute.class);
    private final AtomicInteger failures = new AtomicInteger();
    private final AtomicReference<Deadline> restUntil = new AtomicReference<>(Deadline.after(Duration.ZERO));

    ReplicaRoute(@Nullable LogReader replica) {
        this.replica = replica;
    }

    /** Reads as much of a scan as the replica holds, or nothing if the primary must be asked. */
    Optional<LogReader.Slice<LogReader.Row>> rows(LogView view, LogReader.Scan scan) {
        return attempt(reader -> reader.rowsGiven(state -> {
            long through = Math.min(scan.through(), heldThrough(state, view));
            if (through <= scan.after() || (scan.backward() && through < scan.through())) {
                return Optional.empty();
            }
            return Optional.of(new LogReader.Scan(
                    scan.topics(), scan.after(), through, scan.backward(), scan.maxRows(), scan.maxBytes()));
        }));
    }

    Optional<LogReader.Row> find(LogView view, String id) {
        return attempt(reader -> reader.findGiven(id, state -> heldThrough(state, view)));
    }

    OptionalLong lag(LogView view) {
        return attempt(reader -> Optional.of(reader.state().head()))
                .map(head -> OptionalLong.of(Math.max(0, view.head() - head)))
                .orElse(OptionalLong.empty());
    }

    /**
     * Returns the sequence through which the replica can be read, or 0. It must have the view's history, and all of its
     * removals, or it would bring removed messages back.
     */
    private static long heldThrough(LogReader.State state, LogView view) {
        long head = Math.min(state.head(), view.head());
        return view.epochAt(head) == state.epoch()
                        && state.removals() >= view.state().removals()
                ? head
                : 0;
    }

    private <T> Optional<T> attempt(Function<LogReader, Optional<T>> read) {
        if (replica == null || (failures.get() > 0 && !mayProbe())) {
            return Optional.empty();
        }
        try {
            Optional<T> result = read.apply(replica);
            failures.set(0);
            return result;
        } catch (StoreException e) {
            restUntil.set(Deadline.after(REST.jittered(failures.incrementAndGet())));
            warning.log("The replica failed, so the primary serves reads for now", e);
            return Optional.empty();
        }
    }

    /** Lets one reader at a time find out whether the replica is back, so that the others do not wait for it. */
    private boolean mayProbe() {
        Deadline rest = Objects.requireNonNull(restUntil.get());
        return rest.passed() && restUntil.compareAndSet(rest, Deadline.after(REST.cap()));
    }
}
