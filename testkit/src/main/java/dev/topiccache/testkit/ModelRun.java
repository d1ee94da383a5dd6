package dev.topiccache.testkit;

import static dev.topiccache.CancelResult.CANCELLED;
import static dev.topiccache.CancelResult.NOT_FOUND;
import static dev.topiccache.Continuity.COMPLETE;
import static dev.topiccache.Continuity.GAP;
import static dev.topiccache.Retention.WhenFull.DROP_OLDEST;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Continuity;
import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Page;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.Replay;
import dev.topiccache.Retention;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testkit.ExpectedLog.Entry;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Two real nodes beside the model. Each step is done to both and compared. A {@code pick} chooses among what exists. */
final class ModelRun implements AutoCloseable {
    private static final int MAX_SUBSCRIPTIONS = 4;
    private static final int MAX_CONSUMERS = 2;
    private static final int MAX_REPLAYS = 3;
    // Together they stay below the 30 days after which empty topics are forgotten.
    private static final Duration FAR_AHEAD = Duration.ofDays(20);
    private static final Duration FURTHEST_BACK = Duration.ofDays(7);

    final boolean hasEveryRole;

    private final TestClock clock = new TestClock();
    private final ExpectedLog log = new ExpectedLog(clock);
    private final ModelRecurring recurring = new ModelRecurring(clock, log);
    private final Instant earliest = clock.instant().minus(FURTHEST_BACK);
    private final Supplier<Storage> storages;
    private final Nodes nodes;
    private final FaultInjector[] stores = new FaultInjector[2];
    private final List<TopicCache> caches = new ArrayList<>();
    private final List<Marker> markersSeen = new ArrayList<>();
    private final List<Draft> published = new ArrayList<>();
    private final List<ModelSubscription> subscriptions = new ArrayList<>();
    private final List<ModelConsumer> consumers = new ArrayList<>();
    private final List<ModelReplay> replays = new ArrayList<>();
    private @Nullable ModelPartner partner;
    private @Nullable ModelValues values;
    private int consumersMade;

    ModelRun(Supplier<Storage> storages, boolean hasEveryRole) {
        this.hasEveryRole = hasEveryRole;
        this.storages = storages;
        nodes = new Nodes(storages.get(), clock);
        caches.add(open(0));
        caches.add(open(1));
        markersSeen.add(Concern.head(caches.get(0)));
    }

    /** Node 0 has tiny pages and a tiny buffer, so that short runs cross their edges. */
    private TopicCache open(int node) {
        stores[node] = new FaultInjector();
        return nodes.open(store -> stores[node].wrap(recurring.watching(store)), options -> {
            TopicCache.Builder manual = options.manualDueWork().pollingInterval(Duration.ofMillis(10));
            return node == 0
                    ? manual.pageLimit(2, 1 << 20).liveBuffer(3, 1 << 20).claim(2, Duration.ofMinutes(2))
                    : manual;
        });
    }

    void publish(int node, List<Draft> drafts) {
        List<Receipt> receipts = caches.get(node).publishAll(drafts);
        for (int i = 0; i < drafts.size(); i++) {
            Draft draft = drafts.get(i);
            Receipt receipt = receipts.get(i);
            Optional<Entry> original = log.original(draft, receipt.duplicate());
            Entry entry = original.orElseGet(() -> log.publish(draft));
            assertEquals(
                    List.of(entry.id, entry.sequence, original.isPresent()),
                    List.of(receipt.id(), receipt.sequence(), receipt.duplicate()));
            markersSeen.add(receipt.marker());
        }
        published.addAll(drafts);
    }

