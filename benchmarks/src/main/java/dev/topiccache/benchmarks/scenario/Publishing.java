package dev.topiccache.benchmarks.scenario;

import dev.topiccache.benchmarks.contender.Contenders;
import dev.topiccache.benchmarks.contender.JetStreamLog;
import dev.topiccache.benchmarks.contender.Log;
import dev.topiccache.benchmarks.contender.MessageTable;
import dev.topiccache.benchmarks.contender.MultiRowInserts;
import dev.topiccache.benchmarks.contender.Program;
import dev.topiccache.benchmarks.contender.RedisLog;
import dev.topiccache.benchmarks.contender.Store;
import dev.topiccache.benchmarks.contender.Work;
import dev.topiccache.benchmarks.report.Comparison;
import dev.topiccache.benchmarks.report.Target;
import dev.topiccache.benchmarks.report.Unit;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Pipelined publishing into a full log. */
final class Publishing {
    private Publishing() {}

    static List<Comparison> run(Plan plan, Contenders contenders) throws Exception {
        int count = plan.messages() / 5;
        boolean redisRuns = plan.peers() && plan.stores().contains(Store.SQLITE);
        boolean tableRuns = plan.peers() && plan.stores().contains(Store.POSTGRES);
        boolean insertsRun = plan.peers() && plan.stores().contains(Store.MYSQL);
        try (RedisLog redis = redisRuns ? contenders.newRedis() : null;
                JetStreamLog flushing = plan.peers() ? contenders.newFlushingStream() : null;
                MessageTable table = tableRuns ? contenders.newMessageTable() : null;
                MultiRowInserts inserts = insertsRun ? contenders.newMultiRowInserts() : null) {
            Rounds rounds = plan.rounds();
            Sheet sheet = new Sheet();
            List<Double> jetStream = enter(rounds, plan.peers() ? contenders.jetStream() : null, count);
            // It flushes once for each message, so a turn of the usual size would take minutes.
            List<Double> flushed = enter(rounds, flushing, count / 10);
            for (Store store : plan.stores()) {
                Sheet.Figure ours = sheet.add(store, "", Unit.PER_SECOND, enter(rounds, contenders.ours(store), count));
                if (store == Store.SQLITE) {
                    ours.beside(plan.title(Program.NATS), jetStream, Target.atLeast(1.5));
                    ours.beside(plan.title(Program.REDIS), enter(rounds, redis, count), Target.atLeast(1.2));
                } else if (store == Store.MYSQL) {
                    ours.beside("multi-row inserts", enter(rounds, inserts, count), Target.atLeast(0.7));
                } else {
                    ours.beside(plan.title(Program.NATS), jetStream, Target.atLeast(1));
                    ours.beside("binary COPY", enter(rounds, table, count), Target.atLeast(0.85));
                    ours.beside("row-by-row inserts", rowByRow(rounds, table, count / 10), Target.atLeast(6));
                }
                if (plan.peers()) {
                    ours.beside(plan.title(Program.NATS) + ", sync always", flushed, null);
                }
            }
            rounds.run();
            return sheet.rows();
        }
    }

    private static List<Double> enter(Rounds rounds, @Nullable Log log, int count) {
        return log == null ? List.of() : rounds.enter(log.name(), count, Turns.publishing(log));
    }

    private static List<Double> rowByRow(Rounds rounds, @Nullable MessageTable table, int rows) {
        if (table == null) {
            return List.of();
        }
        return rounds.enter("row by row", rows, count -> {
            double seconds = Work.seconds(() -> table.insertRowByRow(count));
            table.settle();
            return count / seconds;
        });
    }
}
