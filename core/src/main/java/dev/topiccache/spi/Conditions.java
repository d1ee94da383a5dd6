package dev.topiccache.spi;

import dev.topiccache.spi.Appender.NewMessage;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * What the messages of a batch expect of their topics, and which of them stand or fall together. Immutable.
 *
 * <p>A topic's newest message is the last one before in the batch that is appended, or else its newest stored one that
 * has not expired. A compacted topic has none if its newest stored one has expired. A message may expect that one's
 * sequence, or 0 if there is none or it is a tombstone.
 */
public final class Conditions {
    /** The expected sequence of a message that has no condition. */
    public static final long ANY = -1;

    /** The conditions of a batch that has none. */
    public static final Conditions NONE = new Conditions(new int[0], new long[0], new boolean[0]);

    private final int[] groups;
    private final long[] expected;
    private final boolean[] compacted;

    /**
     * Takes one value of each kind for each message of a batch. The arrays are copied.
     *
     * @param groups a number that the messages of one group share; they are next to each other
     * @param expected the sequence that it expects, or {@link #ANY}
     * @param compacted whether its topic is compacted
     */
    public Conditions(int[] groups, long[] expected, boolean[] compacted) {
        this.groups = groups.clone();
        this.expected = expected.clone();
        this.compacted = compacted.clone();
    }

    /** {@return whether the batch has no conditions} */
    public boolean isEmpty() {
        return groups.length == 0;
    }

    /** {@return a copy of each message's group} */
    public int[] groups() {
        return groups.clone();
    }

    /** {@return a copy of each message's expected sequence} */
    public long[] expected() {
        return expected.clone();
    }

    /** {@return a copy of whether each message's topic is compacted} */
    public boolean[] compacted() {
        return compacted.clone();
    }

    /** Adds to the skipped messages all others of each group in which a condition fails. */
    <X extends Exception> void skipConflicts(
            List<NewMessage> messages,
            LogReader.State state,
            AppendPlan.Lookups<X> store,
            Map<Integer, Appender.Skipped> skipped)
            throws X {
        Map<String, Newest> before = new HashMap<>();
        long head = state.head();
        for (int start = 0, end = 0; start < groups.length; start = end) {
            Map<String, Newest> inGroup = new HashMap<>();
            long sequence = head;
            boolean holds = true;
            for (; end < groups.length && groups[end] == groups[start]; end++) {
                if (!holds || skipped.containsKey(end)) {
                    continue;
                }
                String topic = messages.get(end).topic();
                if (expected[end] != ANY) {
                    Newest newest = inGroup.getOrDefault(topic, before.get(topic));
                    if (newest == null) {
                        newest = stored(topic, compacted[end], state, store);
                        before.put(topic, newest);
                    }
                    holds = newest.sequence == expected[end] || (newest.tombstone && expected[end] == 0);
                }
                inGroup.put(
                        topic, new Newest(++sequence, messages.get(end).body().isTombstone()));
            }
            if (holds) {
                before.putAll(inGroup);
                head = sequence;
            } else {
                for (int i = start; i < end; i++) {
                    skipped.putIfAbsent(i, Appender.Dropped.TAKEN);
                }
            }
        }
    }

    private static <X extends Exception> Newest stored(
            String topic, boolean compacted, LogReader.State state, AppendPlan.Lookups<X> store) throws X {
        return store.newest(topic, compacted ? Long.MIN_VALUE : state.now())
                .filter(row -> row.expiresAt() > state.now())
                .map(row -> new Newest(row.sequence(), row.body().isTombstone()))
                .orElse(new Newest(0, false));
    }

    private record Newest(long sequence, boolean tombstone) {}
}
