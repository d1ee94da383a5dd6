package dev.topiccache.cli;

import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Shows and changes the retention that all nodes share. */
@Command(
        name = "retention",
        description = "Show and change how long messages are kept.",
        subcommands = {
            RetentionCommand.Defaults.class,
            RetentionCommand.SetRule.class,
            RetentionCommand.RemoveRule.class
        },
        footer = {
            "  topiccache retention",
            "  topiccache retention set --default-age 14d",
            "  topiccache retention set-rule 'audit.>' --max-age '90 days'"
        })
final class RetentionCommand extends StoreCommand {
    @Override
    void run() throws IOException {
        try (TopicCache cache = openToLook()) {
            print(output(), cache.admin().retention());
        }
    }

    private static void print(Output output, Retention retention) {
        List<Fields> rules =
                retention.rules().stream().map(RetentionCommand::fields).toList();
        output.details(output.json() ? fields(retention).with("rules", rules) : fields(retention));
        if (!output.json() && !rules.isEmpty()) {
            output.terminal().out().println();
            Table table =
                    new Table(output, "pattern", "maxAge", "maxMessages", "maxSize", "compacted", "untilAcknowledged");
            rules.forEach(table::add);
            table.flush();
        }
    }

    private static Fields fields(Retention retention) {
        return new Fields()
                .with("defaultAge", retention.defaultAge())
                .with(
                        "maxSize",
                        retention.maxBytes().stream().mapToObj(Size::new).findFirst())
                .with("whenFull", retention.whenFull())
                .with("idempotencyWindow", retention.idempotencyWindow());
    }

    private static Fields fields(RetentionRule rule) {
        return new Fields()
                .with("pattern", rule.pattern())
                .with("maxAge", rule.maxAge())
                .with(
                        "maxMessages",
                        rule.maxMessages().stream().mapToObj(Count::new).findFirst())
                .with("maxSize", rule.maxBytes().stream().mapToObj(Size::new).findFirst())
                .with("compacted", rule.isCompacted())
                .with("untilAcknowledged", rule.isUntilAcknowledged());
    }

    private static String words(Fields fields) {
        return fields.names().stream()
                .filter(name -> !fields.cell(name).matches("-|no"))
                .map(name -> Fields.label(name) + " " + fields.cell(name))
                .collect(Collectors.joining(", "));
    }

    private static List<String> lines(Retention retention) {
        return Stream.concat(
                        Stream.of(fields(retention)), retention.rules().stream().map(RetentionCommand::fields))
                .map(RetentionCommand::words)
                .toList();
    }

    /** A command that shows its change and asks, since the nodes then remove what the new retention does not keep. */
    abstract static class Change extends StoreCommand {
        @Mixin
        Consent consent = new Consent();

        abstract Retention change(Retention stored);

        /** Returns the topics whose messages the change concerns. */
        abstract Topics concerned();

        @Override
        final void run() throws IOException {
            try (TopicCache cache = openToLook()) {
                Retention before = cache.admin().retention();
                Retention after = change(before);
                if (after.equals(before)) {
                    print(output(), before);
                    return;
                }
                if (!consent.yes) {
                    consent.require(terminal(), "Change it?", preview(cache, before, after));
                }
            }
            try (TopicCache cache = openToChange()) {
                print(output(), cache.admin().updateRetention(this::change));
            }
        }

        private List<String> preview(TopicCache cache, Retention stored, Retention changed) {
            List<String> before = lines(stored);
            List<String> after = lines(changed);
            List<String> preview = new ArrayList<>(List.of("This would change the retention for all nodes:"));
            before.stream().filter(line -> !after.contains(line)).forEach(line -> preview.add("  - " + line));
            after.stream().filter(line -> !before.contains(line)).forEach(line -> preview.add("  + " + line));
            preview.add("It concerns " + Holdings.of(cache, concerned()) + ".");
            preview.add("Ages apply to new messages. Stored ones beyond a count or a size are removed.");
            List<RetentionRule> added = changed.rules().stream()
                    .filter(rule -> !stored.rules().contains(rule))
                    .toList();
            if (added.stream().anyMatch(RetentionRule::isCompacted)) {
                preview.add("So are all but each topic's newest.");
            }
            if (added.stream().anyMatch(RetentionRule::isUntilAcknowledged)) {
                preview.add("So are those that their consumers have settled.");
            }
            return preview;
        }
    }

    @Command(
            name = "set",
            description = "Change the whole store's limits. What is not given stays.",
            footer = "  topiccache retention set --max-size 20GiB --when-full refuse-new")
    static final class Defaults extends Change {
        @Option(
                names = "--default-age",
                paramLabel = "DURATION",
                description = "How long to keep a message that no rule covers.")
        @Nullable
        Duration age;

