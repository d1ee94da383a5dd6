package dev.topiccache.internal.live;

import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.HeadSignals;
import dev.topiccache.internal.run.Interrupts;
import dev.topiccache.internal.run.JobLoop;
import dev.topiccache.internal.run.NodeOptions;
import dev.topiccache.internal.write.AppendPipeline;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.StoreException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Follows the end of the log for all of this node's subscriptions, in one loop. This class decides when to read. The
 * {@link TailReader} reads into the {@link TailBuffer}, and the {@link Router} wakes the subscriptions that want what
 * is new.
 *
 * <p>Each pass first adds this node's own commits to the buffer, which needs no read. It then polls the store if a
 * signal named a head beyond the buffer's, if the buffer is known to be outdated, if the polling interval is over, or
 * if a subscription waits for a poll. Last, it releases the {@link TailWaiters}. A lost signal therefore only delays a
 * message until the next poll.
 *
 * <p>Other threads only leave notes, in the atomic fields and the queue of commits, and wake the loop. The loop's
 * thread alone changes the buffer. The thread starts with the first subscription, and drops the buffer a minute after
 * the last one has ended.
 */
public final class Tail implements AppendPipeline.Listener {
    private static final Duration LINGER = Duration.ofMinutes(1);

    private final NodeOptions options;
    private final HeadSignals signals;
    private final StoredLog log;
    private final Router router = new Router();
    private final TailReader reader;
    private final JobLoop loop;
    private final AtomicBoolean listening = new AtomicBoolean();
    private final AtomicInteger subscriptions = new AtomicInteger();
    private final AtomicLong signalledHead = new AtomicLong();
    private final AtomicBoolean mustPoll = new AtomicBoolean();
    private final AtomicLong ownCommitBytes = new AtomicLong();
    private final Queue<OwnCommit> ownCommits = new ConcurrentLinkedQueue<>();
    private final TailWaiters waiters = new TailWaiters(System.nanoTime());
    private volatile Consumer<StoreException> onPermanentFailure = failure -> {};
    private volatile Runnable onPass = () -> {};

    // The rest belongs to the loop's thread.
    private Deadline nextPoll = Deadline.after(Duration.ZERO);
    private @Nullable Deadline failureDeadline;
    private boolean damaged;
    private Deadline lingerUntil = Deadline.after(LINGER);

    public Tail(StoredLog log, HeadSignals signals, NodeOptions options) {
        this.options = options;
        this.signals = signals;
        this.log = log;
        this.loop = options.resources.loop("tail", this::pass);
        this.reader = new TailReader(log, router, options);
    }

    Router router() {
        return router;
    }

    /** Counts a new subscription, and starts following the log. {@link #release} must follow even if this throws. */
    void retain() {
        subscriptions.incrementAndGet();
        if (listening.compareAndSet(false, true)) {
            try {
                signals.listen(head -> {
                    signalledHead.accumulateAndGet(head, Math::max);
                    loop.wake();
                });
            } catch (RuntimeException | Error e) {
                listening.set(false);
                throw e;
            }
        }
        loop.start();
    }

    void release(TailWaiters.Waiter waiter) {
        waiters.remove(waiter);
        subscriptions.decrementAndGet();
    }

    /**
     * Makes a subscription wait. When it is resumed, the buffer also reflects this node's earlier commits and removals.
     */
    void await(TailWaiters.Waiter waiter, TailWaiters.Until until) {
        waiters.add(waiter, until, System.nanoTime());
        loop.wake();
    }

    /** Makes the next pass poll the store, if the buffer is behind a view that the caller has read from there. */
    void catchUpWith(LogView view) {
        TailBuffer buffer = router.buffer();
        signalledHead.accumulateAndGet(view.head(), Math::max);
        if (buffer == null
                || buffer.view().state().epoch() != view.state().epoch()
                || buffer.view().state().removals() < view.state().removals()) {
            mustPoll.set(true);
        }
    }

    @Override
    public void committed(List<Appender.NewMessage> batch, Appender.Appended appended, BodyCodec codec) {
        if (router.buffer() == null || appended.skipped().size() == batch.size()) {
            return;
        }
        long bytes = 0;
        for (Appender.NewMessage message : batch) {
            bytes += TailBuffer.cost(message.body().length());
        }
        // The queue is bounded. A commit that does not fit is read from the store, like another node's.
        if (ownCommitBytes.get() + bytes <= reader.room()) {
            // The head signal that follows each commit wakes the loop.
            ownCommits.add(new OwnCommit(batch, appended, codec, bytes, log.now()));
            ownCommitBytes.addAndGet(bytes);
        }
    }