    /** Publishes with the sequence of the topic's value or, for every other pick, of any recent message. */
    void compareAndSet(int node, Draft draft, int pick) {
        List<Entry> value = log.newest(Topics.of(draft.topic()));
        assertEquals(
                ExpectedLog.describeEntries(value),
                ExpectedLog.describe(
                        caches.get(node).latest(draft.topic()).stream().toList()));
        long present = value.isEmpty() ? 0 : value.get(0).sequence;
        long expected = pick % 2 == 0 ? present : Math.max(0, log.head() - pick / 8);
        Draft conditional = draft.withExpectedSequence(expected);
        if (expected == present) {
            publish(node, List.of(conditional));
            // Once its copy is gone, a retry would be judged anew.
            published.remove(conditional);
        } else {
            assertTrue(
                    assertThrows(PublishException.class, () -> caches.get(node).publish(conditional))
                            .conflict());
        }
    }

    /** Their store opens when a run first needs it. */
    ModelValues values() {
        if (values == null) {
            values = new ModelValues(storages.get());
        }
        return values;
    }

    void retry(int node, int pick) {
        if (!published.isEmpty()) {
            publish(node, List.of(pick(published, pick)));
        }
    }

    void advance(Duration step) {
        Instant before = clock.instant();
        clock.advance(step);
        log.clockMovedFrom(before);
        if (partner != null) {
            partner.log.clockMovedFrom(before);
        }
    }

    void stepBack(Duration step) {
        if (clock.instant()
                .minus(step)
                .minus(isFarAhead() ? FAR_AHEAD : Duration.ZERO)
                .isAfter(earliest)) {
            advance(step.negated());
        }
    }

    /** Sets the clock far ahead, or right again if it is. */
    void leap() {
        advance(isFarAhead() ? FAR_AHEAD.negated() : FAR_AHEAD);
    }

    /** Waiting out a lease that was given far ahead takes the clock there too, and it must not leap on from there. */
    private boolean isFarAhead() {
        return !clock.instant().isBefore(earliest.plus(FAR_AHEAD));
    }

    /** Publishes under one wrong reading of the clock. */
    void publishAfterLeap(int node, Draft draft) {
        leap();
        publish(node, List.of(draft));
        settleSubscriptions();
        leap();
    }

    void delete(int node, int pick) {
        if (log.entries.isEmpty()) {
            return;
        }
        String id = pick(log.entries, pick).id;
        // A message that has expired is gone already, and stays a gap.
        Optional<Entry> stored = log.storedWithId(id).filter(log::alive);
        assertEquals(stored.isPresent(), caches.get(node).admin().delete(id));
        stored.ifPresent(entry -> entry.fate = ExpectedLog.Fate.RETRACTED);
    }

    void deleteThrough(int node, Topics topics, int pick) {
        deleteThrough(node, topics, pick(markersSeen, pick));
    }

    private void deleteThrough(int node, Topics topics, Marker marker) {
        assertEquals(
                log.remove(log.stored(topics).stream()
                        .filter(entry -> entry.sequence <= marker.sequence())
                        .toList()),
                caches.get(node).admin().deleteThrough(topics, marker));
    }

    void purge(int node, Topics topics) {
        assertEquals(log.purge(topics), caches.get(node).admin().purge(topics));
        recurring.purged(topics);
        consumers.forEach(consumer -> consumer.purged(topics));
    }

    void erase(int node, Topics topics) {
        assertEquals(log.erase(topics), caches.get(node).admin().erase(topics));
        recurring.purged(topics);
        consumers.forEach(consumer -> consumer.purged(topics));
    }

    void schedule(int node, Draft draft, Duration delay) {
        log.schedule(draft, clock.instant().plus(delay));
        caches.get(node).schedules().add(draft, delay);
    }

    void repeat(int node, Draft draft, Duration interval) {
        recurring.repeat(caches.get(node), draft, interval);
    }

    void stopRepeating(int node) {
        recurring.stop(caches.get(node));
    }

    void cancel(int node, String topic, String key) {
        assertEquals(
                log.cancel(topic, key) ? CANCELLED : NOT_FOUND,
                caches.get(node).schedules().cancel(topic, key));
    }

    void setRetention(int node, Retention retention) {
        log.retention = retention;
        caches.get(node).admin().setRetention(retention);
    }

