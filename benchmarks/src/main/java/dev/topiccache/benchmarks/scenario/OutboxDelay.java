package dev.topiccache.benchmarks.scenario;

import dev.topiccache.benchmarks.contender.CacheLog;
import dev.topiccache.benchmarks.contender.Contenders;
import dev.topiccache.benchmarks.contender.OutboxHost;
import dev.topiccache.benchmarks.contender.Store;
import dev.topiccache.benchmarks.report.Comparison;
import dev.topiccache.benchmarks.report.Spread;
import dev.topiccache.benchmarks.report.Target;
import dev.topiccache.benchmarks.report.Unit;
import dev.topiccache.benchmarks.scenario.Rounds.Turn;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.TimeUnit;

/** The delay from a host's commit to a subscriber, under a light load. */
final class OutboxDelay {
    private static final double LIMIT_MILLIS = 20;
    private static final int LONGEST_PAUSE_MILLIS = 100;

    private OutboxDelay() {}

    static List<Comparison> run(Plan plan, Contenders contenders) throws Exception {
        int orders = plan.quick() ? 15 : 100;
        Rounds rounds = plan.fewRounds();
        Sheet sheet = new Sheet();
        for (Store store : plan.stores()) {
            CacheLog log = contenders.ours(store);
            for (boolean secondNode : List.of(false, true)) {
                String measure = secondNode ? "second node" : "same node";
                List<Double> ours = rounds.enter(log.name() + " " + measure, orders, ordering(log, secondNode));
                sheet.add(store, measure, Unit.MILLISECONDS, ours)
                        .beside("the limit", Collections.nCopies(rounds.count(), LIMIT_MILLIS), Target.under(1));
            }
        }
        rounds.run();
        return sheet.rows();
    }

    /** The median delay. Pauses are random, so that commits do not fall into step with a node's polling. */
    private static Turn<Double> ordering(CacheLog log, boolean secondNode) {
        Random pauses = new Random(1);
        return count -> {
            double[] delays = new double[count];
            try (OutboxHost host = new OutboxHost(log, secondNode)) {
                for (int i = 0; i < count; i++) {
                    TimeUnit.MILLISECONDS.sleep(pauses.nextInt(LONGEST_PAUSE_MILLIS));
                    delays[i] = host.order();
                }
            }
            log.settle();
            return Spread.quantile(delays, 0.5);
        };
    }
}
