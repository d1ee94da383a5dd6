package dev.topiccache.internal.retention;

import dev.topiccache.RetentionRule;
import dev.topiccache.Topics;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.internal.text.TopicPatterns;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.LogReader;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** The consumers of the topics that keep messages until they are acknowledged, as of one reading. Immutable. */
final class QueueConsumers {
    static final QueueConsumers NONE = new QueueConsumers(0, Map.of());

    private static final int PAGE = 1000;
    private static final int MAX_PATTERNS = 10_000;

    /**
     * A consumer.
     *
     * @param queues those of its topics that follow such a rule, and perhaps some more
     */
    record Member(ConsumerTable.Status status, Unsettled unsettled, Topics queues) {}

    /** A fingerprint of the rules that they were chosen by. */
    final long rules;

    final Map<String, Member> byName;
    private final TopicPatterns<Unsettled> byTopic = new TopicPatterns<>();
    private final long[] items;

    private QueueConsumers(long rules, Map<String, Member> byName) {
        this.rules = rules;
        this.byName = byName;
        for (Member member : byName.values()) {
            Unsettled unsettled = member.unsettled;
            Topics topics = unsettled.scope.topics();
            Stream.of(topics.names(), topics.patterns(), unsettled.heldBack.keySet())
                    .flatMap(Set::stream)
                    .distinct()
                    .forEach(pattern -> byTopic.add(pattern, unsettled));
        }
        items = byName.values().stream()
                .flatMapToLong(member -> member.unsettled.items())
                .sorted()
                .toArray();
    }

    /** Reads them anew. The items of a consumer that has not changed since this reading are not read again. */
    QueueConsumers reread(Policy policy, ConsumerTable table, Unsettled.Reader reader) {
        long newRules = RulePatterns.fingerprint(policy.retention().rules(), RetentionRule::isUntilAcknowledged);
        Map<String, Member> members = new HashMap<>();
        for (String after = policy.awaitsAcknowledgements() ? "" : null; after != null; ) {
            List<ConsumerTable.Status> page = table.list(after, PAGE);
            for (ConsumerTable.Status status : page) {
                Member known = byName.get(status.row().name());
                if (known != null && newRules == rules && known.status.equals(status)) {
                    members.put(status.row().name(), known);
                    continue;
                }
                Topics topics = reader.topics(status);
                List<String> queues = policy.under(RetentionRule::isUntilAcknowledged, topics);
                if (!queues.isEmpty() || reader.mayHoldOtherTopics(status)) {
                    Topics narrowed =
                            queues.isEmpty() || queues.size() > MAX_PATTERNS ? topics : Topics.matching(queues);
                    members.put(status.row().name(), new Member(status, reader.read(status), narrowed));
                }
            }
            after = page.size() < PAGE ? null : page.get(PAGE - 1).row().name();
        }
        return new QueueConsumers(newRules, members);
    }

    /** Tells whether any of them has not settled a message. */
    boolean hold(LogReader.Key message) {
        return Arrays.binarySearch(items, message.sequence()) >= 0
                || byTopic.anyMatch(message.topic(), one -> one.awaits(message.topic(), message.sequence()));
    }

    /** Tells whether any of them was meant to get a message. */
    boolean include(LogReader.Key message) {
        return byTopic.anyMatch(message.topic(), one -> one.scope.includes(message.topic(), message.sequence()));
    }

    /** Returns values for the rules and for each consumer. While all of them last, no message is let go unsettled. */
    Set<Object> terms() {
        Set<Object> terms = new HashSet<>(Set.of(rules));
        byName.forEach((name, member) -> terms.add(Map.entry(name, member.unsettled.scope)));
        return terms;
    }
}
