package dev.topiccache.internal.node;

import dev.topiccache.Admin;
import dev.topiccache.Health;
import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.internal.consume.ConsumerContext;
import dev.topiccache.internal.consume.ConsumerRegistry;
import dev.topiccache.internal.live.Subscriptions;
import dev.topiccache.internal.live.Tail;
import dev.topiccache.internal.mirror.MirrorJob;
import dev.topiccache.internal.read.CursorFactory;
import dev.topiccache.internal.read.Folding;
import dev.topiccache.internal.read.ReadOperations;
import dev.topiccache.internal.read.StandardResolver;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.retention.Capacity;
import dev.topiccache.internal.retention.Sweeper;
import dev.topiccache.internal.run.BackgroundLoop;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.HeadSignals;
import dev.topiccache.internal.run.JobStatus;
import dev.topiccache.internal.run.Meters;
import dev.topiccache.internal.run.NodeOptions;
import dev.topiccache.internal.run.QueueStatus;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.schedule.DispatchJob;
import dev.topiccache.internal.schedule.DueAppender;
import dev.topiccache.internal.schedule.DueJob;
import dev.topiccache.internal.schedule.StandardSchedules;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.internal.write.AppendPipeline;
import dev.topiccache.internal.write.DraftSink;
import dev.topiccache.internal.write.Publisher;
import dev.topiccache.internal.write.StandardWriter;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.SinceResolver;
import dev.topiccache.spi.StoreException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/** One open cache: its parts, how they are wired, and the order in which they start and stop. */
public final class Node {
    private static final Duration SWEEP_TURN = Duration.ofSeconds(1);
    private static final Duration LAST_CALLS = Duration.ofMillis(300);

    public final Meters meters = new Meters();
    public final Publisher publisher;
    public final ReadOperations queries;
    public final Subscriptions subscriptions;
    public final StandardSchedules scheduling;
    public final ConsumerRegistry consumers;
    public final RunningMirrors mirrors;
    public final Admin admin;

    final MessageStore store;
    final Retrier retrier;
    final SharedSettings settings;
    final StoredLog log;
    final Tail tail;
    final NodeOptions options;
    final CursorFactory cursors;
    final HeadSignals signals;

    private final Capacity capacity;
    private final Sweeper sweeper;
    private final DueJob dueJob;
    private final @Nullable DispatchJob dispatchJob;
    private final BackgroundLoop retentionLoop = new BackgroundLoop("retention", this::sweep);
    private final List<BackgroundLoop> loops = new ArrayList<>();
    private final AtomicBoolean closing = new AtomicBoolean();
    // Belongs to the retention loop's thread.
    private Deadline nextSweep = Deadline.after(Duration.ZERO);

    /** Opens a node, or closes the store and fails. */
    public static Node open(MessageStore store, NodeOptions options) {
        Node node = null;
        try {
            node = new Node(store, options);
            if (!options.manualDueWork) {
                node.startPeriodicWork();
            }
            return node;
        } catch (RuntimeException | Error e) {
            if (node != null) {
                node.close();
            } else {
                store.close();
            }
            throw e;
        }
    }

    private Node(MessageStore store, NodeOptions options) {
        this.store = store;
        this.options = options;
        retrier = new Retrier(options.operationTimeout);
        settings = retrier.call(() -> StartupSettings.settings(store, options));
        log = new StoredLog(store, settings);
        retrier.run(log::view);

        SinceResolver resolver = options.sinceResolver != null ? options.sinceResolver : new StandardResolver();
        cursors = new CursorFactory(log, store.catalog(), resolver, options.page);
        signals = new HeadSignals(store);
        queries = new ReadOperations(cursors, retrier, meters);
        tail = new Tail(log, signals, options);
        subscriptions = new Subscriptions(cursors, tail, retrier, options, meters);

        capacity = new Capacity(store, meters);
        sweeper = new Sweeper(store, log, settings, capacity, meters, this::removed);
        AppendPipeline pipeline =
                new AppendPipeline(store.appender(), log, settings, capacity, signals, this::committed);
        DraftSink sink = new DraftSink(store.appender(), pipeline, log, meters);
        publisher = new Publisher(
                options.batchingWriter != null
                        ? options.batchingWriter.open(sink)
                        : StandardWriter.start(sink, options, meters),
                options,
                meters);

        DueAppender dueAppender = new DueAppender(store.waiting(), pipeline, settings, meters);
        dueJob = new DueJob(store.waiting(), dueAppender, settings, options);
        dispatchJob = options.dispatcher == null
                ? null
                : new DispatchJob(store, dueAppender, settings, options.dispatcher, options, meters);
        scheduling = new StandardSchedules(store, settings, options, retrier, publisher, dueJob, dispatchJob);
        consumers = new ConsumerRegistry(new ConsumerContext(store, cursors, settings, retrier, options), signals);
        mirrors = new RunningMirrors(this, new MirrorJob.Destination(store.mirrors(), log, pipeline, options));
        admin = new Administration(this);

        loops.addAll(List.of(tail.loop(), dueJob.loop(), retentionLoop));
        if (dispatchJob != null) {
            loops.add(dispatchJob.loop());
        }
    }

