package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.Draft;
import dev.topiccache.Health;
import dev.topiccache.Message;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultProxy;
import dev.topiccache.testkit.RecordingSubscriber;
import java.io.ByteArrayInputStream;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Properties;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import javax.sql.DataSource;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.postgresql.PGConnection;

/** The network between a node and its database delays, loses and withholds bytes. */
@Tag("slow")
class NetworkFaultTest extends NodeFixture {
    private static final Duration SECOND = Duration.ofSeconds(1);

    private final TestPostgres server = Observed.SERVER.database();
    private final PostgresSchema direct = PostgresSchema.createIn(server);
    private final FaultProxy proxy = closing(FaultProxy.to(server.port()));
    private final PostgresSchema proxied = direct.at(server.urlThrough(proxy.port()));

    private MessageStore impatient() {
        return proxied.builder().networkTimeout(SECOND).open();
    }

    @Test
    void aLostAnswerToACommitStoresEachMessageOnceAndStillGivesItsReceipt() {
        TopicCache cache = manualNode(proxied.open());
        Future<Void> lost = proxy.dropAnswerTo("third");

        List<Receipt> receipts = cache.publishAll(List.of(
                Draft.of("t", "first"), Draft.of("t", "second").withIdempotencyKey("k"), Draft.of("t", "third")));

        Await.result(lost);
        assertThat(texts(cache)).containsExactly("first", "second", "third");
        assertThat(receipts.stream().map(Receipt::marker))
                .isEqualTo(log(cache).stream().map(Message::marker).toList());
        assertThat(cache.admin().stats().published()).isEqualTo(3);
    }

    @Test
    void aLostAnswerThatCannotBeCheckedIsUnknownAndRepeatingThePublishIsSafe() {
        TopicCache cache = node(impatient(), builder -> builder.manualDueWork().publishTimeout(SECOND));
        cache.publish("t", "before");
        Draft draft = Draft.of("t", "doubtful");
        proxy.refuse();
        Future<Void> lost = proxy.dropAnswerTo("doubtful");

        assertThat(Await.failure(PublishException.class, cache.publishAsync(draft))
                        .outcome())
                .isEqualTo(PublishException.Outcome.UNKNOWN);

        Await.result(lost);
        proxy.accept();
        TopicCache other = manualNode(direct.open());
        assertThat(other.publish(draft).duplicate()).isTrue();
        assertThat(texts(other)).containsExactly("before", "doubtful");
    }

    @Test
    void aRetryDoesNotBringBackAMessageThatWasPurgedMeanwhile() {
        TopicCache cache = manualNode(proxied.open());
        TopicCache other = manualNode(direct.open());
        cache.publish("kept", "before");
        proxy.refuse();
        Future<Void> lost = proxy.dropAnswerTo("doubtful");
        Future<Receipt> receipt = cache.publishAsync(Draft.of("t", "doubtful"));
        Await.result(lost);

        assertThat(other.admin().purge(Topics.of("t"))).isEqualTo(1);
        proxy.accept();

        assertThat(Await.failure(PublishException.class, receipt).outcome())
                .isEqualTo(PublishException.Outcome.UNKNOWN);
        assertThat(texts(other)).containsExactly("before");
    }

    @Test
    void aLostAnswerToASchedulingGivesOneMessage() {
        TopicCache cache = manualNode(proxied.open());
        Future<Void> lost = proxy.dropAnswerTo("reminder");

        cache.schedules().add(Draft.of("t", "reminder").withScheduleKey("k"), Duration.ZERO);

        Await.result(lost);
        cache.admin().runDueWork();
        assertThat(texts(cache)).containsExactly("reminder");
    }

    @Test
    void cutsDuringAStreamOfPublishesKeepOrderAndDoubleNothing() {
        TopicCache cache = node(proxied.open(), builder -> builder.batchLimit(20, 1 << 20));
        RecordingSubscriber subscriber = follow(cache);
        List<String> texts = numbered("m", 2000);
        List<CompletableFuture<Receipt>> receipts =
                drafts("t", texts).stream().map(cache::publishAsync).toList();

        for (int i = 0; i < texts.size(); i += 400) {
            Await.result(receipts.get(i));
            proxy.cut();
        }

        assertThat(receipts.stream().map(Await::result).map(Receipt::marker).toList())
                .isEqualTo(log(cache).stream().map(Message::marker).toList());
        assertThat(subscriber.awaitTexts(texts.size())).isEqualTo(texts);
        assertThat(subscriber.gaps()).isEmpty();
    }

    @Test
    void aHeldLockIsNotTakenForASilentServerUnderAShortNetworkTimeout() throws SQLException {
        TopicCache cache = node(
                proxied.builder().networkTimeout(Duration.ofSeconds(3)).open(),
                builder -> builder.manualDueWork().operationTimeout(SECOND));
        cache.publish("t", "kept");
        try (Connection holder = direct.sql().connect()) {
            Sql.execute(holder, "BEGIN", "SELECT FROM topiccache_totals FOR UPDATE");

            assertThatThrownBy(() -> cache.admin().purge(Topics.of("t"))).hasMessageContaining("55P03");
        }

        assertThat(cache.admin().purge(Topics.of("t"))).isEqualTo(1);
    }