    void runDueWork(int node) {
        recurring.around(caches.get(node), () -> {
            log.runDueWork();
            caches.get(node).admin().runDueWork();
        });
    }

    /** A publish may enforce the store's limit at any moment, so the limit is set for one pass only. */
    void squeeze(int node, long maxBytes) {
        Retention before = log.retention;
        runDueWork(node);
        setRetention(1 - node, before.withMaxBytes(maxBytes, DROP_OLDEST));
        runDueWork(node);
        setRetention(node, before);
    }

    void reopen(int node) {
        replays.stream().filter(replay -> replay.node == node).forEach(ModelReplay::finish);
        replays.removeIf(replay -> replay.node == node);
        subscriptions.stream().filter(old -> old.node == node).forEach(ModelSubscription::release);
        settleSubscriptions();
        caches.get(node).close();
        caches.set(node, open(node));
        consumers.forEach(consumer -> consumer.attach(node, caches.get(node)));
        subscriptions.replaceAll(old -> old.node == node
                ? new ModelSubscription(
                        caches.get(node), node, log, old.topics, ExpectedStart.after(log, old.close()), false)
                : old);
    }

    /** Starts a subscription, which is held for every other pick. */
    void subscribe(int node, Topics topics, ExpectedStart.Kind kind, int pick) {
        if (subscriptions.size() == MAX_SUBSCRIPTIONS) {
            subscriptions.remove(0).close();
        }
        subscriptions.add(new ModelSubscription(caches.get(node), node, log, topics, start(kind, pick), pick % 2 == 1));
    }

    void updateSubscription(Topics topics, int pick) {
        if (!subscriptions.isEmpty()) {
            pick(subscriptions, pick).update(topics);
        }
    }

    void releaseSubscriptions() {
        subscriptions.forEach(ModelSubscription::release);
    }

    void settleSubscriptions() {
        subscriptions.forEach(ModelSubscription::settle);
    }

    void beginReplay(int node, Topics topics, ExpectedStart.Kind kind, int pick) {
        if (replays.size() == MAX_REPLAYS) {
            replays.remove(0).finish();
        }
        replays.add(new ModelReplay(caches.get(node), node, log, topics, start(kind, pick)));
    }

    void readOn(int messages) {
        replays.removeIf(replay -> replay.read(messages));
    }

    /** Reads each topic's newest message, while the other node replaces a topic's messages as a limit of one would. */
    void raceForLatest(int node, Topics topics, Draft draft, int read) {
        List<Entry> before = log.newest(topics);
        Marker head = Concern.head(caches.get(node));
        List<Message> messages = new ArrayList<>();
        Continuity continuity = Interleaving.beforeRead(
                stores[node],
                read,
                () -> {
                    publish(1 - node, List.of(draft));
                    deleteThrough(1 - node, Topics.of(draft.topic()), head);
                },
                () -> {
                    Replay replay = caches.get(node).replay(topics, Since.lastPerTopic());
                    replay.forEach(messages::add);
                    return replay.continuity();
                });
        List<Entry> got = messages.stream().map(log::entryOf).toList();
        List<Entry> after = log.newest(topics);
        if (continuity == COMPLETE || before.equals(after)) {
            assertEquals(got.equals(before) ? before : after, got, "the newest messages of " + topics + " in a race");
            assertEquals(COMPLETE, continuity);
        } else {
            assertEquals(GAP, continuity);
        }
    }

    /** Creates a consumer. If there are many, the oldest is accounted for and left alone first. */
    void openConsumer(int node, Topics topics, ExpectedStart.Kind kind, int pick) {
        if (consumers.size() == MAX_CONSUMERS) {
            finish(node, consumers.remove(0));
        }
        consumers.add(new ModelConsumer(
                caches, "c" + consumersMade++, topics, ModelConsumer.options(pick), start(kind, pick), log));
    }

    void update(int node, Topics topics, int pick) {
        if (!consumers.isEmpty()) {
            pick(consumers, pick).update(caches.get(node), topics);
        }
    }

