package dev.topiccache.internal.consume;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.Topics;
import dev.topiccache.internal.text.TopicPatterns;
import dev.topiccache.spi.StandIns;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * What updates have changed in a consumer's topics, as far as finding gaps needs it. The added topics must be checked
 * for removals, which the consumer's position has checked only for the others. And the former topics tell whether a
 * lost item was removed or retracted, as an item does not name its topic.
 *
 * <p>Workers change the consumer's position all the time, so an update does not write it. It stores this record in the
 * definition. The next round acts on it, and marks it as taken over by copying its number into the {@link
 * ConsumerPosition}.
 *
 * @param number a number that no earlier update of this consumer had; 0 if its topics never changed
 * @param added the names and patterns that were added since a round last took a change over
 * @param former the names and patterns that were dropped, and of which there may be unacknowledged items
 */
record TopicChange(long number, Set<String> added, Set<String> former) {
    static final TopicChange NONE = new TopicChange(0, Set.of(), Set.of());

    private static final int MAX_FORMER = 10_000;

    /** Reads the three words that {@link #format} gives. */
    static TopicChange parse(List<String> words) {
        return words.isEmpty()
                ? NONE
                : new TopicChange(Long.parseLong(words.get(0)), decode(words.get(1)), decode(words.get(2)));
    }

    /** Returns the stored form, with a space before each word. */
    String format() {
        return number == 0 ? "" : " " + number + " " + encode(added) + " " + encode(former);
    }

    /** Returns this change followed by another, given the consumer's place and its lowest unacknowledged sequence. */
    TopicChange then(long nextNumber, Topics from, Topics to, ConsumerPosition position, long lowestSequence) {
        boolean takenOver = position.topicChange() == number;
        Set<String> before = entries(from);
        Set<String> after = entries(to);
        Set<String> nowAdded = new HashSet<>(after);
        nowAdded.removeIf(entry -> before.contains(entry) && (takenOver || !added.contains(entry)));
        Set<String> nowFormer = new HashSet<>(before);
        if (!takenOver || lowestSequence <= position.formerThrough()) {
            nowFormer.addAll(former);
        }
        nowFormer.removeAll(after);
        return new TopicChange(nextNumber, nowAdded, nowFormer.size() > MAX_FORMER ? entries(Topics.all()) : nowFormer);
    }

    /** Returns this change with stand-ins for those of the former names and patterns that were erased. */
    TopicChange without(Topics erased) {
        Set<String> kept = new HashSet<>();
        for (String entry : former) {
            boolean gone = erased.names().contains(entry)
                    || erased.patterns().stream().anyMatch(pattern -> TopicPatterns.covers(pattern, entry));
            kept.add(gone && hasNamedLevel(entry) ? StandIns.of(entry) : entry);
        }
        return new TopicChange(number, added, kept);
    }

    /** Tells whether an entry has more than wildcards, and the stand-ins of an earlier erasure. */
    private static boolean hasNamedLevel(String entry) {
        return Arrays.stream(entry.split("\\.", -1))
                .anyMatch(level -> !level.equals("*") && !level.equals(">") && !StandIns.isStandIn(level));
    }

    static Set<String> entries(Topics topics) {
        Set<String> entries = new HashSet<>(topics.names());
        entries.addAll(topics.patterns());
        return entries;
    }

    private static String encode(Set<String> entries) {
        return entries.isEmpty()
                ? "-"
                : Base64.getEncoder().encodeToString(String.join("\n", entries).getBytes(UTF_8));
    }

    private static Set<String> decode(String word) {
        return word.equals("-")
                ? Set.of()
                : Set.of(new String(Base64.getDecoder().decode(word), UTF_8).split("\n"));
    }
}
