package dev.topiccache.benchmarks.scenario;

import dev.topiccache.benchmarks.contender.CacheLog;
import dev.topiccache.benchmarks.contender.Contenders;
import dev.topiccache.benchmarks.contender.JetStreamLog;
import dev.topiccache.benchmarks.contender.Program;
import dev.topiccache.benchmarks.contender.Store;
import dev.topiccache.benchmarks.contender.Workload;
import dev.topiccache.benchmarks.report.Comparison;
import dev.topiccache.benchmarks.report.Target;
import dev.topiccache.benchmarks.report.Unit;
import dev.topiccache.benchmarks.scenario.Rounds.Turn;
import java.util.List;

/** Replaying a full log and resuming in it, each beside JetStream. */
final class Reading {
    private Reading() {}

    static List<Comparison> replay(Plan plan, Contenders contenders) throws Exception {
        int count = plan.messages();
        Rounds rounds = plan.rounds();
        Sheet sheet = new Sheet();
        List<Double> theirs =
                plan.peers() ? rounds.enter("JetStream", count, Turns.replaying(contenders.jetStream())) : List.of();
        for (Store store : plan.stores()) {
            List<Double> ours = rounds.enter(store.title(), count, Turns.replaying(contenders.ours(store)));
            Target target = Target.atLeast(store == Store.MYSQL ? 1 : 1.5);
            sheet.add(store, "", Unit.PER_SECOND, ours).beside(plan.title(Program.NATS), theirs, target);
        }
        rounds.run();
        return sheet.rows();
    }

    static List<Comparison> resume(Plan plan, Contenders contenders) throws Exception {
        int millis = 1000;
        Rounds rounds = plan.rounds();
        Sheet sheet = new Sheet();
        List<Double> byConsumer = List.of();
        List<Double> byGets = List.of();
        if (plan.peers()) {
            JetStreamLog peer = contenders.jetStream();
            byConsumer = rounds.enter("JetStream", millis, Turns.resuming(peer, Workload.STANDARD, peer::resuming));
            byGets =
                    rounds.enter("direct gets", millis, Turns.resuming(peer, Workload.STANDARD, peer::gettingDirectly));
        }
        for (Store store : plan.stores()) {
            CacheLog log = contenders.ours(store);
            Turn<Double> turn = Turns.resuming(log, Workload.STANDARD, log::resuming);
            Sheet.Figure ours = sheet.add(store, "", Unit.PER_SECOND, rounds.enter(log.name(), millis, turn));
            ours.beside(plan.title(Program.NATS), byConsumer, Target.atLeast(50));
            if (plan.peers()) {
                ours.beside(plan.title(Program.NATS) + ", direct gets", byGets, null);
            }
        }
        rounds.run();
        return sheet.rows();
    }
}
