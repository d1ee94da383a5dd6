package dev.topiccache.sql.internal.log;

import dev.topiccache.spi.TopicPrefixes;
import dev.topiccache.sql.internal.jdbc.Call;
import java.util.List;

/** The topic names from {@code from} up to, but not including, {@code to}. */
record NameRange(String from, String to) {
    private static final int MAX_RANGES = 8;

    /** Returns a range for each prefix, or one over all of them if that saves many statements. */
    static List<NameRange> covering(List<String> prefixes) {
        List<NameRange> ranges = prefixes.stream()
                .sorted(TopicPrefixes.ORDER)
                .map(prefix -> new NameRange(prefix, TopicPrefixes.upperBound(prefix)))
                .toList();
        return ranges.size() <= MAX_RANGES
                ? ranges
                : List.of(new NameRange(ranges.get(0).from, ranges.get(ranges.size() - 1).to));
    }

    boolean contains(String name) {
        return TopicPrefixes.ORDER.compare(name, from) >= 0 && TopicPrefixes.ORDER.compare(name, to) < 0;
    }

    /** Sets {@code @from} and {@code @to}. */
    Call bind(Call call) {
        return call.with("from", from).with("to", to);
    }
}
