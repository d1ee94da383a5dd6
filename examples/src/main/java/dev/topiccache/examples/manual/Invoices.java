package dev.topiccache.examples.manual;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.DeadLetter;
import dev.topiccache.DeadLetters;
import dev.topiccache.Delivery;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Message;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.io.PrintWriter;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;

/** The code of docs/consumers.md. */
final class Invoices {
    /** The host's work. */
    interface Billing {
        void bill(Message order);
    }

    private Invoices() {}

    static DurableConsumer open(TopicCache cache) {
        ConsumerOptions options = ConsumerOptions.defaults().withMaxDeliveries(5);
        DurableConsumer invoices = cache.consumers().ensure("invoices", Topics.matching("orders.*"), options);
        return invoices;
    }

    static DurableConsumer.Worker push(DurableConsumer invoices, Billing billing) {
        DurableConsumer.Worker worker = invoices.handle(16, delivery -> billing.bill(delivery.message()));
        return worker;
    }

    static void reportFailures(DurableConsumer invoices, BiConsumer<String, Throwable> errors) {
        invoices.onFailure(
                (delivery, failure) -> errors.accept(delivery.message().id(), failure));
    }

    static DurableConsumer session(TopicCache cache, String id, Topics topics) {
        ConsumerOptions options = ConsumerOptions.defaults().withInactivityLimit(Duration.ofHours(1));
        DurableConsumer session = cache.consumers().ensure("session-" + id, topics, options);
        return session;
    }

    static void pull(DurableConsumer invoices, Billing billing) {
        List<Delivery> batch = invoices.fetch(500, Duration.ofSeconds(10));
        for (Delivery delivery : batch) {
            billing.bill(delivery.message());
        }
        invoices.ack(batch);
    }

    static void redrive(TopicCache cache, PrintWriter out) {
        DeadLetters letters = cache.consumers().deadLetters();
        for (DeadLetter letter : letters.read("invoices", 100, null)) {
            out.println(letter.message().topic() + ": " + letter.lastError());
        }
        out.println(letters.redriveAll("invoices") + " redriven");
    }
}
