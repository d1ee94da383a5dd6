package dev.topiccache.cli;

import dev.topiccache.Admin;
import dev.topiccache.DeadLetter;
import dev.topiccache.Stats;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Removes all that some topics hold, after showing what that is. */
abstract class RemoveCommand extends StoreCommand {
    private static final long PROGRESS_MILLIS = 500;

    @Parameters(arity = "1..*", paramLabel = "TOPICS", description = TypedTopics.HELP)
    List<String> typed = new ArrayList<>();

    @Mixin
    TypedTopics topics = new TypedTopics();

    @Mixin
    Consent consent = new Consent();

    abstract long remove(Admin admin, Topics selected);

    /** Names what goes besides the messages. */
    abstract List<String> furtherLoss();

    @Override
    final void run() throws IOException, InterruptedException {
        Topics selected = topics.read(typed);
        Holdings holdings;
        try (TopicCache cache = openToLook()) {
            holdings = Holdings.of(cache, selected);
            if (!consent.yes) {
                consent.require(terminal(), "Remove them?", loss(cache, selected, holdings));
            }
        }
        try (TopicCache cache = openToChange()) {
            long removed = removeWithProgress(cache.admin(), selected, holdings.messages());
            output().done(
                            "Removed " + Count.of(removed, "message") + " from the log.",
                            new Fields().with("removed", removed));
        }
    }

    private List<String> loss(TopicCache cache, Topics selected, Holdings holdings) {
        long letters = DeadLettersCommand.all(cache.consumers().deadLetters(), null, null)
                .filter(letter -> mayMatch(selected, letter))
                .count();
        long recurring = Pages.of(cache.schedules()::listRecurring)
                .filter(schedule -> selected.matches(schedule.topic()))
                .count();
        List<String> loss = new ArrayList<>(List.of(
                "From " + cache.admin().describe().place() + ", this would remove:",
                "  " + holdings + (holdings.messages() > 0 ? ": " + holdings.sample() : ""),
                "  " + Count.of(cache.schedules().list(selected, 1, null).total(), "scheduled message") + ", "
                        + Count.of(recurring, "recurring schedule") + " and " + Count.of(letters, "dead letter")));
        loss.addAll(furtherLoss());
        return loss;
    }

    /** A letter that cannot be read does not tell its topic. It is counted, so that no more goes than was shown. */
    private static boolean mayMatch(Topics selected, DeadLetter letter) {
        try {
            return selected.matches(letter.message().topic());
        } catch (TopicCacheException unreadable) {
            return true;
        }
    }

    /** The library does not say how far a removal is, so the bar follows the store's totals. */
    private long removeWithProgress(Admin admin, Topics selected, long expected) throws InterruptedException {
        long goneBefore = gone(admin);
        CompletableFuture<Long> removal = CompletableFuture.supplyAsync(() -> remove(admin, selected));
        try (ProgressBar bar = new ProgressBar(
                terminal().err(), terminal().interactive(), terminal().columns())) {
            for (boolean shown = false; ; shown = true) {
                try {
                    long removed = removal.get(PROGRESS_MILLIS, TimeUnit.MILLISECONDS);
                    if (shown) {
                        bar.show("removing", removed, removed);
                    }
                    return removed;
                } catch (TimeoutException e) {
                    bar.show("removing", Math.min(expected, gone(admin) - goneBefore), expected);
                } catch (ExecutionException e) {
                    throw e.getCause() instanceof RuntimeException failure ? failure : new IllegalStateException(e);
                }
            }
        }
    }

    private static long gone(Admin admin) {
        Stats stats = admin.stats();
        return stats.published() - stats.messages();
    }

    @Command(
            name = "purge",
            description = "Remove topics' messages, schedules and dead letters.",
            footer = "  topiccache purge 'load-test.>'")
    static final class Purge extends RemoveCommand {
        @Override
        long remove(Admin admin, Topics selected) {
            return admin.purge(selected);
        }

        @Override
        List<String> furtherLoss() {
            return List.of();
        }
    }

    @Command(
            name = "erase",
            description = "Purge topics, and remove their names and idempotency keys too.",
            footer = "  topiccache erase 'users.42.>' --yes")
    static final class Erase extends RemoveCommand {
        @Override
        long remove(Admin admin, Topics selected) {
            return admin.erase(selected);
        }

        @Override
        List<String> furtherLoss() {
            return List.of("  the topics' names and idempotency keys");
        }
    }
}
