package dev.topiccache.cli;

import dev.topiccache.ConsumerInfo;
import dev.topiccache.ConsumerOptions;
import dev.topiccache.PendingDelivery;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Looks at durable consumers, and steers them. */
@Command(
        name = "consumers",
        description = "List, pause, resume and seek durable consumers.",
        subcommands = {
            ConsumersCommand.Listing.class,
            ConsumersCommand.Show.class,
            ConsumersCommand.Pending.class,
            ConsumersCommand.Pause.class,
            ConsumersCommand.Resume.class,
            ConsumersCommand.Seek.class
        },
        footer = {
            "  topiccache consumers",
            "  topiccache consumers pending billing",
            "  topiccache consumers seek billing 2h"
        })
final class ConsumersCommand extends StoreCommand {
    // The library counts no further.
    private static final int MOST_WAITING = 10_000;

    @Mixin
    Limit limit = new Limit();

    @Override
    void run() throws IOException {
        list(this, limit);
    }

    private static void list(StoreCommand command, Limit limit) throws IOException {
        try (TopicCache cache = command.openToLook()) {
            command.output()
                    .list(
                            Pages.of(cache.consumers()::list).map(ConsumersCommand::fields),
                            limit,
                            "There are no consumers.",
                            "name",
                            "paused",
                            "waiting",
                            "pending",
                            "deadLetters",
                            "oldest",
                            "topics");
        }
    }

    private static Fields fields(ConsumerInfo consumer) {
        ConsumerOptions options = consumer.options();
        return new Fields()
                .with("name", consumer.name())
                .with("topics", TypedTopics.entries(consumer.topics()))
                .with("paused", consumer.paused())
                .with("waiting", new Count(consumer.waiting(), consumer.waiting() >= MOST_WAITING))
                .with("pending", new Count(consumer.unacknowledged()))
                .with("redelivered", new Count(consumer.redelivered()))
                .with("deadLetters", new Count(consumer.deadLetters()))
                .with("oldest", Duration.ofSeconds(consumer.oldestUnsettledAge().toSeconds()))
                .with("floor", consumer.floor())
                .with("gaps", new Count(consumer.gaps()))
                .with("ackWait", options.ackWait())
                .with("maxDeliveries", options.maxDeliveries() == Integer.MAX_VALUE ? null : options.maxDeliveries())
                .with("orderPerTopic", options.orderPerTopic());
    }

    @Command(
            name = "list",
            description = "List the consumers. This is the default.",
            footer = "  topiccache consumers list --json")
    static final class Listing extends StoreCommand {
        @Mixin
        Limit limit = new Limit();

        @Override
        void run() throws IOException {
            list(this, limit);
        }
    }

    /** A command about one consumer. */
    @SuppressWarnings("NullAway.Init") // picocli fills the field.
    abstract static class OfConsumer extends StoreCommand {
        @Parameters(index = "0", paramLabel = "CONSUMER", description = "The consumer's name.")
        String name;
    }

    @Command(
            name = "show",
            description = "Show where a consumer stands, and its options.",
            footer = "  topiccache consumers show billing")
    static final class Show extends OfConsumer {
        @Override
        void run() throws IOException {
            try (TopicCache cache = openToLook()) {
                output().details(fields(cache.consumers().info(name)));
            }
        }
    }

    @Command(
            name = "pending",
            description = "List the messages that are out with a worker, or wait for another try.",
            footer = "  topiccache consumers pending billing")
    static final class Pending extends OfConsumer {
        @Mixin
        Limit limit = new Limit();

        @Override
        void run() throws IOException {
            try (TopicCache cache = openToLook()) {
                Stream<PendingDelivery> pending =
                        Pages.of((size, token) -> cache.consumers().pending(name, size, token));
                output().list(
                                pending.map(Pending::delivery),
                                limit,
                                name + " has no pending delivery.",
                                "id",
                                "topic",
                                "attempts",
                                "leased",
                                "nextTry",
                                "lastError");
            }
        }

        private static Fields delivery(PendingDelivery delivery) {
            return new Fields()
                    .with("attempts", delivery.attempts())
                    .with("leased", delivery.leased())
                    .with("nextTry", delivery.nextTry())
                    .with("lastError", delivery.lastError())
                    .withAll(MessageFields.orUnreadable(() -> MessageFields.of(delivery.message())));
        }
    }

    @Command(
            name = "pause",
            description = "Stop new deliveries, on all nodes.",
            footer = "  topiccache consumers pause billing")
    static final class Pause extends OfConsumer {
        @Override
        void run() throws IOException {
            try (TopicCache cache = openToChange()) {
                cache.consumers().pause(name);
                output().done(
                                "Paused " + name + ".",
                                new Fields().with("name", name).with("paused", true));
            }
        }
    }

    @Command(name = "resume", description = "Let deliveries go on.", footer = "  topiccache consumers resume billing")
    static final class Resume extends OfConsumer {
        @Override
        void run() throws IOException {
            try (TopicCache cache = openToChange()) {
                cache.consumers().resume(name);
                output().done(
                                "Resumed " + name + ".",
                                new Fields().with("name", name).with("paused", false));
            }
        }
    }

    @Command(
            name = "seek",
            description = "Move a consumer to another place, and forget its pending deliveries.",
            footer = {"  topiccache consumers seek billing 2h", "  topiccache consumers seek billing now --yes"})
    @SuppressWarnings("NullAway.Init") // picocli fills the field.
    static final class Seek extends OfConsumer {
        @Parameters(
                index = "1",
                paramLabel = "WHEN",
                description = "A duration, a time, a message id, a marker, all or now.")
        Since since;

        @Mixin
        Consent consent = new Consent();

        @Override
        void run() throws IOException {
            try (TopicCache cache = openToLook()) {
                ConsumerInfo before = cache.consumers().info(name);
                long after = cache.count(before.topics(), since, MOST_WAITING);
                consent.require(
                        terminal(),
                        "Seek?",
                        List.of(
                                name + " would forget " + Count.of(before.unacknowledged(), "pending message") + ".",
                                "Messages that wait for it: " + fields(before).cell("waiting") + " now, and "
                                        + new Count(after, after >= MOST_WAITING) + " afterwards."));
            }
            try (TopicCache cache = openToChange()) {
                cache.consumers().seek(name, since);
                Fields moved = fields(cache.consumers().info(name));
                output().done("Moved " + name + ". Messages that wait for it: " + moved.cell("waiting") + ".", moved);
            }
        }
    }
}
