package dev.topiccache.internal.retention;

import dev.topiccache.internal.read.Folding;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.run.BackgroundLoop;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.spi.Catalog;
import java.time.Duration;

/** Runs the {@link Sweeper} once in each maintenance interval, and keeps the catalog's counts up in between. */
public final class RetentionJob {
    // A long sweep is cut into passes of this length, so that health sees it make progress.
    private static final Duration MAX_PASS = Duration.ofSeconds(1);

    private final Sweeper sweeper;
    private final Catalog catalog;
    private final StoredLog log;
    private final Duration interval;
    private final BackgroundLoop loop = new BackgroundLoop("retention", this::pass);
    // Only the loop's thread uses it.
    private Deadline nextSweep = Deadline.after(Duration.ZERO);

    public RetentionJob(Sweeper sweeper, Catalog catalog, StoredLog log, Duration interval) {
        this.sweeper = sweeper;
        this.catalog = catalog;
        this.log = log;
        this.interval = interval;
    }

    public BackgroundLoop loop() {
        return loop;
    }

    /** Learns of this node's append, so that a burst is counted while its rows are still in the database's cache. */
    public void appended(long previousHead, int messages) {
        if (catalog.worthFolding(previousHead, previousHead + messages, 0)) {
            loop.wake();
        }
    }

    private Duration pass() {
        if (nextSweep.passed()) {
            Deadline end = Deadline.after(MAX_PASS);
            if (sweeper.sweep(() -> end.passed() || loop.isStopped())) {
                nextSweep = Deadline.after(interval);
            }
        } else {
            Folding.wholeSteps(catalog, log.knownHead());
        }
        return nextSweep.left();
    }
}
