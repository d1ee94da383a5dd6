package dev.topiccache.benchmarks.scenario;

import dev.topiccache.benchmarks.contender.Contenders;
import dev.topiccache.benchmarks.contender.Program;
import dev.topiccache.benchmarks.contender.Store;
import java.io.IOException;
import java.io.PrintWriter;
import java.util.List;

/**
 * What a run covers. Scenarios size their turns by the log, so that a smaller log makes everything shorter.
 *
 * @param peers false to measure TopicCache alone
 * @param messages the size of the standard log
 */
public record Plan(List<Store> stores, boolean peers, int messages, boolean quick, PrintWriter progress) {
    public static final int FULL_MESSAGES = 1_000_000;
    public static final int QUICK_MESSAGES = 100_000;

    /** A peer's name in the table, with its version if it takes part. */
    String title(Program peer) throws IOException {
        return peers ? peer.title() + " " + peer.versionNumber() : peer.title();
    }

    /** This plan without the stores that are not in a list. */
    public Plan within(List<Store> possible) {
        return new Plan(stores.stream().filter(possible::contains).toList(), peers, messages, quick, progress);
    }

    Rounds rounds() {
        return new Rounds(quick ? 3 : 5, Contenders::quiesce, progress);
    }

    /** For scenarios whose turns are long. */
    Rounds fewRounds() {
        return new Rounds(3, Contenders::quiesce, progress);
    }
}
