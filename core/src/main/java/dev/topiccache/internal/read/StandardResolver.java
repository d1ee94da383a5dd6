package dev.topiccache.internal.read;

import dev.topiccache.Marker;
import dev.topiccache.Since;
import dev.topiccache.internal.text.MessageIds;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.SinceResolver;
import dev.topiccache.spi.SinceResolver.Promise;
import dev.topiccache.spi.SinceResolver.Start;
import java.time.Duration;
import java.time.Instant;

/** Where each form of {@link Since} starts. */
public final class StandardResolver implements SinceResolver {
    /** How far a node's clock, or a commit, may be behind the time in an id or a marker. */
    public static final Duration SLACK = Duration.ofSeconds(60);

    @Override
    public Start resolve(Since since, Log log) {
        return since.accept(new Cases(log));
    }

    private record Cases(Log log) implements Since.Visitor<Start> {
        @Override
        public Start all() {
            return Start.after(log.before(Instant.EPOCH), Promise.RETAINED);
        }

        @Override
        public Start now() {
            return Start.after(log.head(), Promise.EVERYTHING);
        }

        @Override
        public Start lastPerTopic() {
            return Start.after(log.before(Instant.EPOCH), Promise.LAST_PER_TOPIC);
        }

        @Override
        public Start time(Instant time) {
            return new Start(log.before(time), Promise.EVERYTHING, 0, Micros.of(time), null);
        }

        @Override
        public Start ago(Duration duration) {
            return time(log.now().minus(duration));
        }

        @Override
        public Start marker(Marker marker) {
            return log.contains(marker)
                    ? Start.after(marker, Promise.EVERYTHING)
                    : Start.after(slackBefore(marker.time()), Promise.UNCERTAIN);
        }

        @Override
        public Start id(String id) {
            return log.find(id)
                    .map(stored -> Start.after(stored, Promise.EVERYTHING))
                    .orElseGet(() -> Start.after(slackBefore(MessageIds.time(id)), Promise.UNCERTAIN));
        }

        @Override
        public Start overlapping(String id) {
            Start exact = id(id);
            Marker wide = exact.promise() == Promise.UNCERTAIN
                    ? exact.after()
                    : log.before(MessageIds.time(id).minus(SLACK));
            Marker after = wide.isAfter(exact.after()) ? exact.after() : wide;
            return new Start(after, exact.promise(), exact.after().sequence(), Long.MIN_VALUE, id);
        }

        /**
         * Returns the position a little before a time. A time in the future cannot be of this log, so then all is read.
         */
        private Marker slackBefore(Instant time) {
            Instant start = time.minus(SLACK);
            return log.before(start.isAfter(log.now()) || start.isBefore(Instant.EPOCH) ? Instant.EPOCH : start);
        }
    }
}
