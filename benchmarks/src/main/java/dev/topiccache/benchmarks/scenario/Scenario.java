package dev.topiccache.benchmarks.scenario;

import dev.topiccache.benchmarks.contender.Contenders;
import dev.topiccache.benchmarks.contender.Program;
import dev.topiccache.benchmarks.contender.Store;
import dev.topiccache.benchmarks.report.Comparison;
import java.util.List;
import java.util.Locale;

/** The scenarios, in the order in which they are reported. */
public enum Scenario {
    PUBLISH,
    CROWD,
    LATENCY,
    REQUESTS,
    OUTBOX,
    REPLAY,
    RESUME,
    FANOUT,
    SCHEDULE,
    CONSUME,
    ORDERED,
    SCALE,
    ENCRYPTED;

    /** Those that only read come first, so that they find the shared logs at their standard size. */
    public static List<Scenario> inRunningOrder() {
        return List.of(
                REPLAY, RESUME, CONSUME, ORDERED, ENCRYPTED, PUBLISH, LATENCY, REQUESTS, OUTBOX, FANOUT, SCHEDULE,
                CROWD, SCALE);
    }

    public List<Store> stores() {
        return switch (this) {
            case PUBLISH, LATENCY, REPLAY -> List.of(Store.values());
            case SCHEDULE -> List.of(Store.POSTGRES);
            default -> List.of(Store.SQLITE, Store.POSTGRES);
        };
    }

    /** The servers that must be installed. PostgreSQL is not among them, as the test support brings one. */
    public List<Program> programs(Plan plan) {
        if (!plan.peers()) {
            return List.of();
        }
        return switch (this) {
            case PUBLISH -> plan.stores().contains(Store.SQLITE) ? List.of(Program.values()) : List.of(Program.NATS);
            case REPLAY, RESUME, FANOUT, CONSUME -> List.of(Program.NATS);
            case CROWD, LATENCY, REQUESTS, OUTBOX, SCHEDULE, ORDERED, SCALE, ENCRYPTED -> List.of();
        };
    }

    public List<Comparison> run(Plan whole, Contenders contenders) throws Exception {
        Plan plan = whole.within(stores());
        return switch (this) {
            case PUBLISH -> Publishing.run(plan, contenders);
            case LATENCY -> Latency.run(plan, contenders);
            case CROWD -> Crowd.run(plan, contenders);
            case REQUESTS -> Requests.run(plan, contenders);
            case OUTBOX -> OutboxDelay.run(plan, contenders);
            case REPLAY -> Reading.replay(plan, contenders);
            case RESUME -> Reading.resume(plan, contenders);
            case FANOUT -> Fanout.run(plan, contenders);
            case SCHEDULE -> Scheduling.run(plan, contenders);
            case CONSUME -> Consuming.run(plan, contenders);
            case ORDERED -> Ordering.run(plan, contenders);
            case SCALE -> Scale.run(plan, contenders);
            case ENCRYPTED -> Encryption.run(plan, contenders);
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
