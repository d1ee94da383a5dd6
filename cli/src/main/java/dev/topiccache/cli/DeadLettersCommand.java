package dev.topiccache.cli;

import dev.topiccache.DeadLetter;
import dev.topiccache.DeadLetters;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Finds the messages that consumers gave up on, and hands them back. */
@Command(
        name = "dead-letters",
        description = "List, show, redrive and delete dead letters.",
        subcommands = {
            DeadLettersCommand.Listing.class,
            DeadLettersCommand.Show.class,
            DeadLettersCommand.Redrive.class,
            DeadLettersCommand.Delete.class
        },
        footer = {
            "  topiccache dead-letters",
            "  topiccache dead-letters show billing 7",
            "  topiccache dead-letters redrive billing 7"
        })
final class DeadLettersCommand extends StoreCommand {
    @Mixin
    Limit limit = new Limit();

    @Override
    void run() throws IOException {
        try (TopicCache cache = openToLook()) {
            print(output(), all(cache.consumers().deadLetters(), null, null), limit);
        }
    }

    /** Lists the letters of a consumer and a topic. Null stands for all. */
    static Stream<DeadLetter> all(DeadLetters letters, @Nullable String consumer, @Nullable String topic) {
        Stream<String> consumers = consumer != null
                ? Stream.of(consumer)
                : Pages.of(letters::queues).map(DeadLetters.Queue::consumer);
        return consumers.flatMap(name -> Pages.<DeadLetter>of((size, token) ->
                topic == null ? letters.read(name, size, token) : letters.read(name, topic, size, token)));
    }

    private static void print(Output output, Stream<DeadLetter> letters, Limit limit) {
        output.list(
                letters.map(DeadLettersCommand::fields),
                limit,
                "There are no dead letters.",
                "consumer",
                "letter",
                "died",
                "topic",
                "lastError");
    }

    private static Fields fields(DeadLetter letter) {
        return new Fields()
                .with("consumer", letter.consumer())
                .with("letter", letter.id())
                .with("died", letter.deadAt())
                .with("attempts", letter.attempts())
                .with("lastError", letter.lastError())
                .withAll(MessageFields.orUnreadable(() -> MessageFields.of(letter.message())));
    }

    private static TopicCacheException missing(String consumer, Object ids) {
        return new TopicCacheException(consumer + " has no dead letter " + Fields.text(ids) + "; nothing was changed");
    }

    @Command(
            name = "list",
            description = "List dead letters, each consumer's oldest first. This is the default.",
            footer = "  topiccache dead-letters list billing --topic orders.42")
    static final class Listing extends StoreCommand {
        @Parameters(arity = "0..1", paramLabel = "CONSUMER", description = "Only this consumer's.")
        @Nullable
        String consumer;

        @Option(names = "--topic", paramLabel = "NAME", description = "Only this topic's.")
        @Nullable
        String topic;

        @Mixin
        Limit limit = new Limit();

        @Override
        void run() throws IOException {
            if (topic != null && !Topics.parse(List.of(topic)).patterns().isEmpty()) {
                throw new IllegalArgumentException("--topic takes one topic's name, not a pattern");
            }
            try (TopicCache cache = openToLook()) {
                print(output(), all(cache.consumers().deadLetters(), consumer, topic), limit);
            }
        }
    }

    @Command(
            name = "show",
            description = "Show a letter, with its error, headers and whole payload.",
            footer = "  topiccache dead-letters show billing 7")
    static final class Show extends ConsumersCommand.OfConsumer {
        @Parameters(index = "1", paramLabel = "LETTER", description = "The letter's number in the list.")
        long id;

        @Mixin
        PayloadFile file = new PayloadFile();

        @Override
        void run() throws IOException {
            try (TopicCache cache = openToLook()) {
                DeadLetter letter = all(cache.consumers().deadLetters(), name, null)
                        .filter(found -> found.id() >= id)
                        .findFirst()
                        .filter(found -> found.id() == id)
                        .orElseThrow(() -> new TopicCacheException(name + " has no dead letter " + id));
                file.save(letter::message);
                output().details(fields(letter));
            }
        }
    }

