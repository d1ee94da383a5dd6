package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.topiccache.Continuity;
import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** However a store finds the messages of patterns, it gives those that {@link Topics#matches} accepts. */
abstract class PatternsContract extends Concern {
    // Levels that a database's own wildcards, escapes or case rules could take for one another.
    private static final List<String> LEVELS =
            List.of("a", "A", "ab", "a_", "a%", "a!", "a\\", "\"", "", "a*", "é", "\uD83D\uDE00");

    private final Random random = new Random(7);

    PatternsContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void anyMixOfNamesAndPatternsIsReadExactlyWithAnyLimit() {
        TopicCache cache = node();
        // Runs of one topic make a pattern dense in some places and absent in others.
        List<String> topics = new ArrayList<>();
        while (topics.size() < 1500) {
            topics.addAll(Collections.nCopies(random.nextInt(60) == 0 ? 150 : 1, selector(false)));
        }
        cache.publishAll(IntStream.range(0, topics.size())
                .mapToObj(i -> Draft.of(topics.get(i), Integer.toString(i)))
                .toList());
        List<Message> all = log(cache);

        for (int round = 0; round < 48; round++) {
            int entries = List.of(1, 2, 9, 33, 200, 5).get(round % 6);
            int limit = List.of(1, 3, 40, 5000).get(round / 6 % 4);
            Topics chosen = Topics.matching(IntStream.range(0, entries)
                    .mapToObj(i -> i % 4 == 3 ? topics.get(random.nextInt(topics.size())) : selector(true))
                    .toList());
            assertReads(cache, all, chosen, limit);
        }
    }

    @Test
    void manyPatternsFindTheirOwnLossAmongThoseOfOtherTopics() {
        TopicCache cache = node();
        Marker start = head(cache);
        cache.publishAll(IntStream.range(0, 300)
                .mapToObj(i -> Draft.of("room." + i + ".chat", "m"))
                .toList());
        cache.admin().purge(Topics.matching("room.*.chat"));

        for (int count : List.of(9, 40)) {
            // They lie around the rooms that have lost a message, and some share their prefixes.
            List<String> patterns = new ArrayList<>(List.of("a.>", "z.>"));
            IntStream.range(0, count).forEach(i -> patterns.add("room." + (250 + i) + ".*.other" + i));
            assertReplay(cache.replay(Topics.matching(patterns), start), Continuity.COMPLETE);
            patterns.add("room.299.*");
            assertReplay(cache.replay(Topics.matching(patterns), start), Continuity.GAP);
        }
    }

    private void assertReads(TopicCache cache, List<Message> all, Topics chosen, int limit) {
        String what = chosen + ", limit " + limit;
        List<Message> matching =
                all.stream().filter(message -> chosen.matches(message.topic())).toList();
        Message start = all.get(random.nextInt(all.size() / 2));
        assertEquals(
                texts(matching.stream()
                        .filter(message -> message.marker().isAfter(start.marker()))
                        .limit(limit)
                        .toList()),
                texts(cache.replay(chosen, start.marker()).limit(limit)),
                what);

        List<String> newestFirst = new ArrayList<>(texts(matching));
        Collections.reverse(newestFirst);
        assertEquals(
                newestFirst.stream().limit(limit).toList(),
                texts(cache.history(chosen, limit).messages()),
                what);

        Map<String, Message> newest = new HashMap<>();
        matching.forEach(message -> newest.put(message.topic(), message));
        assertEquals(
                texts(matching.stream()
                        .filter(message -> message.equals(newest.get(message.topic())))
                        .toList()),
                texts(cache.replay(chosen, Since.lastPerTopic())),
                what);
    }

    /** Makes a name, or a pattern whose first level is seldom a wildcard. */
    private String selector(boolean wild) {
        List<String> levels = new ArrayList<>();
        int depth = 2 + random.nextInt(3);
        for (int i = 0; i < depth; i++) {
            boolean wildcard = wild && random.nextInt(i == 0 ? 30 : 2) == 0;
            levels.add(wildcard ? "*" : LEVELS.get(random.nextInt(LEVELS.size())));
        }
        if (wild && (!levels.contains("*") || random.nextInt(4) == 0)) {
            levels.set(depth - 1, ">");
        }
        return String.join(".", levels);
    }
}
