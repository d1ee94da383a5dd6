package dev.topiccache.internal.consume;

import dev.topiccache.ConsumerInfo;
import dev.topiccache.ConsumerOptions;
import dev.topiccache.Consumers;
import dev.topiccache.DeadLetters;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Health;
import dev.topiccache.Page;
import dev.topiccache.Since;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.Cursor;
import dev.topiccache.internal.read.CursorFactory;
import dev.topiccache.internal.read.ReadOperations;
import dev.topiccache.internal.run.Deadline;
import dev.topiccache.internal.run.HeadSignals;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.internal.text.Checks;
import dev.topiccache.internal.text.PageTokens;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.StoreException;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Creates, changes and lists consumers, and knows this node's workers. */
public final class ConsumerRegistry implements Consumers {
    private static final int WAITING_CAP = 10_000;
    private static final int MAX_LAGS = 1000;

    private final ConsumerContext context;
    private final Retrier retrier;
    private final HeadSignals signals;
    private final FetchWaiters waiters = new FetchWaiters();
    private final Set<PushWorker> workers = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean listening = new AtomicBoolean();
    private final DeadLetters deadLetters;

    public ConsumerRegistry(ConsumerContext context, HeadSignals signals) {
        this.context = context;
        this.retrier = context.retrier();
        this.signals = signals;
        this.deadLetters = new DeadLetterQueues(context, waiters);
    }

    @Override
    public DurableConsumer open(String name, Topics topics) {
        return attach(name, topics, null);
    }

    @Override
    public DurableConsumer open(String name, Topics topics, ConsumerOptions options) {
        return attach(name, topics, Checks.present(options, "options"));
    }

    private DurableConsumer attach(String name, Topics topics, @Nullable ConsumerOptions options) {
        ConsumerContext.checkedName(name);
        Checks.present(topics, "topics");
        ConsumerDefinition stored = retrier.call(() -> findOrCreate(name, topics, options));
        if (!stored.topics().equals(topics)
                || (options != null && !stored.options().equals(options))) {
            throw new TopicCacheException("consumer \"" + name + "\" exists with another definition: "
                    + (stored.topics().equals(topics) ? stored.options() : stored.topics())
                    + ". Open it with that, or change it with update");
        }
        if (listening.compareAndSet(false, true)) {
            signals.listen(head -> waiters.wakeAll());
        }
        return new ConsumerHandle(context, name, waiters, workers);
    }