    /** A command that takes some letters out of a queue, or all. */
    abstract static class Taking extends ConsumersCommand.OfConsumer {
        @Parameters(index = "1..*", paramLabel = "LETTER", description = "The letters' numbers in the list.")
        Set<Long> ids = new LinkedHashSet<>();

        @Option(names = "--all", description = "Every letter that the consumer has now.")
        boolean every;

        /** Returns the chosen letters, and fails if one that is named is not there. */
        final Chosen choose() throws IOException {
            if (every != ids.isEmpty()) {
                throw new IllegalArgumentException("give either the letters' numbers or --all");
            }
            Chosen chosen = new Chosen();
            Set<Long> unseen = new TreeSet<>(ids);
            long last = every ? Long.MAX_VALUE : Collections.max(ids);
            try (TopicCache cache = openToLook()) {
                all(cache.consumers().deadLetters(), name, null)
                        .takeWhile(letter -> letter.id() <= last)
                        .filter(letter -> every || unseen.remove(letter.id()))
                        .forEachOrdered(chosen::add);
            }
            if (!unseen.isEmpty()) {
                throw missing(name, unseen);
            }
            return chosen;
        }
    }

    /** How many letters were chosen, and the first few in words. */
    private static final class Chosen {
        private static final int SHOWN = 10;

        final List<String> sample = new ArrayList<>();
        long count;
        long lastId;

        void add(DeadLetter letter) {
            lastId = letter.id();
            if (++count <= SHOWN) {
                Fields fields = fields(letter);
                sample.add(SafeText.cut(
                        "  " + lastId + "  " + fields.cell("topic") + "  " + fields.cell("lastError"), 80));
            } else if (count == SHOWN + 1) {
                sample.add("  …");
            }
        }
    }

    @Command(
            name = "redrive",
            description = "Hand letters back to their consumer, with their attempts reset.",
            footer = {"  topiccache dead-letters redrive billing 7 9", "  topiccache dead-letters redrive billing --all"
            })
    static final class Redrive extends Taking {
        @Override
        void run() throws IOException {
            Chosen chosen = choose();
            try (TopicCache cache = openToChange()) {
                DeadLetters letters = cache.consumers().deadLetters();
                long count = every && chosen.count > 0
                        ? letters.redriveThrough(name, chosen.lastId)
                        : ids.stream().filter(id -> letters.redrive(name, id)).count();
                output().done(
                                "Redrove " + Count.of(count, "letter") + " to " + name + ".",
                                new Fields().with("consumer", name).with("redriven", count));
            }
        }
    }

    @Command(
            name = "delete",
            description = "Delete letters for good.",
            footer = {
                "  topiccache dead-letters delete billing 7",
                "  topiccache dead-letters delete billing --all --yes"
            })
    static final class Delete extends Taking {
        @Mixin
        Consent consent = new Consent();

        @Override
        void run() throws IOException {
            Chosen chosen = choose();
            long count = 0;
            if (chosen.count > 0) {
                chosen.sample.add(
                        0, "This would delete " + Count.of(chosen.count, "dead letter") + " of " + name + ":");
                consent.require(terminal(), "Delete?", chosen.sample);
                try (TopicCache cache = openToChange()) {
                    DeadLetters letters = cache.consumers().deadLetters();
                    // A letter that came while the person was asked has a higher id, and stays.
                    count = every
                            ? letters.deleteThrough(name, chosen.lastId)
                            : ids.stream()
                                    .filter(id -> letters.delete(name, id))
                                    .count();
                }
            }
            output().done(
                            "Deleted " + Count.of(count, "letter") + " of " + name + ".",
                            new Fields().with("consumer", name).with("deleted", count));
        }
    }
}
