package dev.topiccache.benchmarks.scenario;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.benchmarks.contender.Broker;
import dev.topiccache.benchmarks.contender.CacheLog;
import dev.topiccache.benchmarks.contender.CacheWorkers;
import dev.topiccache.benchmarks.contender.Contenders;
import dev.topiccache.benchmarks.contender.JetStreamLog;
import dev.topiccache.benchmarks.contender.Program;
import dev.topiccache.benchmarks.contender.Store;
import dev.topiccache.benchmarks.report.Comparison;
import dev.topiccache.benchmarks.report.Target;
import dev.topiccache.benchmarks.report.Unit;
import dev.topiccache.benchmarks.scenario.Rounds.Turn;
import java.util.ArrayList;
import java.util.List;

/** A durable consumer beside JetStream's: with one worker, with four on two nodes, and with a managed handler. */
final class Consuming {
    private static final int WARM_UP_TURNS = 5;

    private Consuming() {}

    static List<Comparison> run(Plan plan, Contenders contenders) throws Exception {
        int count = plan.messages() / 10;
        String jetStream = plan.title(Program.NATS);
        String singleAcks = jetStream + ", single acks";
        Rounds rounds = plan.rounds();
        Sheet sheet = new Sheet();
        List<Double> byFetch = List.of();
        List<Double> singly = List.of();
        List<Double> shared = List.of();
        if (plan.peers()) {
            JetStreamLog peer = contenders.jetStream();
            byFetch = rounds.enter("JetStream", count, warm(peer, count, peer::consume));
            singly = rounds.enter("single acks", count, warm(peer, count, peer::consumeSingly));
            shared = rounds.enter("JetStream workers", count, warm(peer, count, peer::share));
        }
        ConsumerOptions options = ConsumerOptions.defaults();
        List<CacheWorkers> opened = new ArrayList<>();
        try {
            for (Store store : plan.stores()) {
                CacheLog log = contenders.ours(store);
                CacheWorkers workers = new CacheWorkers(log);
                opened.add(workers);
                List<Double> alone = rounds.enter(log.name(), count, warm(log, count, log::consume));
                List<Double> four = rounds.enter(
                        log.name() + " workers",
                        count,
                        warm(log, count, n -> workers.fetch(Broker.WORKERS, options, n)));
                List<Double> managed =
                        rounds.enter(log.name() + " handle", count, warm(log, count, n -> workers.handle(options, n)));
                Sheet.Figure one = sheet.add(store, "", Unit.PER_SECOND, alone);
                one.beside(jetStream, byFetch, Target.atLeast(0.7));
                if (plan.peers()) {
                    one.beside(singleAcks, singly, null);
                }
                sheet.add(store, "four workers", Unit.PER_SECOND, four).beside(singleAcks, shared, Target.atLeast(0.7));
                sheet.add(store, "handle", Unit.PER_SECOND, managed).beside(singleAcks, singly, Target.atLeast(0.7));
            }
            rounds.run();
        } finally {
            opened.forEach(CacheWorkers::close);
        }
        return sheet.rows();
    }

    /** Messages per second, given a turn that returns its seconds. */
    static Turn<Double> warm(Broker log, int warmUp, Turn<Double> timed) throws Exception {
        // A turn has few fetches, so the usual warm-up leaves their code uncompiled.
        for (int i = 0; i < WARM_UP_TURNS; i++) {
            timed.take(warmUp);
        }
        return count -> {
            double seconds = timed.take(count);
            log.settle();
            return count / seconds;
        };
    }
}