    private void startPeriodicWork() {
        loops.stream().filter(loop -> !loop.equals(tail.loop())).forEach(BackgroundLoop::start);
    }

    public List<Health.Queue> queues() {
        List<Health.Queue> queues = new ArrayList<>(publisher.queues());
        queues.add(subscriptions.queue());
        queues.add(dispatchJob != null ? dispatchJob.queue() : new QueueStatus("dispatcher", 0, 0));
        return List.copyOf(queues);
    }

    List<Health.Job> jobs() {
        List<Health.Job> jobs = new ArrayList<>();
        loops.forEach(loop -> jobs.add(loop.status()));
        jobs.addAll(consumers.jobs());
        mirrors.all().forEach(mirror -> jobs.add(mirror.status()));
        subscriptions.stalls().job().ifPresent(jobs::add);
        jobs.replaceAll(job -> job instanceof JobStatus status ? status.failingIfStuck(options.stallLimit()) : job);
        return List.copyOf(jobs);
    }

    private void committed(List<Appender.NewMessage> batch, Appender.Appended appended, BodyCodec codec) {
        tail.committed(batch, appended, codec);
        // A burst is counted while its rows are still in the database's cache.
        if (Folding.completesStep(appended.previousHead(), batch.size())) {
            retentionLoop.wake();
        }
    }

    void removed() {
        tail.removed();
        capacity.removed();
    }

    void runDueWork() {
        retrier.run(settings::refresh);
        fireMakingRoom(dueJob::runDue);
        if (dispatchJob != null) {
            fireMakingRoom(dispatchJob::runDue);
        }
        retrier.run(() -> sweeper.sweep(retrier::isClosed));
    }

    /** What a full store refuses even after a sweep goes on waiting. */
    private void fireMakingRoom(Runnable dueAppender) {
        if (!fitted(dueAppender)) {
            retrier.run(() -> sweeper.sweep(retrier::isClosed));
            boolean unused = fitted(dueAppender);
        }
    }

    private boolean fitted(Runnable dueAppender) {
        try {
            retrier.run(dueAppender);
            return true;
        } catch (StoreException e) {
            if (e.kind() != StoreException.Kind.REFUSED) {
                throw e;
            }
            return false;
        }
    }

    private Duration sweep() {
        if (nextSweep.passed()) {
            Deadline turn = Deadline.after(SWEEP_TURN);
            if (sweeper.sweep(() -> turn.passed() || closing.get())) {
                nextSweep = Deadline.after(options.maintenanceInterval);
            }
        } else {
            Folding.wholeSteps(store.catalog(), log.knownHead());
        }
        return nextSweep.left();
    }

    /**
     * Begins no more of the host's code, waits for what runs, and only then drains the writer, so that such code can
     * still publish and its result is recorded. All steps share one timeout, and each gets a moment even after it.
     */
    public void close() {
        if (!closing.compareAndSet(false, true)) {
            return;
        }
        // A caller's pending interrupt must not cost the queued messages their commit.
        boolean interrupted = Thread.interrupted();
        Deadline deadline = Deadline.after(options.closeTimeout);
        try {
            loops.forEach(BackgroundLoop::stop);
            List<MirrorJob> copying = mirrors.all();
            copying.forEach(MirrorJob::stop);
            subscriptions.stop();
            consumers.closeWorkers(deadline);
            if (dispatchJob != null) {
                dispatchJob.close(deadline.atLeast(LAST_CALLS));
            }
            subscriptions.awaitEnded(deadline);
            copying.forEach(mirror -> mirror.join(deadline));
            publisher.awaitCallbacks(deadline);
            publisher.close(deadline.atLeast(LAST_CALLS));
            retrier.close();
            consumers.close();
            subscriptions.close(deadline.atLeast(LAST_CALLS));
            // A pass that is stuck in a silent store ends when the store is closed, and loses nothing by that.
            Deadline passes = Deadline.after(LAST_CALLS);
            loops.forEach(loop -> loop.join(passes));
            signals.close(passes);
        } finally {
            retrier.close();
            store.close();
            Deadline last = Deadline.after(LAST_CALLS);
            loops.forEach(loop -> loop.join(last));
            queries.close(last);
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }
}
