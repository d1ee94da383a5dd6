package dev.topiccache.internal.run;

import dev.topiccache.Health;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * A background job at one moment.
 *
 * @param stuckFor how long its present pass has gone without progress; zero between passes
 */
public record JobStatus(
        String name,
        Optional<Instant> lastSuccess,
        Optional<String> lastError,
        Optional<Instant> lastErrorAt,
        boolean failing,
        Duration stuckFor)
        implements Health.Job {

    /** Returns this status, or a failing one if the pass has been stuck for longer than a limit. */
    public JobStatus failingIfStuck(Duration limit) {
        return stuckFor.compareTo(limit) > 0
                ? failingBecause("its pass has made no progress for " + stuckFor.toSeconds() + " s")
                : this;
    }

    /** Returns this status with a failure that lasts to this moment. */
    public JobStatus failingBecause(String reason) {
        return new JobStatus(name, lastSuccess, Optional.of(reason), Optional.of(Instant.now()), true, stuckFor);
    }
}
