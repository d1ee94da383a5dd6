package dev.topiccache.cli;

import dev.topiccache.Continuity;
import dev.topiccache.Gap;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Replay;
import dev.topiccache.Since;
import dev.topiccache.Subscriber;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Prints messages, and follows new ones. */
@Command(
        name = "read",
        description = "Print the messages of topics, and follow new ones.",
        footer = {
            "  topiccache read 'orders.*' --since 10m",
            "  topiccache read 'orders.>,audit' --since '2026-01-31 09:30Z' --json",
            "  topiccache read '>' --follow"
        })
final class ReadCommand extends StoreCommand {
    private static final int NEWEST = 20;
    private static final String[] COLUMNS = {"published", "id", "topic", "payload"};

    @Parameters(arity = "1..*", paramLabel = "TOPICS", description = TypedTopics.HELP)
    List<String> typed = new ArrayList<>();

    @Option(
            names = "--since",
            paramLabel = "WHEN",
            description =
                    "A duration, a time, a message id, a marker, all, or latest for each topic's newest. By default the newest 20, or with --follow only new ones.")
    @Nullable
    Since since;

    @Option(
            names = {"-f", "--follow"},
            description = "Go on with new messages until Ctrl-C, or until --limit.")
    boolean follow;

    @Mixin
    Limit limit = new Limit();

    @Mixin
    TypedTopics topics = new TypedTopics();

    @Override
    void run() throws IOException, InterruptedException {
        Topics selected = topics.read(typed);
        try (TopicCache cache = openToLook()) {
            if (follow) {
                follow(cache, selected);
            } else {
                replay(cache, selected);
            }
        }
    }

    private void replay(TopicCache cache, Topics selected) {
        Replay replay = cache.replay(selected, since != null ? since : Since.all());
        if (since == null) {
            replay.newest(limit.given().orElse(NEWEST), Long.MAX_VALUE);
        }
        output().list(
                        replay.stream().map(MessageFields::of),
                        limit,
                        "No message matches " + TypedTopics.text(selected) + ".",
                        COLUMNS);
        if (replay.truncated() && !output().json()) {
            terminal().note("There are older messages. For those, add --since");
        }
        if (since != null) {
            warnOf(replay.continuity());
        }
    }

    private void warnOf(Continuity continuity) {
        if (continuity != Continuity.COMPLETE) {
            terminal()
                    .note(
                            "warning: " + continuity
                                    + (continuity == Continuity.GAP
                                            ? ": some messages since then have expired or were removed"
                                            : ": the starting point is not known exactly, so messages may be missing or repeated"));
        }
    }

    private void follow(TopicCache cache, Topics selected) throws InterruptedException {
        Follower follower =
                new Follower(new Table(output(), COLUMNS), limit.given().orElse(Long.MAX_VALUE));
        try (Subscription subscription = cache.subscribe(selected, since != null ? since : Since.now(), follower)) {
            follower.ended.await();
        }
        if (follower.failure != null) {
            throw new TopicCacheException(String.valueOf(follower.failure.getMessage()), follower.failure);
        }
    }

    /** Prints what is stored in aligned blocks, and from then on each message as it comes. */
    private final class Follower implements Subscriber {
        final CountDownLatch ended = new CountDownLatch(1);
        volatile @Nullable Throwable failure;
        private final Table table;
        private final long most;
        private boolean live;

        Follower(Table table, long most) {
            this.table = table;
            this.most = most;
        }

        @Override
        public void onMessage(Message message) {
            if (ended.getCount() == 0) {
                return;
            }
            boolean wanted = table.add(MessageFields.of(message)) && table.rows() < most;
            if (((live || !wanted) && !table.flush()) || !wanted) {
                ended.countDown();
            }
        }

        @Override
        public void onCaughtUp(Marker marker) {
            live = true;
            if (!table.flush()) {
                ended.countDown();
            } else if (terminal().interactive() && ended.getCount() > 0) {
                terminal().note("Waiting for new messages. Ctrl-C ends it.");
            }
        }

        @Override
        public void onGap(Gap gap) {
            table.flush();
            warnOf(gap.continuity());
        }

        @Override
        public void onError(Throwable error) {
            failure = error;
        }

        @Override
        public void onClosed() {
            table.flush();
            ended.countDown();
        }
    }
}