    @Test
    void aSilentConnectionIsReplacedAndItsLateRequestDoublesNothing() {
        TopicCache cache = manualNode(impatient());
        TopicCache other = manualNode(direct.open());
        cache.publish("t", "before");
        proxy.freeze();

        cache.publish("t", "stalled");
        other.publish("t", "other");
        proxy.thaw();

        cache.publish("t", "after");
        assertThat(texts(cache)).containsExactly("before", "stalled", "other", "after");
    }

    @Test
    void aWriteThatIsStuckInTheSocketEndsThoughNoTimeoutOfTheDriverCoversIt() {
        ConnectionLender lender = new ConnectionLender(new PostgresErrors(failure -> false), Duration.ofMillis(200));
        closing(lender::close);
        lender.start();
        DataSource source = ConnectionSource.of(server.urlThrough(proxy.port())).direct(new Properties());
        BorrowedConnection borrowed =
                lender.take(source, new PostgresSession.Style("", null, false, false), Duration.ofMillis(200));
        proxy.freeze();
        // Made beforehand and not copied, so that the watchdog's patience runs out during the write.
        byte[] large = new byte[64 << 20];

        Future<Boolean> write = inBackground(() -> borrowed.session.prepared("SELECT length(?)", statement -> {
            statement.setBinaryStream(1, new ByteArrayInputStream(large), large.length);
            return statement.execute();
        }));

        assertThat(Await.failure(SQLException.class, write).getSQLState()).isEqualTo("08006");
        assertThat(borrowed.isSound()).isFalse();
    }

    @Test
    void closeGivesUpOnASilentDatabaseAndCompletesEveryFuture() {
        TopicCache cache = node(
                proxied.builder().networkTimeout(Duration.ofMinutes(5)).open(),
                builder -> builder.closeTimeout(Duration.ofMillis(500)).batchLimit(1, 1 << 20));
        follow(cache);
        cache.publish("t", "before");
        proxy.freeze();
        List<CompletableFuture<Receipt>> receipts =
                drafts("t", numbered("m", 3)).stream().map(cache::publishAsync).toList();

        Await.result(inBackground(() -> {
            cache.close();
            return true;
        }));

        assertThat(receipts.stream()
                        .map(receipt ->
                                Await.failure(PublishException.class, receipt).outcome()))
                .containsExactly(
                        PublishException.Outcome.UNKNOWN,
                        PublishException.Outcome.NOT_STORED,
                        PublishException.Outcome.NOT_STORED);
        Await.equal(0, proxy::openConnections);
    }

    @Test
    void healthAnswersWhileTheDatabaseIsSilent() {
        TopicCache cache = manualNode(
                proxied.builder().networkTimeout(Duration.ofMinutes(5)).open());
        assertThat(cache.admin().health().healthy()).isTrue();
        proxy.refuse();
        proxy.freeze();

        Health health = Await.result(inBackground(cache.admin()::health));

        assertThat(List.of(health.healthy(), health.reachable())).containsExactly(false, false);
        assertThat(health.problem()).isPresent();
        proxy.accept();
        proxy.thaw();
        Await.until("health", () -> cache.admin().health().healthy());
    }

    @Test
    void aNotificationDeliversWithoutPolling() {
        RecordingSubscriber subscriber = follow(manualNode(proxied.open()));
        TopicCache publisher = manualNode(direct.open());

        for (int i = 0; i < 5; i++) {
            publisher.publish("t", "m" + i);
            assertThat(subscriber.awaitTexts(i + 1)).isEqualTo(numbered("m", i + 1));
        }

        proxy.cut();
        publisher.publish("t", "m5");
        assertThat(subscriber.awaitTexts(6)).isEqualTo(numbered("m", 6));
    }

    @Test
    void aStreamOfPublishesIsAnnouncedSparinglyAndToItsEnd() throws SQLException {
        RecordingSubscriber subscriber = follow(manualNode(proxied.open()));
        TopicCache publisher = manualNode(direct.open());
        Connection listening = closing(direct.sql().connect());
        Sql.execute(listening, "LISTEN " + new StoreSchema(direct.name()).channel());

        long began = System.nanoTime();
        numbered("m", 300).forEach(text -> publisher.publish("t", text));

        assertThat(subscriber.awaitTexts(300)).isEqualTo(numbered("m", 300));
        Sql.execute(listening, "SELECT 1");
        long allowed = 2 + Duration.ofNanos(System.nanoTime() - began).toMillis() / 3;
        assertThat((long) listening.unwrap(PGConnection.class).getNotifications().length)
                .isBetween(1L, allowed);
    }

    @Test
    void pollingDeliversWhenOnlyTheListenerIsFrozen() {
        RecordingSubscriber subscriber = follow(
                node(proxied.builder().networkTimeout(Duration.ofMinutes(5)).open()));
        Await.until("a listener to freeze", () -> proxy.freezeContaining("LISTEN") == 1);
        TopicCache publisher = manualNode(direct.open());

        publisher.publish("t", "unannounced");
        subscriber.awaitTexts(1);
        proxy.thaw();
        publisher.publish("t", "announced");

        subscriber.awaitTexts(2);
        assertThat(subscriber.events()).containsExactly("<caught up>", "unannounced", "announced");
    }

    @Test
    void aFrozenListenerIsReplaced() {
        RecordingSubscriber subscriber = follow(manualNode(impatient()));
        Await.until("a listener to freeze", () -> proxy.freezeContaining("LISTEN") == 1);

        manualNode(direct.open()).publish("t", "m");

        assertThat(subscriber.awaitTexts(1)).containsExactly("m");
    }
}
