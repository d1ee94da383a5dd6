package dev.topiccache.internal.live;

import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.run.BackgroundLoop;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.HeadSignals;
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

/** This node's one reader of the log, which decides when to look. */
public final class Tail implements AppendPipeline.Listener {
    private static final Duration LINGER = Duration.ofMinutes(1);

    private final NodeOptions options;
    private final HeadSignals signals;
    private final StoredLog log;
    private final Router router = new Router();
    private final TailReader reader;
    private final BackgroundLoop loop = new BackgroundLoop("tail", this::pass);
    private final AtomicBoolean listening = new AtomicBoolean();
    private final AtomicInteger users = new AtomicInteger();
    private final AtomicLong signalled = new AtomicLong();
    private final AtomicBoolean outdated = new AtomicBoolean();
    private final AtomicLong ownBytes = new AtomicLong();
    private final Queue<OwnCommit> ownCommits = new ConcurrentLinkedQueue<>();
    private final TailWaiters looks = new TailWaiters(System.nanoTime());
    private volatile Consumer<StoreException> onRefusal = refusal -> {};
    private volatile Runnable onPass = () -> {};

    // The rest belongs to the loop's thread.
    private Deadline nextPoll = Deadline.after(Duration.ZERO);
    private @Nullable Deadline refusedUntil;
    private boolean damaged;
    private Deadline lingerUntil = Deadline.after(LINGER);

    public Tail(StoredLog log, HeadSignals signals, NodeOptions options) {
        this.options = options;
        this.signals = signals;
        this.log = log;
        this.reader = new TailReader(log, router, options);
    }

    Router router() {
        return router;
    }

    /** Adds a user, who must be released even if this throws. */
    void retain() {
        users.incrementAndGet();
        if (listening.compareAndSet(false, true)) {
            try {
                signals.listen(head -> {
                    signalled.accumulateAndGet(head, Math::max);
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
        looks.remove(waiter);
        users.decrementAndGet();
    }

    /** Resumes a waiter once its need is met, and the buffer holds this node's commits and removals. */
    void await(TailWaiters.Waiter waiter, TailWaiters.Need need) {
        looks.add(waiter, need, System.nanoTime());
        loop.wake();
    }

    /** Makes the next pass bring the buffer up to a view that was read from the store, if it is behind that. */
    void reach(LogView view) {
        TailBuffer buffer = router.buffer();
        signalled.accumulateAndGet(view.head(), Math::max);
        if (buffer == null
                || buffer.view().state().epoch() != view.state().epoch()
                || buffer.view().state().removals() < view.state().removals()) {
            outdated.set(true);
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
        // What does not fit is read from the store later.
        if (ownBytes.get() + bytes <= options.liveBuffer.bytes()) {
            ownCommits.add(new OwnCommit(batch, appended, codec, bytes, log.now()));
            ownBytes.addAndGet(bytes);
        }
    }

    /** Says that this node has removed messages. */
    public void removed() {
        outdated.set(true);
        loop.wake();
    }

    /** Returns how many sequences the buffer is behind a head. */
    public long lag(long head) {
        TailBuffer buffer = router.buffer();
        return buffer == null ? 0 : Math.max(0, head - buffer.view().head());
    }

    public BackgroundLoop loop() {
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
            return follow();
        } catch (Error e) {
            damaged = true;
            throw e;
        }
    }

    private Duration follow() {
        long ticket = looks.lastTicket();
        long signal = signalled.getAndSet(0);
        for (int left = ownCommits.size(); left > 0; left--) {
            OwnCommit own = ownCommits.remove();
            ownBytes.addAndGet(-own.bytes);
            reader.takeOwn(own.batch, own.appended, own.codec, own.committedAt);
        }
        if (users.get() > 0) {
            lingerUntil = Deadline.after(LINGER);
        } else if (lingerUntil.passed()) {
            router.replace(null);
            return LINGER;
        }
        TailBuffer buffer = router.buffer();
        boolean behind = buffer == null || signal > buffer.view().head();
        boolean look = outdated.getAndSet(false) || behind || nextPoll.passed() || looks.spend(System.nanoTime());
        if (look) {
            // Should the poll fail, the next pass polls again.
            nextPoll = Deadline.after(Duration.ZERO);
            poll(behind);
            nextPoll = Deadline.after(options.pollingInterval);
        }
        List<TailWaiters.Waiter> served = looks.served(ticket, look);
        // Nothing is allocated between taking the waiters and resuming them, so a full heap loses none.
        for (int i = 0; i < served.size(); i++) {
            served.get(i).resume(look);
        }
        Duration untilPoll = nextPoll.left();
        return looks.isWanted()
                ? Duration.ofNanos(Math.min(untilPoll.toNanos(), TailWaiters.INTERVAL_NANOS / 8))
                : untilPoll;
    }

    /** Subscribers wait out any outage, but are told when the store goes on refusing this node, as for its password. */
    private void poll(boolean expectRows) {
        Deadline patience = refusedUntil != null ? refusedUntil : Deadline.after(options.operationTimeout);
        refusedUntil = null;
        try {
            reader.poll(expectRows, () -> {
                loop.progressed();
                return loop.isStopped();
            });
        } catch (StoreException e) {
            if (e.kind() == StoreException.Kind.PERMANENT && !loop.isStopped()) {
                refusedUntil = patience;
                if (patience.passed()) {
                    onRefusal.accept(e);
                }
            }
            throw e;
        }
    }

    void onRefusal(Consumer<StoreException> listener) {
        onRefusal = listener;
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
