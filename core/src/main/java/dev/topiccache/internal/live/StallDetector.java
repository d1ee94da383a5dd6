package dev.topiccache.internal.live;

import dev.topiccache.Health;
import dev.topiccache.Subscription;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.FailureText;
import dev.topiccache.internal.run.JobStatus;
import dev.topiccache.internal.run.WarningLog;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Notices the subscriptions that make no progress. One that the node cannot serve makes the node unhealthy. One that is
 * stuck in its own callback is only counted and logged: a client that stops reading must not take a node out of
 * service.
 */
public final class StallDetector {
    private final Collection<LiveSubscription> open;
    private final Duration limit;
    private final WarningLog warning = new WarningLog(Subscription.class);
    private volatile @Nullable JobStatus lastFailure;
    // Belongs to the tail's thread.
    private Deadline nextLog;

    StallDetector(Collection<LiveSubscription> open, Duration limit) {
        this.open = open;
        this.limit = limit;
        this.nextLog = Deadline.after(limit);
    }

    /** Returns how many have had something to do for longer than the limit, and have not got on with it. */
    public long count() {
        return open.stream().filter(this::isStalled).count();
    }

    /** Returns the serving of subscriptions as a job, once that has failed. */
    public Optional<Health.Job> job() {
        long unserved = open.stream()
                .filter(subscription -> isStalled(subscription) && !subscription.isInCallback())
                .count();
        boolean readsFail = open.stream().anyMatch(LiveSubscription::isRetrying);
        if (unserved > 0 && !readsFail) {
            remember(unserved + " subscriptions have waited for the store, a thread or memory for more than "
                    + limit.toSeconds() + " s");
        }
        JobStatus last = lastFailure;
        if (last == null || unserved > 0 || readsFail) {
            return Optional.ofNullable(last);
        }
        return Optional.of(new JobStatus(
                last.name(), Optional.of(Instant.now()), last.lastError(), last.lastErrorAt(), false, Duration.ZERO));
    }

    void readFailed(Throwable failure) {
        remember(FailureText.describe(failure));
        warning.log("A subscription's read failed, and will be tried again", failure);
    }

    /** Logs the stalled ones now and then, for a host that never asks for health. */
    void logIfDue() {
        if (!nextLog.passed()) {
            return;
        }
        nextLog = Deadline.after(limit);
        long stalled = count();
        if (stalled > 0) {
            long inCallback = open.stream()
                    .filter(subscription -> isStalled(subscription) && subscription.isInCallback())
                    .count();
            warning.log(stalled + " subscriptions have made no progress for more than " + limit.toSeconds() + " s; "
                    + inCallback + " of them are in a callback that has not returned");
        }
    }

    private boolean isStalled(LiveSubscription subscription) {
        return subscription.nanosWithoutProgress() > TimeUnit.NANOSECONDS.convert(limit);
    }

    private void remember(String error) {
        lastFailure = new JobStatus(
                "subscriptions", Optional.empty(), Optional.of(error), Optional.of(Instant.now()), true, Duration.ZERO);
    }
}
