package dev.topiccache.cli;

import dev.topiccache.Draft;
import dev.topiccache.Receipt;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Publishes or schedules one message. */
@Command(
        name = "publish",
        description = "Publish a message, now or later.",
        footer = {
            "  topiccache publish orders.42 paid",
            "  topiccache publish orders.42 -H type=refund --ttl 2d < refund.json",
            "  topiccache publish reminders.7 'call back' --in 90m"
        })
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
final class PublishCommand extends StoreCommand {
    private static final int MAX_PAYLOAD_BYTES = 1 << 20;

    @Parameters(index = "0", paramLabel = "TOPIC", description = "A topic's name.")
    String topic;

    @Parameters(
            index = "1",
            arity = "0..1",
            paramLabel = "TEXT",
            description = "The payload. By default all of standard input, up to 1 MiB.")
    @Nullable
    String text;

    @Option(
            names = {"-H", "--header"},
            paramLabel = "NAME=VALUE",
            description = "A header. Repeat it for more.")
    List<String> headers = new ArrayList<>();

    @Option(names = "--ttl", paramLabel = "DURATION", description = "How long to keep it.")
    @Nullable
    Duration ttl;

    @Option(names = "--idempotency-key", paramLabel = "KEY", description = "Makes it safe to run the command again.")
    @Nullable
    String key;

    @Option(names = "--in", paramLabel = "DURATION", description = "Schedule it after a delay.")
    @Nullable
    Duration delay;

    @Option(names = "--at", paramLabel = "TIME", description = "Schedule it for a time, such as '2026-01-31 09:30Z'.")
    @Nullable
    Instant due;

    @Option(
            names = "--literal",
            description = "Take TOPIC as a name even if it looks like a list or a mistyped pattern.")
    boolean literal;

    @Override
    void run() throws IOException {
        if (delay != null && due != null) {
            throw new IllegalArgumentException("give --in or --at, not both");
        }
        if (!literal) {
            refusePattern();
        }
        // A mistyped store is reported before anybody types a payload.
        try (TopicCache cache = openToChange()) {
            Draft draft = draft();
            if (delay != null) {
                report(cache.schedules().add(draft, delay));
            } else if (due != null) {
                report(cache.schedules().add(draft, due));
            } else {
                report(cache.publish(draft));
            }
        }
    }

    private void refusePattern() {
        Topics named = new TypedTopics().read(List.of(topic));
        if (!named.patterns().isEmpty()) {
            throw new IllegalArgumentException("\"" + topic + "\" is a pattern, and a message has one topic");
        }
        if (!named.equals(Topics.of(topic))) {
            throw new IllegalArgumentException(
                    "\"" + topic + "\" is not one plain topic. For a topic of that very name, add --literal");
        }
    }

    private Draft draft() throws IOException {
        Map<String, String> named = readHeaders();
        Draft draft = (text != null ? Draft.of(topic, text) : Draft.of(topic, readInput())).withHeaders(named);
        draft = ttl == null ? draft : draft.withTtl(ttl);
        return key == null ? draft : draft.withIdempotencyKey(key);
    }

    private Map<String, String> readHeaders() {
        Map<String, String> named = new LinkedHashMap<>();
        for (String header : headers) {
            String[] parts = header.split("=", 2);
            // As curl takes it, with a colon, the name would reach to the first = of the value.
            if (parts.length < 2 || parts[0].matches("(?s).*(\\s|:.*[/;]).*")) {
                throw new IllegalArgumentException("write a header as NAME=VALUE, with no space in its name");
            }
            if (named.put(parts[0], parts[1]) != null) {
                throw new IllegalArgumentException("the header " + parts[0] + " is given twice");
            }
        }
        return named;
    }

    private byte[] readInput() throws IOException {
        if (terminal().interactive()) {
            terminal().note("Type the payload, and end it with Ctrl-D.");
        }
        byte[] payload = terminal().in().readNBytes(MAX_PAYLOAD_BYTES + 1);
        if (payload.length == 0) {
            throw new IllegalArgumentException("standard input is empty; for an empty payload, give '' as TEXT");
        }
        if (payload.length > MAX_PAYLOAD_BYTES) {
            throw new IllegalArgumentException("standard input is larger than 1 MiB");
        }
        return payload;
    }

    private void report(Receipt receipt) {
        output().done(
                        (receipt.duplicate() ? "That key has already published " : "Published ") + receipt.id()
                                + " as sequence " + receipt.sequence() + ".",
                        new Fields()
                                .with("id", receipt.id())
                                .with("sequence", receipt.sequence())
                                .with("marker", receipt.marker())
                                .with("duplicate", receipt.duplicate()));
    }

    private void report(ScheduledMessage message) {
        output().done(
                        (message.duplicate() ? "That key has already scheduled " : "Scheduled ") + message.id()
                                + " for " + Fields.text(message.dueAt()) + ".",
                        new Fields()
                                .with("id", message.id())
                                .with("due", message.dueAt())
                                .with("duplicate", message.duplicate()));
    }
}
