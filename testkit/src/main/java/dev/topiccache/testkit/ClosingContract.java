package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import dev.topiccache.Draft;
import dev.topiccache.Message;
import dev.topiccache.Since;
import dev.topiccache.Subscriber;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What running work can still do while its cache closes. */
abstract class ClosingContract extends Concern {
    private static final Topics FOLLOW_UPS = Topics.of("follow-ups");

    private final Gate gate = gate();
    private final CompletableFuture<TopicCache> self = new CompletableFuture<>();

    ClosingContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    @Tag(CORE_THREADS)
    void aSubscriberCanPublishFromItsLastMessageAndFromOnClosed() {
        TopicCache cache = patient();
        publish(cache, "t", "a", "never begun");
        cache.subscribe(T, Since.all(), new Subscriber() {
            @Override
            public void onMessage(Message message) throws InterruptedException {
                followUp(message.text());
            }

            @Override
            public void onClosed() {
                cache.publish("follow-ups", "closed");
            }
        });

        closeWhileItRuns(cache);

        assertEquals(List.of("a", "closed"), texts(node().replay(FOLLOW_UPS, Since.all())));
    }

    @Test
    @Tag(CORE_THREADS)
    void aDispatcherCanPublishAndItsMessageFires() {
        TopicCache cache = runningNode(options -> options.closeTimeout(HOUR).dispatcher(due -> followUp(due.text())));
        self.complete(cache);
        cache.schedules().add(Draft.of("t", "a"), Duration.ZERO);

        closeWhileItRuns(cache);

        TopicCache next = node();
        assertEquals(
                List.of("follow-ups", "t"),
                log(next).stream().map(Message::topic).toList());
        assertEquals(List.of(), waiting(next));
    }

    @Test
    @Tag(CORE_THREADS)
    void aHandlerCanPublishAndItsMessageIsAcknowledged() {
        TopicCache cache = patient();
        cache.publish("t", "a");
        cache.consumers().open("c", T).handle(1, job -> followUp(job.message().text()));

        closeWhileItRuns(cache);

        TopicCache next = node();
        clock.advance(HOUR);
        assertEquals(List.of("a"), texts(next.replay(FOLLOW_UPS, Since.all())));
        assertEquals(List.of(), next.consumers().open("c", T).fetch(1, Duration.ZERO));
    }

    @Test
    void aCallersInterruptFlagFailsNoCallAndIsKept() {
        TopicCache cache = node();
        cache.publish("t", "a");

        Thread.currentThread().interrupt();
        try {
            assertEquals(List.of("a"), texts(log(cache)));
            assertEquals(1, cache.admin().stats().messages());
            assertTrue(cache.admin().health().healthy());
        } finally {
            assertTrue(Thread.interrupted());
        }
    }

    private TopicCache patient() {
        self.complete(node(options -> options.closeTimeout(HOUR)));
        return self.join();
    }

    private void followUp(String text) throws InterruptedException {
        gate.pass();
        self.join().publish("follow-ups", text);
    }

    /** Opens the gate only once closing has come to wait for the work behind it. */
    private void closeWhileItRuns(TopicCache cache) {
        gate.awaitArrivals(1);
        Thread closing = new Thread(cache::close);
        closing.start();
        Await.until("closing to wait", () -> closing.getState() == Thread.State.TIMED_WAITING);
        gate.open();
        Await.until("closing to end", () -> !closing.isAlive());
    }
}
