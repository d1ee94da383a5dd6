package dev.topiccache.cli;

import dev.topiccache.TopicCache;
import dev.topiccache.TopicInfo;
import dev.topiccache.Topics;
import java.util.ArrayList;
import java.util.List;

/** What some topics hold in the log, for a person who is about to remove it. */
final class Holdings {
    private static final int SHOWN = 10;

    private final List<String> sample = new ArrayList<>();
    private long topics;
    private long messages;
    private long bytes;

    static Holdings of(TopicCache cache, Topics selected) {
        Holdings holdings = new Holdings();
        Pages.topics(cache.admin(), selected).forEachOrdered(holdings::add);
        return holdings;
    }

    private void add(TopicInfo topic) {
        messages += topic.messages();
        bytes += topic.bytes();
        if (++topics <= SHOWN) {
            sample.add(topic.name());
        }
    }

    long messages() {
        return messages;
    }

    /** Names the first few topics. */
    String sample() {
        return String.join(", ", sample) + (topics > SHOWN ? " and " + new Count(topics - SHOWN) + " more" : "");
    }

    @Override
    public String toString() {
        return Count.of(messages, "message") + " (" + new Size(bytes) + ") in " + Count.of(topics, "topic");
    }
}
