package dev.topiccache.benchmarks.scenario;

import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** Gives each contender a short turn to warm up, then one turn in each round. Who goes first changes every round. */
final class Rounds {
    private static final int WARM_UP_DIVISOR = 5;

    /** Does an amount of work, and returns what it measured. */
    @FunctionalInterface
    interface Turn<T> {
        T take(int amount) throws Exception;
    }

    private record Entry<T>(String name, int amount, Turn<T> turn, List<T> figures) {
        String take() throws Exception {
            T figure = turn.take(amount);
            figures.add(figure);
            if (figure instanceof Double value) {
                return name + " " + (value < 100 ? String.format(Locale.ROOT, "%.3f", value) : Math.round(value));
            }
            return name + " " + figure;
        }
    }

    private final int rounds;
    private final Runnable beforeTurn;
    private final PrintWriter progress;
    private final List<Entry<?>> entries = new ArrayList<>();

    Rounds(int rounds, Runnable beforeTurn, PrintWriter progress) {
        this.rounds = rounds;
        this.beforeTurn = beforeTurn;
        this.progress = progress;
    }

    /** Enters a contender, and returns the list that {@link #run} fills with a figure for each round. */
    <T> List<T> enter(String name, int amount, Turn<T> turn) {
        Entry<T> entry = new Entry<>(name, amount, turn, new ArrayList<>());
        entries.add(entry);
        return Collections.unmodifiableList(entry.figures());
    }

    int count() {
        return rounds;
    }

    void run() throws Exception {
        for (Entry<?> entry : entries) {
            entry.turn().take(Math.max(1, entry.amount() / WARM_UP_DIVISOR));
        }
        for (int round = 1; round <= rounds; round++) {
            List<String> figures = new ArrayList<>();
            for (Entry<?> entry : entries) {
                beforeTurn.run();
                figures.add(entry.take());
            }
            progress.println("  round " + round + " of " + rounds + ": " + String.join(", ", figures));
            Collections.rotate(entries, -1);
        }
    }
}
