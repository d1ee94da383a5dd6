package dev.topiccache.cli;

import dev.topiccache.TopicCache;
import dev.topiccache.TopicInfo;
import dev.topiccache.Topics;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Lists topics. */
@Command(
        name = "topics",
        description = "List the topics that hold a message.",
        footer = {"  topiccache topics", "  topiccache topics 'orders.>' --limit all"})
final class TopicsCommand extends StoreCommand {
    @Parameters(paramLabel = "TOPICS", description = TypedTopics.HELP)
    List<String> typed = new ArrayList<>();

    @Mixin
    TypedTopics topics = new TypedTopics();

    @Mixin
    Limit limit = new Limit();

    @Override
    void run() throws IOException {
        Topics selected = topics.read(typed);
        try (TopicCache cache = openToLook()) {
            output().list(
                            Pages.topics(cache.admin(), selected).map(TopicsCommand::fields),
                            limit,
                            "No topic that matches " + TypedTopics.text(selected) + " holds a message.",
                            "topic",
                            "messages",
                            "size",
                            "firstSequence",
                            "lastSequence");
        }
    }

    private static Fields fields(TopicInfo topic) {
        return new Fields()
                .with("topic", topic.name())
                .with("messages", new Count(topic.messages()))
                .with("size", new Size(topic.bytes()))
                .with("firstSequence", topic.firstSequence())
                .with("lastSequence", topic.lastSequence());
    }
}