    void fetch(int node, int pick) {
        if (consumers.isEmpty()) {
            openConsumer(node, Topics.all(), ExpectedStart.Kind.ALL, pick);
        }
        pick(consumers, pick).fetch(node, caches.get(node), 1 + pick % 5);
    }

    void settle(int node, ModelConsumer.Verdict verdict, int pick) {
        // Only a store that calls Change.effects makes no letter of a message that has gone.
        consumers.forEach(consumer -> consumer.settle(
                caches.get(node),
                pick,
                hasEveryRole || !consumer.holdsWhatIsGone() ? verdict : ModelConsumer.Verdict.ACK,
                Duration.ofMinutes(pick % 3)));
    }

    private void finish(int node, ModelConsumer consumer) {
        advance(Duration.between(clock.instant(), consumer.quietAt()));
        consumer.finish(node, caches.get(node));
    }

    /** The other store opens when a run first needs it. */
    ModelPartner partner() {
        if (partner == null) {
            partner = new ModelPartner(storages.get(), clock, log);
        }
        return partner;
    }

    void mirrorOut(int node) {
        partner().copyFrom(caches.get(node));
    }

    void mirrorIn(int node, boolean onBothNodes) {
        partner().copyTo(onBothNodes ? caches : List.of(caches.get(node)));
    }

    /** Both nodes run the mirror. One is so slow that the other copies a new message meanwhile, and purges its topic. */
    void raceToMirror(int node, Draft draft) {
        partner().copySlowlyTo(caches.get(node), stores[node], () -> {
            partner().publish(draft);
            mirrorIn(1 - node, false);
            purge(1 - node, Topics.of(draft.topic()));
        });
    }

    private ExpectedStart start(ExpectedStart.Kind kind, int pick) {
        return switch (kind) {
            case MARKER -> ExpectedStart.after(log, pick(markersSeen, pick));
            case AGO -> ExpectedStart.ago(log, Duration.ofSeconds(10L * pick));
            case ALL -> ExpectedStart.all(log);
            case LATEST -> ExpectedStart.latest(log);
        };
    }

    void redrive(int node) {
        consumers.forEach(consumer -> consumer.redrive(caches.get(node)));
    }

    void resume(int node, Topics topics, int pick, int limit) {
        Marker marker = pick(markersSeen, pick);
        check(node, topics, Since.parse(marker.toString()), limit, entry -> entry.sequence > marker.sequence());
    }

    void resumeById(int node, Topics topics, int pick) {
        List<Entry> alive = log.where(Topics.all(), log::alive);
        if (!alive.isEmpty()) {
            Entry from = pick(alive, pick);
            check(node, topics, Since.id(from.id), Integer.MAX_VALUE, entry -> entry.sequence > from.sequence);
        }
    }

    void replayAgo(int node, Topics topics, Duration ago) {
        Instant start = clock.instant().minus(ago);
        Predicate<Entry> isOwed = entry -> !entry.publishedAt.isBefore(start);
        if (log.where(topics, isOwed).stream().anyMatch(log::isLostUnderWrongClock)) {
            new ModelReplay(caches.get(node), node, log, topics, ExpectedStart.ago(log, ago)).finish();
        } else {
            check(node, topics, Since.ago(ago), Integer.MAX_VALUE, isOwed);
        }
    }

    void readRetained(int node, Topics topics) {
        List<Entry> alive = log.where(topics, log::alive);
        check(node, topics, Since.all(), Integer.MAX_VALUE, log::alive);
        check(node, topics, Since.lastPerTopic(), Integer.MAX_VALUE, log.newest(topics)::contains);
        List<Message> backwards = ReadingContract.scrollBack(caches.get(node), topics, 5);
        Collections.reverse(backwards);
        assertEquals(ExpectedLog.describeEntries(alive), ExpectedLog.describe(backwards));
    }

