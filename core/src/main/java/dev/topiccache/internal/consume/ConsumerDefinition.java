package dev.topiccache.internal.consume;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Topics;
import dev.topiccache.spi.ConsumerTable;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A consumer's topics and options, and whether it is paused. The stored form has a line of options, a line that says
 * paused or active, and a line for each name or pattern. The topic change is at the end of the options' line, where a
 * node of an older version ignores it.
 */
record ConsumerDefinition(Topics topics, ConsumerOptions options, boolean paused, TopicChange change) {

    static ConsumerDefinition parse(String text) {
        List<String> lines = List.of(text.split("\n"));
        List<String> words = List.of(lines.get(0).split(" "));
        return new ConsumerDefinition(
                Topics.matching(lines.subList(2, lines.size())),
                OptionsFormat.parse(lines.get(0)),
                lines.get(1).equals("paused"),
                TopicChange.parse(OptionsFormat.otherWords(words)));
    }

    String format() {
        String head = OptionsFormat.format(options) + change.format() + (paused ? "\npaused\n" : "\nactive\n");
        return TopicChange.entries(topics).stream().sorted().collect(Collectors.joining("\n", head, ""));
    }

    ConsumerDefinition withPaused(boolean value) {
        return new ConsumerDefinition(topics, options, value, change);
    }

    /** Returns what an update makes of this definition, which is that of {@code status}. */
    ConsumerDefinition updated(Topics newTopics, ConsumerOptions newOptions, ConsumerTable.Status status) {
        ConsumerTable.Row row = status.row();
        TopicChange next = newTopics.equals(topics)
                ? change
                : change.then(
                        row.version() + 1,
                        topics,
                        newTopics,
                        ConsumerPosition.parse(row.progress()),
                        status.lowestSequence());
        return new ConsumerDefinition(newTopics, newOptions, paused, next);
    }
}
