package dev.topiccache.benchmarks.scenario;

import dev.topiccache.benchmarks.contender.CacheLog;
import dev.topiccache.benchmarks.contender.Contenders;
import dev.topiccache.benchmarks.contender.DbScheduler;
import dev.topiccache.benchmarks.contender.Store;
import dev.topiccache.benchmarks.report.Comparison;
import dev.topiccache.benchmarks.report.Target;
import dev.topiccache.benchmarks.report.Unit;
import dev.topiccache.benchmarks.scenario.Rounds.Turn;
import java.util.List;

/** Many scheduled messages that are all due at once, on PostgreSQL. */
final class Scheduling {
    private Scheduling() {}

    static List<Comparison> run(Plan plan, Contenders contenders) throws Exception {
        int due = plan.messages() / 10;
        CacheLog log = contenders.ours(Store.POSTGRES);
        try (DbScheduler peer = plan.peers() ? contenders.newDbScheduler() : null) {
            Rounds rounds = plan.fewRounds();
            List<Double> dispatched = rounds.enter("dispatcher", due, firing(log, log::dispatch));
            List<Double> plain = rounds.enter("no dispatcher", due, firing(log, log::fire));
            List<Double> theirs =
                    peer == null ? List.of() : rounds.enter("db-scheduler", due, count -> count / peer.fire(count));
            rounds.run();
            Sheet sheet = new Sheet();
            // db-scheduler runs a task for each row, so the target is for the path on which we do so too.
            sheet.add(Store.POSTGRES, "dispatcher", Unit.PER_SECOND, dispatched)
                    .beside(DbScheduler.title(), theirs, Target.atLeast(5));
            sheet.add(Store.POSTGRES, "no dispatcher", Unit.PER_SECOND, plain)
                    .beside(DbScheduler.title(), theirs, null);
            return sheet.rows();
        }
    }

    private static Turn<Double> firing(CacheLog log, Turn<Double> timed) {
        return count -> {
            double seconds = timed.take(count);
            log.settle();
            return count / seconds;
        };
    }
}
