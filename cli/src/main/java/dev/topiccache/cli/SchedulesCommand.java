package dev.topiccache.cli;

import dev.topiccache.RecurringSchedule;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Looks at messages for later, and cancels them. */
@Command(
        name = "schedules",
        description = "List, cancel and retry scheduled messages and recurring schedules.",
        subcommands = {
            SchedulesCommand.Listing.class,
            SchedulesCommand.Recurring.class,
            SchedulesCommand.Cancel.class,
            SchedulesCommand.Retry.class,
            SchedulesCommand.Stop.class
        },
        footer = {
            "  topiccache schedules",
            "  topiccache schedules list --set-aside",
            "  topiccache schedules recurring"
        })
final class SchedulesCommand extends StoreCommand {
    @Mixin
    Limit limit = new Limit();

    @Override
    void run() throws IOException {
        try (TopicCache cache = openToLook()) {
            print(output(), waiting(cache, Topics.all()), limit, "payload");
            long recurring = cache.schedules().listRecurring(1, null).total();
            if (recurring > 0 && !output().json()) {
                terminal()
                        .note("For " + Count.of(recurring, "recurring schedule")
                                + ", run `topiccache schedules recurring`.");
            }
        }
    }

    private static Stream<ScheduledMessage> waiting(TopicCache cache, Topics topics) {
        return Pages.of((size, token) -> cache.schedules().list(topics, size, token));
    }

    private static void print(Output output, Stream<ScheduledMessage> messages, Limit limit, String lastColumn) {
        output.list(
                messages.map(SchedulesCommand::fields),
                limit,
                "There are no such scheduled messages.",
                "due",
                "id",
                "state",
                "topic",
                lastColumn);
    }

    private static Fields fields(ScheduledMessage message) {
        return new Fields()
                .with("id", message.id())
                .with("topic", message.topic())
                .with("due", message.dueAt())
                .with("state", message.state())
                .with("scheduleKey", message.scheduleKey())
                .with("attempts", message.attempts())
                .with("lastError", message.lastError())
                .withAll(MessageFields.orUnreadable(() -> new Fields()
                        .with("headers", message.headers())
                        .with("payload", Payload.of(message.payload(), message.isTombstone()))));
    }

    private static Fields fields(RecurringSchedule schedule) {
        return new Fields()
                .with("name", schedule.name())
                .with("topic", schedule.topic())
                .with("next", schedule.nextAt())
                .withAll(MessageFields.orUnreadable(() ->
                        new Fields().with("recurrence", schedule.recurrence().toString())))
                .withAll(MessageFields.orUnreadable(() -> new Fields()
                        .with("headers", schedule.headers())
                        .with("payload", Payload.of(schedule.payload(), schedule.isTombstone()))));
    }

    @Command(
            name = "list",
            description = "List the messages that wait, in due order. This is the default.",
            footer = "  topiccache schedules list 'reminders.*'")
    static final class Listing extends StoreCommand {
        @Parameters(paramLabel = "TOPICS", description = TypedTopics.HELP)
        List<String> typed = new ArrayList<>();

        @Option(names = "--set-aside", description = "Only those that could not be fired, with the cause.")
        boolean setAside;

        @Mixin
        TypedTopics topics = new TypedTopics();

        @Mixin
        Limit limit = new Limit();

        @Override
        void run() throws IOException {
            Topics selected = topics.read(typed);
            try (TopicCache cache = openToLook()) {
                if (setAside) {
                    print(
                            output(),
                            Pages.of(cache.schedules()::listSetAside)
                                    .filter(message -> selected.matches(message.topic())),
                            limit,
                            "lastError");
                } else {
                    print(output(), waiting(cache, selected), limit, "payload");
                }
            }
        }
    }

    @Command(
            name = "recurring",
            description = "List the recurring schedules.",
            footer = "  topiccache schedules recurring")
    static final class Recurring extends StoreCommand {
        @Mixin
        Limit limit = new Limit();

        @Override
        void run() throws IOException {
            try (TopicCache cache = openToLook()) {
                output().list(
                                Pages.of(cache.schedules()::listRecurring).map(SchedulesCommand::fields),
                                limit,
                                "There are no recurring schedules.",
                                "name",
                                "next",
                                "recurrence",
                                "topic",
                                "payload");
            }
        }
    }

    @Command(
            name = "cancel",
            description = "Cancel a scheduled message.",
            footer = "  topiccache schedules cancel 01JJXW5T8G3V6Q0R9K2M4N7PZC")
    @SuppressWarnings("NullAway.Init") // picocli fills the field.
    static final class Cancel extends StoreCommand {
        @Parameters(paramLabel = "ID", description = "The message's id.")
        String id;

        @Mixin
        Consent consent = new Consent();

        @Override
        void run() throws IOException {
            if (!consent.yes) {
                try (TopicCache cache = openToLook()) {
                    ScheduledMessage message = waiting(cache, Topics.all())
                            .filter(found -> found.id().equalsIgnoreCase(id))
                            .findFirst()
                            .orElseThrow(this::missing);
                    consent.require(
                            terminal(),
                            "Cancel it?",
                            List.of(
                                    "This would cancel a message to " + message.topic() + " that is due at "
                                            + Fields.text(message.dueAt()) + ":",
                                    "  " + fields(message).cell("payload")));
                }
            }
            try (TopicCache cache = openToChange()) {
                switch (cache.schedules().cancelById(id)) {
                    case CANCELLED -> output().done("Cancelled " + id + ".", new Fields().with("cancelled", id));
                    case TOO_LATE -> throw new TopicCacheException("it is too late: " + id + " is being dispatched");
                    case NOT_FOUND -> throw missing();
                }
            }
        }

        private TopicCacheException missing() {
            return new TopicCacheException("no message " + id + " is scheduled; it may have entered the log");
        }
    }

    @Command(
            name = "retry",
            description = "Make a message that was set aside due again.",
            footer = "  topiccache schedules retry 01JJXW5T8G3V6Q0R9K2M4N7PZC")
    @SuppressWarnings("NullAway.Init") // picocli fills the field.
    static final class Retry extends StoreCommand {
        @Parameters(paramLabel = "ID", description = "The message's id.")
        String id;

        @Override
        void run() throws IOException {
            try (TopicCache cache = openToChange()) {
                if (!cache.schedules().retry(id)) {
                    throw new TopicCacheException("no message " + id + " is set aside, or another has replaced it");
                }
                output().done(id + " is due again.", new Fields().with("retried", id));
            }
        }
    }

    @Command(
            name = "stop",
            description = "Delete a recurring schedule.",
            footer = "  topiccache schedules stop nightly-report")
    @SuppressWarnings("NullAway.Init") // picocli fills the field.
    static final class Stop extends StoreCommand {
        @Parameters(paramLabel = "NAME", description = "The schedule's name.")
        String name;

        @Mixin
        Consent consent = new Consent();

        @Override
        void run() throws IOException {
            try (TopicCache cache = openToLook()) {
                RecurringSchedule schedule = Pages.of(cache.schedules()::listRecurring)
                        .filter(found -> found.name().equals(name))
                        .findFirst()
                        .orElseThrow(() -> new TopicCacheException("there is no recurring schedule " + name));
                consent.require(
                        terminal(),
                        "Stop it?",
                        List.of("This would delete " + name + ", which next publishes to " + schedule.topic() + " at "
                                + Fields.text(schedule.nextAt()) + "."));
            }
            try (TopicCache cache = openToChange()) {
                cache.schedules().stop(name);
                output().done("Stopped " + name + ".", new Fields().with("stopped", name));
            }
        }
    }
}
