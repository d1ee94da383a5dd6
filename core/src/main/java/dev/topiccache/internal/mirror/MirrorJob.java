package dev.topiccache.internal.mirror;

import dev.topiccache.Continuity;
import dev.topiccache.Gap;
import dev.topiccache.Health;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Mirror;
import dev.topiccache.MirrorOptions;
import dev.topiccache.RetentionRule;
import dev.topiccache.Since;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.Bookmark;
import dev.topiccache.internal.read.Cursor;
import dev.topiccache.internal.read.CursorFactory;
import dev.topiccache.internal.read.LogEntry;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.read.StartLookup;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.run.BackgroundLoop;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.HeadSignals;
import dev.topiccache.internal.run.NodeOptions;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.run.SizeLimit;
import dev.topiccache.internal.run.WarningLog;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.internal.text.Checks;
import dev.topiccache.internal.write.AppendPipeline;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.MirrorTable;
import dev.topiccache.spi.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * Copies pages of a source into this node's log. Each append names the stored place that it goes on from, so of two
 * runners, or of an attempt and its retry, only one can commit a page; the other reads the place again.
 */
public final class MirrorJob implements Mirror {
    private static final long SAVE_PLACE_NANOS = TimeUnit.SECONDS.toNanos(1);

    /** The reading side of a mirror. */
    public record Source(CursorFactory cursors, HeadSignals signals, SharedSettings settings) {}

    /** The writing side of a mirror. */
    public record Destination(MirrorTable table, StoredLog log, AppendPipeline pipeline, NodeOptions options) {}

    private final String name;
    private final Source source;
    private final Topics topics;
    private final MirrorOptions options;
    private final Destination destination;
    private final OutdatedCopies outdated;
    private final Consumer<MirrorJob> onClosed;
    private final BackgroundLoop loop;
    private final LongConsumer onSignal;
    private final WarningLog warning = new WarningLog(Mirror.class);
    private final Queue<CatchUpWait> waits = new ConcurrentLinkedQueue<>();
    private volatile long lag;

    // The rest belongs to the loop's thread.

    private @Nullable Cursor cursor;
    private String stored = "";
    private long reached = Long.MAX_VALUE;
    private long savedAt = System.nanoTime() - 2 * SAVE_PLACE_NANOS;
    private Deadline placeTrustedUntil = Deadline.after(Duration.ZERO);
    private int maxRows;

    public MirrorJob(
            String name,
            Source source,
            Topics topics,
            MirrorOptions options,
            Destination destination,
            Catalog destinationCatalog,
            Consumer<MirrorJob> onClosed) {
        this.name = name;
        this.source = source;
        this.topics = topics;
        this.options = options;
        this.destination = destination;
        this.outdated = new OutdatedCopies(source.cursors.log(), destination.log, destinationCatalog, options.prefix());
        this.onClosed = onClosed;
        this.maxRows = destination.options.batch.messages();
        this.loop = new BackgroundLoop("mirror " + name, this::pass);
        this.onSignal = head -> loop.wake();
    }

    /** Stores the starting place if there is none, so that it means the moment of this call, and starts copying. */
    public void start(Retrier retrier) {
        if (!options.start().equals(Since.all())) {
            retrier.run(() -> {
                if (destination.table.position(name).isEmpty()) {
                    commit(List.of(), source.cursors.open(topics, options.start()));
                }
            });
        }
        source.signals.listen(onSignal);
        loop.start();
    }

