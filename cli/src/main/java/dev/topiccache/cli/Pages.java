package dev.topiccache.cli;

import dev.topiccache.Admin;
import dev.topiccache.Page;
import dev.topiccache.TopicInfo;
import dev.topiccache.Topics;
import dev.topiccache.spi.TopicPrefixes;
import java.util.Collections;
import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Goes through the library's lists, a page at a time. */
final class Pages {
    private static final int SIZE = 500;

    private Pages() {}

    interface Source<T> {
        Page<T> read(int pageSize, @Nullable String pageToken);
    }

    static <T> Stream<T> of(Source<T> source) {
        return StreamSupport.stream(
                Spliterators.spliteratorUnknownSize(new Items<>(source), Spliterator.ORDERED), false);
    }

    /** Lists the selected topics that hold a message. */
    static Stream<TopicInfo> topics(Admin admin, Topics topics) {
        Topics patterns = topics.patterns().isEmpty() ? null : Topics.matching(topics.patterns());
        // A name comes first among the topics that start with it.
        Stream<TopicInfo> named = topics.names().stream()
                .filter(name -> patterns == null || !patterns.matches(name))
                .sorted(TopicPrefixes.ORDER)
                .flatMap(name -> admin.topics(name, 1, null).items().stream()
                        .filter(topic -> topic.name().equals(name)));
        Stream<TopicInfo> matched = TopicPrefixes.of(topics).stream()
                .flatMap(prefix -> Pages.<TopicInfo>of((size, token) -> admin.topics(prefix, size, token)))
                .filter(topic -> patterns != null && patterns.matches(topic.name()));
        return Stream.concat(named, matched);
    }

    private static final class Items<T> implements Iterator<T> {
        private final Source<T> source;
        private Iterator<T> items = Collections.emptyIterator();
        private @Nullable String token;
        private boolean lastPage;

        Items(Source<T> source) {
            this.source = source;
        }

        @Override
        public boolean hasNext() {
            while (!items.hasNext() && !lastPage) {
                Page<T> page = source.read(SIZE, token);
                items = page.iterator();
                token = page.nextToken().orElse(null);
                lastPage = token == null;
            }
            return items.hasNext();
        }

        @Override
        public T next() {
            if (!hasNext()) {
                throw new NoSuchElementException();
            }
            return items.next();
        }
    }
}
