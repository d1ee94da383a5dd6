package dev.topiccache.benchmarks.scenario;

import dev.topiccache.benchmarks.contender.CacheLog;
import dev.topiccache.benchmarks.contender.Contenders;
import dev.topiccache.benchmarks.contender.Store;
import dev.topiccache.benchmarks.contender.Workload;
import dev.topiccache.benchmarks.report.Comparison;
import dev.topiccache.benchmarks.report.Target;
import dev.topiccache.benchmarks.report.Unit;
import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;

/** Publishing with a topic for each of many users, beside the standard topics in a log of the same size. */
final class Crowd {
    private static final int TOPICS = 200_000;

    private Crowd() {}

    static List<Comparison> run(Plan plan, Contenders contenders) throws Exception {
        int topics = Math.min(TOPICS, 2 * plan.messages());
        int size = Math.max(topics, plan.messages());
        List<Comparison> rows = new ArrayList<>();
        for (Store store : plan.stores()) {
            try (CacheLog many = contenders.newLog(store, new Workload(topics), size, UnaryOperator.identity());
                    CacheLog few = contenders.newLog(store, Workload.STANDARD, size, UnaryOperator.identity())) {
                Rounds rounds = plan.fewRounds();
                List<Double> ours = rounds.enter("many topics", size / 5, Turns.publishing(many));
                List<Double> theirs = rounds.enter("few topics", size / 5, Turns.publishing(few));
                rounds.run();
                rows.add(new Comparison(
                        store.title(), "", Unit.PER_SECOND, ours, "1,000 topics", theirs, Target.atLeast(0.8)));
            }
        }
        return rows;
    }
}