    public Health.Job status() {
        return loop.status();
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public long lag() {
        return lag;
    }

    @Override
    public boolean awaitCaughtUp(Duration timeout) {
        Deadline deadline = Deadline.after(Checks.present(timeout, "timeout"));
        CatchUpWait wait = new CatchUpWait();
        waits.add(wait);
        loop.wake();
        try {
            return !loop.isStopped() && wait.await(deadline);
        } finally {
            waits.remove(wait);
        }
    }

    @Override
    public void close() {
        stop();
        loop.join(Deadline.after(destination.options.closeTimeout));
    }

    public void stop() {
        loop.stop();
        waits.forEach(CatchUpWait::giveUp);
        source.signals.remove(onSignal);
        onClosed.accept(this);
    }

    public void join(Deadline deadline) {
        loop.join(deadline);
    }

    private Duration pass() {
        List<CatchUpWait> asked = List.copyOf(waits);
        StoredLog log = source.cursors.log();
        // If this pass fails, the cursor may be ahead of what was copied. So it is kept only by a pass that succeeds.
        Cursor at = cursor;
        cursor = null;
        // An idle mirror makes no append that would fail once a restore of the destination has set its place back.
        if (at != null && lag == 0 && (!asked.isEmpty() || placeTrustedUntil.passed())) {
            at = storedPlace().equals(stored) ? at : null;
        }
        if (at == null) {
            // The lag must grow while the destination is down, too.
            lag = Math.max(lag, log.view().head() - reached);
            stored = storedPlace();
        }
        // The head is read after the stored place. Otherwise another node could store a place beyond this head in
        // between, which would look like a place in another history.
        LogView view = log.view();
        asked.forEach(wait -> wait.saw(view));
        if (at == null) {
            at = stored.isEmpty()
                    ? source.cursors.open(topics, options.start())
                    : source.cursors.resume(topics, Bookmark.parse(stored), view);
        } else {
            at.adopt(view, new StartLookup(log, view));
        }
        Marker before = at.position();
        reached = before.sequence();
        lag = Math.max(0, view.head() - reached);
        List<Message> messages = read(at, view.head());
        Optional<List<MirrorCopy>> copies = MirrorCopy.of(messages, log, destination.log);
        Continuity continuity = at.takeContinuity();
        // What this node has missed is no gap if another has copied it meanwhile.
        if (copies.isEmpty()
                || (continuity != Continuity.COMPLETE && !storedPlace().equals(stored))) {
            return Duration.ZERO;
        }
        if (continuity != Continuity.COMPLETE) {
            report(new Gap(continuity, before));
        }
        boolean due = System.nanoTime() - savedAt > SAVE_PLACE_NANOS || !asked.isEmpty();
        if (!messages.isEmpty()
                || continuity != Continuity.COMPLETE
                || (due && !at.bookmark().format().equals(stored))) {
            if (!commit(outdated.without(copies.get(), at.view(), at.bookmark().startHead()), at)) {
                return Duration.ZERO;
            }
        }
        cursor = at;
        reached = at.position().sequence();
        lag = Math.max(0, at.view().head() - reached);
        if (!asked.isEmpty()) {
            boolean compacted = compacted();
            for (CatchUpWait wait : asked) {
                wait.reached(reached, at.view(), compacted);
            }
        }
        if (lag == 0 && source.settings.policy().sealed()) {
            throw new TopicCacheException(
                    "its source has moved and is sealed; start it on the store that was moved to");
        }
        return lag > 0 ? Duration.ZERO : destination.options.pollingInterval;
    }

    private boolean compacted() {
        return !source.settings
                .policy()
                .under(RetentionRule::isCompacted, topics)
                .isEmpty();
    }

    private String storedPlace() {
        placeTrustedUntil = Deadline.after(destination.options.maintenanceInterval);
        return destination.table.position(name).orElse("");
    }

    /** Reads one page, up to a message that cannot be copied. That one fails the pass in which it comes first. */
    private List<Message> read(Cursor at, long head) {
        if (at.isBefore(head)) {
            at.fetch(source.cursors.log(), head, new SizeLimit(maxRows, destination.options.batch.bytes()));
        }
        List<Message> messages = new ArrayList<>();
        for (LogEntry entry = at.peek(); entry != null; entry = at.peek()) {
            try {
                messages.add(copyable(entry));
            } catch (TopicCacheException e) {
                if (messages.isEmpty()) {
                    throw e;
                }
                at.dropPage();
                break;
            }
            at.advance();
        }
        return messages;
    }

    private Message copyable(LogEntry entry) {
        try {
            Checks.topic(options.prefix() + entry.topic());
        } catch (IllegalArgumentException e) {
            throw new TopicCacheException(
                    "message " + entry.id() + " cannot be copied: with the prefix, its " + e.getMessage(), e);
        }
        return entry.message();
    }

    /** Returns false if the page must be read again. */
    private boolean commit(List<MirrorCopy> copies, Cursor at) {
        String next = at.bookmark().format();
        try {
            destination.pipeline.appendCopies(
                    policy -> copies.stream()
                            .map(copy -> copy.toAppend(options, policy))
                            .toList(),
                    copies.stream().map(MirrorCopy::route).toList(),
                    new Appender.MirrorAdvance(name, stored, next));
        } catch (StoreException e) {
            if (e.kind() == StoreException.Kind.REFUSED && copies.size() > 1) {
                maxRows = copies.size() / 2;
            } else if (e.kind() != StoreException.Kind.STALE) {
                throw e;
            }
            return false;
        }
        stored = next;
        savedAt = System.nanoTime();
        maxRows = Math.min(destination.options.batch.messages(), 2 * maxRows);
        return true;
    }

    private void report(Gap gap) {
        warning.log("Mirror \"" + name + "\" may have missed messages of its source: " + gap);
        try {
            options.gapListener().accept(gap);
        } catch (Throwable e) {
            warning.log("The gap listener of mirror \"" + name + "\" failed", e);
        }
        boolean unused = Thread.interrupted();
    }
}