        @Option(
                names = "--max-size",
                paramLabel = "SIZE|none",
                description = "The most that all payloads and headers may take.")
        @Nullable
        String size;

        @Option(names = "--when-full", paramLabel = "WHAT", description = "drop-oldest or refuse-new.")
        @Nullable
        String whenFull;

        @Option(
                names = "--idempotency-window",
                paramLabel = "DURATION",
                description = "How long an idempotency key is kept.")
        @Nullable
        Duration window;

        @Override
        Retention change(Retention stored) {
            if (age == null && size == null && whenFull == null && window == null) {
                throw new IllegalArgumentException("give something to change (see topiccache retention set --help)");
            }
            OptionalLong bytes = size == null
                    ? stored.maxBytes()
                    : size.equalsIgnoreCase("none")
                            ? OptionalLong.empty()
                            : OptionalLong.of(TypedAmounts.size(size).bytes());
            if (whenFull != null && bytes.isEmpty()) {
                throw new IllegalArgumentException("--when-full needs a --max-size");
            }
            Retention changed = Retention.defaults()
                    .withDefaultAge(age != null ? age : stored.defaultAge())
                    .withIdempotencyWindow(window != null ? window : stored.idempotencyWindow());
            for (RetentionRule rule : stored.rules()) {
                changed = changed.withRule(rule);
            }
            return bytes.isEmpty()
                    ? changed
                    : changed.withMaxBytes(
                            bytes.getAsLong(), whenFull == null ? stored.whenFull() : whenFull(whenFull));
        }

        private static Retention.WhenFull whenFull(String typed) {
            return Arrays.stream(Retention.WhenFull.values())
                    .filter(known -> known.name().equalsIgnoreCase(typed.replace('-', '_')))
                    .findFirst()
                    .orElseThrow(() -> TypedAmounts.refused(typed, "--when-full is drop-oldest or refuse-new"));
        }

        @Override
        Topics concerned() {
            return Topics.all();
        }
    }

    @Command(
            name = "set-rule",
            description = "Add a rule after the others, or replace the whole rule of a pattern.",
            footer = "  topiccache retention set-rule 'chat.*' --max-messages 1000 --max-age 30d")
    @SuppressWarnings("NullAway.Init") // picocli fills the field.
    static final class SetRule extends Change {
        @Parameters(paramLabel = "PATTERN", description = "One name or pattern, such as 'audit.>'.")
        String pattern;

        @Option(names = "--max-age", paramLabel = "DURATION", description = "How long to keep a message.")
        @Nullable
        Duration age;

        @Option(names = "--max-messages", paramLabel = "N", description = "How many to keep in each topic.")
        @Nullable
        Count messages;

        @Option(names = "--max-size", paramLabel = "SIZE", description = "How much to keep in each topic.")
        @Nullable
        Size size;

        @Option(names = "--compacted", description = "Keep only each topic's newest message.")
        boolean compacted;

        @Option(names = "--until-acknowledged", description = "Keep a message until its consumers have settled it.")
        boolean untilAcknowledged;

        @Mixin
        TypedTopics topics = new TypedTopics();

        @Override
        Retention change(Retention stored) {
            RetentionRule rule =
                    RetentionRule.matching(TypedTopics.entries(concerned()).get(0));
            rule = compacted ? rule.compacted() : rule;
            rule = untilAcknowledged ? rule.untilAcknowledged() : rule;
            rule = age == null ? rule : rule.withMaxAge(age);
            rule = messages == null || messages.value() == Long.MAX_VALUE
                    ? rule
                    : rule.withMaxMessages(messages.value());
            return stored.withRuleReplaced(size == null ? rule : rule.withMaxBytes(size.bytes()));
        }

        @Override
        Topics concerned() {
            Topics selected = topics.read(List.of(pattern));
            if (TypedTopics.entries(selected).size() > 1) {
                throw new IllegalArgumentException("a rule has one pattern; set one rule for each");
            }
            return selected;
        }
    }

    @Command(
            name = "remove-rule",
            description = "Remove the rule of a pattern.",
            footer = "  topiccache retention remove-rule 'chat.*'")
    @SuppressWarnings("NullAway.Init") // picocli fills the field.
    static final class RemoveRule extends Change {
        @Parameters(paramLabel = "PATTERN", description = "The rule's pattern, as it is listed.")
        String pattern;

        @Override
        Retention change(Retention stored) {
            if (stored.rules().stream().noneMatch(rule -> rule.pattern().equals(pattern))) {
                throw new TopicCacheException("no rule has the pattern " + pattern);
            }
            return stored.withoutRule(pattern);
        }

        @Override
        Topics concerned() {
            return Topics.matching(pattern);
        }
    }
}
