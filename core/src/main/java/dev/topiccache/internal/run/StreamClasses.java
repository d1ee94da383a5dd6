package dev.topiccache.internal.run;

import java.util.Comparator;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * Initializes the JDK's classes behind the stream operations that background jobs use. One that a job first met on a full
 * heap would be lost for good, to the host too.
 */
final class StreamClasses {
    private StreamClasses() {}

    static void initialize() {
        List<Object> unused = List.of(
                Stream.of(1).findFirst(),
                Stream.of(1).anyMatch(number -> number > 0),
                Stream.of(1).flatMap(Stream::of).distinct().sorted().limit(1).toList(),
                Stream.of(1).min(Comparator.naturalOrder()),
                Stream.of(1).collect(Collectors.groupingBy(number -> number, Collectors.toSet())),
                LongStream.of(1).findFirst(),
                LongStream.of(1).sorted().toArray(),
                LongStream.of(1).max());
    }
}