    /** Says that this node has removed messages. */
    public void removed() {
        mustPoll.set(true);
        loop.wake();
    }

    /**
     * Waits until the buffer reflects this node's removals, so that no subscription begins to deliver a removed message
     * afterwards. If the store does not answer, it gives up after the operation timeout.
     */
    public void awaitRemovals() {
        // A later subscription waits for a pass by itself.
        if (subscriptions.get() == 0) {
            return;
        }
        AtomicBoolean passed = new AtomicBoolean();
        TailWaiters.Waiter waiter = polled -> passed.set(true);
        try {
            await(waiter, TailWaiters.Until.NEXT_PASS);
            boolean unused = Interrupts.setAsideDuring(() -> Deadline.after(options.operationTimeout)
                    .await(() -> passed.get() || subscriptions.get() == 0 || loop.isStopped()));
        } finally {
            waiters.remove(waiter);
        }
    }

    /** Makes the buffer give way, if other caches of the group need its memory. */
    public void shrinkIfCrowded() {
        if (options.resources.liveBuffer.isExceeded()) {
            loop.wake();
        }
    }

    /** Returns how many sequences the buffer is behind a head. */
    public long lag(long head) {
        TailBuffer buffer = router.buffer();
        return buffer == null ? 0 : Math.max(0, head - buffer.view().head());
    }

    public JobLoop loop() {
        return loop;
    }

    /** An error can leave the buffer half changed or a message half routed, so the next pass starts afresh. */
    private Duration pass() {
        try {
            if (damaged) {
                router.replace(null);
                damaged = false;
            }
            onPass.run();
            Duration pause = updateBuffer();
            reader.fitBuffer();
            return pause;
        } catch (Error e) {
            damaged = true;
            throw e;
        }
    }

    private Duration updateBuffer() {
        long ticket = waiters.lastTicket();
        long signal = signalledHead.getAndSet(0);
        for (int left = ownCommits.size(); left > 0; left--) {
            OwnCommit own = ownCommits.remove();
            ownCommitBytes.addAndGet(-own.bytes);
            reader.addOwnCommit(own.batch, own.appended, own.codec, own.committedAt);
        }
        if (subscriptions.get() > 0) {
            lingerUntil = Deadline.after(LINGER);
        } else if (lingerUntil.passed()) {
            router.replace(null);
            return LINGER;
        }
        TailBuffer buffer = router.buffer();
        boolean behind = buffer == null || signal > buffer.view().head();
        boolean polls = mustPoll.getAndSet(false) || behind || nextPoll.passed() || waiters.takePoll(System.nanoTime());
        if (polls) {
            // If the poll throws, the deadline stays in the past, so the next pass polls again.
            nextPoll = Deadline.after(Duration.ZERO);
            poll(behind);
            nextPoll = Deadline.after(options.resources.idlePause(options.pollingInterval));
        }
        List<TailWaiters.Waiter> released = waiters.release(ticket, polls);
        // Nothing is allocated between taking the waiters and resuming them, so a full heap loses none.
        for (int i = 0; i < released.size(); i++) {
            released.get(i).waitEnded(polls);
        }
        Duration untilPoll = nextPoll.left();
        return waiters.pollIsWanted()
                ? Duration.ofNanos(Math.min(untilPoll.toNanos(), TailWaiters.INTERVAL_NANOS / 8))
                : untilPoll;
    }

    /**
     * Polls the store. An outage ends no subscription: the failure is thrown, and the loop tries again. But a permanent
     * failure, such as a revoked password, ends them all once it has lasted for the operation timeout.
     */
    private void poll(boolean expectRows) {
        Deadline deadline = failureDeadline != null ? failureDeadline : Deadline.after(options.operationTimeout);
        failureDeadline = null;
        try {
            reader.poll(expectRows, () -> {
                loop.progressed();
                return loop.isStopped();
            });
        } catch (StoreException e) {
            if (e.kind() == StoreException.Kind.PERMANENT && !loop.isStopped()) {
                failureDeadline = deadline;
                if (deadline.passed()) {
                    onPermanentFailure.accept(e);
                }
            }
            throw e;
        }
    }

    void onPermanentFailure(Consumer<StoreException> listener) {
        onPermanentFailure = listener;
    }

    void onPass(Runnable listener) {
        onPass = listener;
    }

    private record OwnCommit(
            List<Appender.NewMessage> batch,
            Appender.Appended appended,
            BodyCodec codec,
            long bytes,
            long committedAt) {}
}