    private void check(int node, Topics topics, Since since, int limit, Predicate<Entry> isOwed) {
        List<Entry> owed = log.where(topics, isOwed);
        List<Entry> alive = owed.stream().filter(log::alive).toList();
        Replay replay = caches.get(node).replay(topics, since).limit(limit);
        String where = topics + " since " + (since instanceof Marker marker ? marker.sequence() : since);

        assertEquals(
                ExpectedLog.describeEntries(alive.stream().limit(limit).toList()), ExpectedLog.describe(replay), where);
        long next = seen(replay.next()).sequence();
        if (alive.size() != limit) {
            assertEquals(alive.size() < limit ? log.entries.size() : alive.get(limit - 1).sequence, next, where);
        }
        // A loss beyond where a limited replay stops may be reported early.
        if (owed.stream().anyMatch(entry -> log.gone(entry) && entry.sequence <= next)) {
            assertEquals(GAP, replay.continuity(), where);
        } else if (owed.stream().noneMatch(log::gone)) {
            assertEquals(COMPLETE, replay.continuity(), where);
        }
        assertEquals(Math.min(limit, alive.size()), caches.get(node).count(topics, since, limit), where);
    }

    void checkCounts(int node) {
        TopicCache cache = caches.get(node);
        List<Entry> stored = log.stored(Topics.all());
        Concern.assertStats(
                cache, stored.size(), ExpectedLog.bytes(stored), log.byTopic().size(), log.entries.size());
        assertEquals(
                log.byTopic().values().stream()
                        .map(held -> List.of(
                                held.get(0).topic(),
                                (long) held.size(),
                                ExpectedLog.bytes(held),
                                held.get(0).sequence,
                                held.get(held.size() - 1).sequence))
                        .toList(),
                cache.admin().topics("", 100, null).items().stream()
                        .map(topic -> List.of(
                                topic.name(),
                                topic.messages(),
                                topic.bytes(),
                                topic.firstSequence(),
                                topic.lastSequence()))
                        .toList());
        Page<ScheduledMessage> waiting = cache.schedules().list(Topics.all(), 1000, null);
        assertEquals(
                log.waiting.stream()
                        .map(row -> row.draft().id() + " " + row.due())
                        .toList(),
                waiting.items().stream()
                        .map(row -> row.id() + " " + row.dueAt())
                        .toList());
        assertEquals(
                log.waiting.size() + (hasEveryRole ? recurring.check(cache) : 0),
                cache.admin().stats().waiting());
    }

    /** Ends a run: the counts, a resume from every marker seen, and the fate of each consumer's messages. */
    void checkEverything(List<Topics> selections) {
        replays.forEach(ModelReplay::finish);
        releaseSubscriptions();
        settleSubscriptions();
        checkCounts(0);
        readRetained(0, Topics.all());
        int turn = 0;
        for (Marker marker : new LinkedHashSet<>(markersSeen)) {
            check(1, pick(selections, turn++), marker, Integer.MAX_VALUE, entry -> entry.sequence > marker.sequence());
        }
        for (int node = 0; node < consumers.size(); node++) {
            finish(node, consumers.get(node));
        }
        subscriptions.forEach(ModelSubscription::close);
        if (hasEveryRole) {
            checkForgetting(selections);
        }
    }

    /** It needs a store's own {@code Catalog.rememberedFrom}. */
    private void checkForgetting(List<Topics> selections) {
        ModelForgetting forgetting = new ModelForgetting(log, span -> {
            advance(span);
            runDueWork(0);
        });
        forgetting.check(caches.get(1), new LinkedHashSet<>(markersSeen), selections);
    }

    private Marker seen(Marker marker) {
        markersSeen.add(marker);
        return marker;
    }

    private static <T> T pick(List<T> items, int pick) {
        return items.get(items.size() - 1 - pick % items.size());
    }

    @Override
    public void close() {
        releaseSubscriptions();
        try (nodes;
                ModelValues unused = values) {
            if (partner != null) {
                partner.close();
            }
        }
    }

    @Override
    public String toString() {
        return log.toString();
    }
}
