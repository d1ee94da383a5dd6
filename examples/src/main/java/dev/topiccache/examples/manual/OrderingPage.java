package dev.topiccache.examples.manual;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Message;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.util.function.Consumer;

/** The code of docs/ordering.md. */
final class OrderingPage {
    private OrderingPage() {}

    static void deliverInOrder(TopicCache cache, Consumer<Message> receiver) {
        ConsumerOptions options = ConsumerOptions.defaults().withOrderPerTopic().withUnlimitedDeliveries();
        cache.consumers()
                .ensure("webhooks", Topics.matching("hooks.*"), options)
                .handle(16, delivery -> receiver.accept(delivery.message()));
    }
}
