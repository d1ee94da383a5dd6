package dev.topiccache.benchmarks.scenario;

import dev.topiccache.benchmarks.contender.Audience;
import dev.topiccache.benchmarks.contender.BareCommit;
import dev.topiccache.benchmarks.contender.Broadcast;
import dev.topiccache.benchmarks.contender.CacheLog;
import dev.topiccache.benchmarks.contender.Contenders;
import dev.topiccache.benchmarks.contender.JetStreamLog;
import dev.topiccache.benchmarks.contender.Program;
import dev.topiccache.benchmarks.contender.Store;
import dev.topiccache.benchmarks.report.Comparison;
import dev.topiccache.benchmarks.report.Spread;
import dev.topiccache.benchmarks.report.Target;
import dev.topiccache.benchmarks.report.Unit;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;

/** Live delivery to many subscribers on a second node: first of a burst, then of a trickle whose delay is timed. */
final class Fanout {
    private static final int SUBSCRIBERS = 10_000;
    private static final int BURST_PER_TIMED_MESSAGE = 125;
    private static final long TRICKLE_NANOS = TimeUnit.MILLISECONDS.toNanos(5);

    private record Figures(double perSecond, double p50, double p99) {
        @Override
        public String toString() {
            return String.format(Locale.ROOT, "%.0f (p50 %.2f, p99 %.2f)", perSecond, p50, p99);
        }
    }

    private Fanout() {}

    static List<Comparison> run(Plan plan, Contenders contenders) throws Exception {
        int timed = Math.max(100, plan.messages() / 2500);
        Rounds rounds = plan.fewRounds();
        try (JetStreamLog peer = plan.peers() ? contenders.newRepublishingStream() : null) {
            List<Figures> theirs =
                    peer == null ? List.of() : rounds.enter(peer.name(), timed, count -> measure(peer, count));
            Map<Store, List<Figures>> ours = new EnumMap<>(Store.class);
            Map<Store, List<Double>> commits = new EnumMap<>(Store.class);
            for (Store store : plan.stores()) {
                CacheLog log = contenders.ours(store);
                ours.put(store, rounds.enter(log.name(), timed, count -> measure(log, count)));
                if (plan.peers()) {
                    commits.put(store, rounds.enter("bare commit on " + log.name(), timed, count -> {
                        try (BareCommit bare = new BareCommit(log)) {
                            return Turns.medianMillis(count, bare::commit);
                        }
                    }));
                }
            }
            rounds.run();
            String jetStream = plan.title(Program.NATS);
            Sheet sheet = new Sheet();
            ours.forEach((store, figures) -> {
                sheet.add(store, "deliveries", Unit.PER_SECOND, each(figures, Figures::perSecond))
                        .beside(jetStream, each(theirs, Figures::perSecond), null);
                sheet.add(store, "p50 delay", Unit.MILLISECONDS, each(figures, Figures::p50))
                        .beside(jetStream, each(theirs, Figures::p50), null);
                Sheet.Figure p99 = sheet.add(store, "p99 delay", Unit.MILLISECONDS, each(figures, Figures::p99));
                p99.beside(jetStream, each(theirs, Figures::p99), null);
                p99.beside("a bare commit", commits.getOrDefault(store, List.of()), Target.under(10));
            });
            return sheet.rows();
        }
    }

    private static List<Double> each(List<Figures> rounds, Function<Figures, Double> figure) {
        return rounds.stream().map(figure).toList();
    }

    private static Figures measure(Broadcast broadcast, int timed) throws Exception {
        int burst = timed * BURST_PER_TIMED_MESSAGE;
        Audience audience = new Audience(SUBSCRIBERS, broadcast.size(), burst, timed);
        try (AutoCloseable subscribers = broadcast.subscribe(audience)) {
            long start = System.nanoTime();
            broadcast.burst(burst);
            double perSecond = audience.await(burst) / ((System.nanoTime() - start) / 1e9);

            broadcast.settle();
            Contenders.quiesce();
            long[] sentAt = new long[timed];
            start = System.nanoTime();
            for (int i = 0; i < timed; i++) {
                LockSupport.parkNanos(start + i * TRICKLE_NANOS - System.nanoTime());
                sentAt[i] = System.nanoTime();
                broadcast.publishOne();
            }
            audience.await(burst + timed);
            broadcast.settle();
            double[] delays = audience.delays(sentAt);
            return new Figures(perSecond, Spread.quantile(delays, 0.5), Spread.quantile(delays, 0.99));
        }
    }
}
