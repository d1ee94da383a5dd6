package dev.topiccache.tenants;

import static dev.topiccache.tenants.MemoryCluster.on;
import static dev.topiccache.tenants.MemoryCluster.texts;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.Continuity;
import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Receipt;
import dev.topiccache.Replay;
import dev.topiccache.Retention;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.spi.StoreException;
import dev.topiccache.tenants.MemoryCluster.Node;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.Gate;
import dev.topiccache.testkit.RecordingSubscriber;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class MovingTest {
    private static final Executor THREADS = task -> new Thread(task).start();

    private final MemoryCluster cluster = new MemoryCluster();
    private final Node mover = cluster.node();

    @AfterEach
    void close() {
        cluster.close();
    }

    @Test
    void publishersSubscribersAndWorkersGoOnThroughMoves() {
        TenantInfo first = mover.tenants().create("acme", on("a"));
        TopicCache publishing = cluster.node().cache("acme");
        TopicCache reading = cluster.node().cache("acme");
        Marker before = publishing.publish("t", "0").marker();
        RecordingSubscriber subscriber = new RecordingSubscriber();
        reading.subscribe(Topics.all(), Since.all(), subscriber);
        List<String> handled = new CopyOnWriteArrayList<>();
        reading.consumers()
                .open("c", Topics.all())
                .handle(1, delivery -> handled.add(delivery.message().text()));
        AtomicBoolean moving = new AtomicBoolean(true);
        AtomicInteger published = new AtomicInteger(1);
        CompletableFuture<Void> publisher = CompletableFuture.runAsync(
                () -> {
                    while (moving.get()) {
                        Await.until("the worker to keep up", () -> handled.size() > published.get() - 200);
                        publishing.publish("t", Integer.toString(published.getAndIncrement()));
                    }
                },
                THREADS);

        for (String site : List.of("b", "c", "a", "b", "a")) {
            int count = published.get();
            Await.until("more messages", () -> published.get() > count + 20 || publisher.isDone());
            mover.tenants().move("acme", site);
            assertThat(mover.tenants().info("acme").site()).isEqualTo(site);
        }
        moving.set(false);
        Await.result(publisher);

        List<String> all =
                IntStream.range(0, published.get()).mapToObj(Integer::toString).toList();
        assertThat(subscriber.awaitTexts(all.size())).isEqualTo(all);
        assertThat(subscriber.gaps()).isEmpty();
        Await.equal(all, () -> handled);
        Replay missed = reading.replay(Topics.all(), before);
        assertThat(missed.stream().map(Message::text)).containsExactlyElementsOf(all.subList(1, all.size()));
        assertThat(missed.continuity()).isEqualTo(Continuity.COMPLETE);
        assertThat(cluster.glanceAt(first)).isEmpty();
        assertThat(reading.admin().purge(Topics.all())).isEqualTo(all.size());
    }

    @Test
    void aNodeThatHasNotHeardOfAMoveNeverAnswersFromTheOldLog() {
        mover.tenants().create("acme", on("a"));
        Node late = cluster.node();
        TopicCache stale = late.cache("acme");
        late.site("a").blind(true);
        Gate deaf = new Gate();
        late.directory().once("LogReader.state", step -> {
            deaf.pass();
            return step.call();
        });
        deaf.awaitArrivals(1);
        // The old log stays, as its site is down for the mover by the time that it would be deleted.
        mover.site("b").faults.once("Transfer.setCounters", step -> {
            mover.directory().once("Appender.append", settling -> {
                mover.site("a").goDown();
                return settling.call();
            });
            return step.call();
        });
        mover.tenants().move("acme", "b");
        Receipt receipt = mover.cache("acme").publish("t", "new");
        long reads = late.site("a").faults.steps("SettingsTable.read");

        CompletableFuture<List<String>> answer = CompletableFuture.supplyAsync(() -> texts(stale), THREADS);
        Await.until("the old log to be asked", () -> late.site("a").faults.steps("SettingsTable.read") > reads);
        deaf.open();

        assertThat(Await.result(answer)).containsExactly("new");
        assertThat(stale.get(receipt.id())).isPresent();
    }

    @Test
    void aTenantFollowsItsMoveWhileTheDirectoryIsDown() {
        mover.tenants().create("acme", on("a"));
        Node other = cluster.node();
        TopicCache acme = other.cache("acme");
        acme.publish("t", "before");
        mover.site("b").faults.once("Transfer.setCounters", step -> {
            assertThat(other.tenants().sites().get(1).tenants()).isEqualTo(1);
            mover.directory().outage();
            other.directory().outage();
            return step.call();
        });

        assertThatThrownBy(() -> mover.tenants().move("acme", "b")).hasMessageContaining("the directory of tenants");
        acme.publish("t", "after");
        assertThat(texts(acme)).containsExactly("before", "after");

        other.directory().heal();
        Await.equal("b", () -> other.tenants().info("acme").site());
        assertThat(texts(acme)).containsExactly("before", "after");
    }

    @Test
    void aSubscriptionOutlastsAMoveThatItsNodeCannotHearOf() {
        TenantInfo first = mover.tenants().create("acme", on("a"));
        Node late = cluster.node();
        TopicCache acme = late.cache("acme");
        RecordingSubscriber subscriber = new RecordingSubscriber();
        acme.subscribe(Topics.all(), Since.all(), subscriber);
        acme.publish("t", "before");
        subscriber.awaitTexts(1);
        late.die();
        mover.tenants().move("acme", "b");
        Await.until("the old log to be deleted", () -> cluster.glanceAt(first).isEmpty());
        mover.cache("acme").publish("t", "after");

        late.sites().values().forEach(FaultySite::comeBack);
        Await.asserted(() ->
                assertThat(acme.admin().health().problem().orElse("")).contains("the directory of tenants cannot say"));
        late.directory().heal();

        assertThat(subscriber.awaitTexts(2)).containsExactly("before", "after");
    }

    /** Each tenant's own node dies, before or after one of the steps that change a mode, or as it copies. */
    @Test
    void anotherNodeFinishesAMoveWhereverItsNodeDied() {
        List<CompletableFuture<Void>> moves = new ArrayList<>();
        List<String> names = IntStream.range(0, 18).mapToObj(i -> "t" + i).toList();
        for (String name : names) {
            mover.tenants().create(name, on("a"));
            mover.cache(name).publish("t", "before");
            Node doomed = cluster.node(Tenants.Builder::withoutBackgroundWork);
            AtomicInteger moments = new AtomicInteger(names.indexOf(name) + 1);
            Runnable moment = () -> {
                if (moments.decrementAndGet() == 0) {
                    doomed.die();
                    throw new StoreException(StoreException.Kind.PERMANENT, "dead", null);
                }
            };
            for (String step : List.of("Transfer.switchMode", "Transfer.raiseVersion", "Transfer.setCounters")) {
                doomed.sites()
                        .values()
                        .forEach(site -> site.faults.always(step, run -> {
                            moment.run();
                            Object result = run.call();
                            moment.run();
                            return result;
                        }));
            }
            moves.add(CompletableFuture.runAsync(() -> doomed.tenants().move(name, "b"), THREADS));
        }
        moves.subList(0, 16).forEach(move -> Await.failure(TopicCacheException.class, move));

        for (String name : names) {
            mover.cache(name).publish("t", "after");
            Await.equal("b", () -> mover.tenants().info(name).site());
            assertThat(texts(mover.cache(name))).containsExactly("before", "after");
        }
    }

    @Test
    void aMoveIsUndoneIfItsDestinationDiesWhileTheTenantWaits() {
        mover.tenants().create("acme", on("a"));
        TopicCache acme = cluster.node().cache("acme");
        acme.publish("t", "before");
        List<CompletableFuture<Receipt>> waiting = new ArrayList<>();
        mover.site("b").faults.once("Transfer.setCounters", step -> {
            waiting.add(acme.publishAsync(Draft.of("t", "during")));
            mover.site("b").goDown();
            throw new StoreException(StoreException.Kind.TRANSIENT, "gone", null);
        });

        assertThatThrownBy(() -> mover.tenants().move("acme", "b"))
                .hasMessageContainingAll("site \"b\" does not answer", "It stays where it was");

        Await.result(waiting.get(0));
        assertThat(texts(acme)).containsExactly("before", "during");
        assertThat(mover.tenants().info("acme").movingTo()).isEmpty();
        assertThat(acme.admin().purge(Topics.all())).isEqualTo(2);
    }

    @Test
    void aMoverThatWasOnlySlowCannotHarmTheMoveThatAnotherNodeFinished() {
        mover.tenants().create("acme", on("a"));
        Node other = cluster.node();
        other.cache("acme").publish("t", "before");
        mover.site("b").faults.once("Transfer.setCounters", step -> {
            mover.directory().outage();
            Await.equal("b", () -> other.tenants().info("acme").site());
            other.cache("acme").publish("t", "after");
            mover.directory().heal();
            return step.call();
        });

        mover.tenants().move("acme", "b");

        assertThat(texts(mover.cache("acme"))).containsExactly("before", "after");
    }

    @Test
    void anotherNodeFinishesADrain() {
        List<String> names = List.of("1", "2", "3", "4");
        names.forEach(name -> mover.tenants().create(name, on("a")));
        Tenants survivor = cluster.node().tenants();
        names.forEach(name -> survivor.cache(name).publish("t", name));
        mover.site("c").faults.once("Transfer.setCounters", step -> {
            mover.die();
            throw new StoreException(StoreException.Kind.PERMANENT, "dead", null);
        });

        assertThatThrownBy(() -> mover.tenants().drain("a")).isInstanceOf(TopicCacheException.class);
        assertThatThrownBy(() -> survivor.create("5", on("a"))).hasMessageContaining("is being drained");

        Await.until("the drain to end", () -> !survivor.sites().get(0).draining());
        assertThat(survivor.sites()).extracting(SiteInfo::tenants).containsExactly(0L, 2L, 2L);
        names.forEach(name -> assertThat(texts(survivor.cache(name))).containsExactly(name));
    }

    @Test
    void aCacheThatOpensDuringAMoveStoresItsOptionsAfterIt() {
        Retention brief = Retention.defaults().withDefaultAge(Duration.ofHours(1));
        Node late = cluster.node(builder -> builder.caches((name, cache) -> cache.retention(brief)));
        mover.tenants().create("acme", on("a"));
        mover.site("a").faults.once("Transfer.counters", step -> {
            assertThat(late.cache("acme").admin().retention()).isNotEqualTo(brief);
            return step.call();
        });

        mover.tenants().move("acme", "b");

        Await.equal(brief, () -> mover.cache("acme").admin().retention());
    }

    @Test
    void aDrainWaitsForASiteThatIsDownForAMoment() {
        Node node = cluster.node();
        node.tenants().create("acme", on("b"));
        node.site("b").goDown();
        Await.until(
                "the site to be missed", () -> !node.tenants().sites().get(1).reachable());
        CompletableFuture<Void> drain =
                CompletableFuture.runAsync(() -> node.tenants().drain("b"), THREADS);
        Await.until("the drain to begin", () -> node.tenants().sites().get(1).draining());

        node.site("b").comeBack();

        Await.result(drain);
        assertThat(node.tenants().info("acme").site()).isEqualTo("a");
    }
}