    private ConsumerDefinition findOrCreate(String name, Topics topics, @Nullable ConsumerOptions given) {
        while (true) {
            Optional<ConsumerTable.Status> found = context.table().find(name);
            if (found.isPresent()) {
                return ConsumerDefinition.parse(found.get().row().definition());
            }
            Policy policy = context.settings().refresh();
            ConsumerOptions options = given != null ? given : Ceilings.clamp(ConsumerOptions.defaults(), policy);
            Ceilings.check(options, policy);
            ConsumerDefinition definition = new ConsumerDefinition(topics, options, false, TopicChange.NONE);
            ConsumerPosition start = new ConsumerPosition(
                    0, context.cursors().open(topics, options.start()).bookmark(), 0, 0);
            // A random first version keeps a deleted consumer's rounds from committing to its successor.
            long version = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE / 2);
            if (context.table().create(new ConsumerTable.Row(name, version, definition.format(), start.format()))) {
                return definition;
            }
        }
    }

    @Override
    public void update(String name, Topics topics, ConsumerOptions options) {
        Checks.present(topics, "topics");
        Ceilings.check(Checks.present(options, "options"), retrier.call(context.settings()::refresh));
        change(name, (stored, status) -> stored.updated(topics, options, status), null);
    }

    @Override
    public void pause(String name) {
        change(name, (stored, status) -> stored.withPaused(true), null);
    }

    @Override
    public void resume(String name) {
        change(name, (stored, status) -> stored.withPaused(false), null);
    }

    @Override
    public void seek(String name, Since since) {
        change(name, (stored, status) -> stored, Checks.present(since, "since"));
    }

    private void change(
            String name,
            BiFunction<ConsumerDefinition, ConsumerTable.Status, ConsumerDefinition> change,
            @Nullable Since seekTo) {
        ConsumerContext.checkedName(name);
        retrier.run(() -> {
            ConsumerTable.Status status = status(name);
            ConsumerTable.Row row = status.row();
            ConsumerDefinition definition = change.apply(ConsumerDefinition.parse(row.definition()), status);
            ConsumerPosition position = ConsumerPosition.parse(row.progress());
            if (seekTo != null) {
                position = new ConsumerPosition(
                        position.gaps(),
                        context.cursors().open(definition.topics(), seekTo).bookmark(),
                        definition.change().number(),
                        0);
            }
            // Busy workers raise the version all the time, so this compares the definition instead.
            if (!context.table()
                    .redefine(name, definition.format(), row.definition(), seekTo == null ? null : position.format())) {
                throw new StoreException(StoreException.Kind.TRANSIENT, "the consumer was changed meanwhile", null);
            }
        });
        waiters.wake(name);
    }

    @Override
    public boolean delete(String name) {
        ConsumerContext.checkedName(name);
        boolean existed = retrier.call(() -> context.table().delete(name));
        waiters.wake(name);
        return existed;
    }

    @Override
    public ConsumerInfo info(String name) {
        ConsumerContext.checkedName(name);
        return retrier.call(() -> info(status(name)));
    }

    @Override
    public Page<ConsumerInfo> list(int pageSize, @Nullable String pageToken) {
        PageTokens.checkedSize(pageSize);
        String after = PageTokens.decode("consumers", pageToken, "");
        return retrier.call(() -> {
            List<ConsumerTable.Status> found = context.table().list(after, pageSize + 1);
            return new Page<>(
                    found.stream().limit(pageSize).map(this::info).toList(),
                    context.table().count(),
                    found.size() > pageSize
                            ? PageTokens.encode(
                                    "consumers", found.get(pageSize - 1).row().name())
                            : null);
        });
    }

    private ConsumerInfo info(ConsumerTable.Status status) {
        ConsumerDefinition definition = ConsumerDefinition.parse(status.row().definition());
        ConsumerPosition position = ConsumerPosition.parse(status.row().progress());
        CursorFactory cursors = context.cursors();
        Cursor cursor = cursors.resume(
                definition.topics(), position.bookmark(), cursors.log().view());
        return new Info(
                status.row().name(),
                definition.topics(),
                definition.options(),
                definition.paused(),
                ConsumerPosition.floor(status),
                status.pending(),
                status.redelivered(),
                Math.min(WAITING_CAP, status.redriven() + ReadOperations.count(cursor, WAITING_CAP)),
                position.gaps());
    }

    private ConsumerTable.Status status(String name) {
        return context.table().find(name).orElseThrow(() -> ConsumerContext.unknown(name));
    }

    @Override
    public DeadLetters deadLetters() {
        return deadLetters;
    }

    @Override
    public ConsumerOptions ceilings() {
        return Ceilings.read(retrier.call(context.settings()::refresh));
    }

    @Override
    public void setCeilings(ConsumerOptions ceilings) {
        Checks.present(ceilings, "ceilings");
        retrier.run(() -> context.settings().update(values -> Ceilings.write(ceilings, values)));
    }

    /** Returns how far each consumer's floor is behind a head. One attempt. */
    public Map<String, Long> lags(long head) {
        Map<String, Long> lags = new LinkedHashMap<>();
        for (ConsumerTable.Status status : context.table().list("", MAX_LAGS)) {
            lags.put(status.row().name(), Math.max(0, head - ConsumerPosition.floor(status)));
        }
        return Collections.unmodifiableMap(lags);
    }

    public List<Health.Job> jobs() {
        return workers.stream().map(PushWorker::status).toList();
    }

    /** Lets the workers finish, while the cache still takes their publishes and acknowledgements. */
    public void closeWorkers(Deadline grace) {
        PushWorker.closeAll(List.copyOf(workers), grace);
    }

    /** Ends what still waits, once the cache is closed. */
    public void close() {
        workers.forEach(PushWorker::finish);
        waiters.wakeAll();
    }

    private record Info(
            String name,
            Topics topics,
            ConsumerOptions options,
            boolean paused,
            long floor,
            long unacknowledged,
            long redelivered,
            long waiting,
            long gaps)
            implements ConsumerInfo {}
}
