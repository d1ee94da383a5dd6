package dev.topiccache.testkit;

import dev.topiccache.Draft;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.Topics;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.lifecycle.AddLifecycleHook;
import net.jqwik.api.lifecycle.AfterTry;
import net.jqwik.api.state.Action;
import net.jqwik.api.state.ActionChain;
import net.jqwik.api.state.ActionChainArbitrary;
import net.jqwik.api.state.Transformer;

/**
 * Compares a store with a plain model, over seeded random runs on two nodes: publishing, retrying, expiring, deleting,
 * scheduling, retention, reopening, steps of the clock, replays in one go and in pieces, subscriptions, consumers and
 * mirrors. Messages, continuity and counts must match. A store's test extends this class, as it does
 * {@link StoreContract}.
 *
 * <p>It runs on a fixed seed and on a fresh one. A failure names its seed and its steps. The system property
 * {@code topiccache.modelSeed} takes the fresh seed's place, and {@code topiccache.modelRuns} sets the number of runs.
 */
public abstract class StoreModel {
    private static final List<Topics> SELECTIONS = List.of(
            Topics.all(), Topics.of("a.x"), Topics.of("a.y", "b"), Topics.matching("a.*"), Topics.matching("*.x", "b"));
    private static final Arbitrary<Integer> NODE = Arbitraries.of(0, 1);
    private static final Arbitrary<Integer> PICK = Arbitraries.integers().between(0, 60);
    private static final Arbitrary<Topics> TOPICS = Arbitraries.of(SELECTIONS);
    private static final Arbitrary<String> TOPIC = Arbitraries.of("a.x", "a.y", "b", "b.x");
    private static final Arbitrary<Duration> SPAN =
            Arbitraries.of(0, 1, 1, 2, 5).map(Duration::ofMinutes);
    private static final Arbitrary<Duration> STEP_BACK =
            Arbitraries.of(1, 5, 60, 200, 3600, 3601, 2 * 24 * 3600).map(Duration::ofSeconds);
    private static final Arbitrary<ExpectedStart.Kind> START = Arbitraries.of(ExpectedStart.Kind.class);
    private static final Arbitrary<Retention> RETENTION = Arbitraries.of(
            Retention.defaults().withIdempotencyWindow(Duration.ofMinutes(2)),
            Retention.defaults().withDefaultAge(Duration.ofMinutes(4)),
            Retention.defaults()
                    .withRule(RetentionRule.matching("a.x").withMaxMessages(1))
                    .withRule(RetentionRule.matching("a.*").withMaxMessages(3)),
            Retention.defaults()
                    .withRule(RetentionRule.matching("*.x").withMaxBytes(8).withMaxAge(Duration.ofMinutes(3))));

    private final List<ModelRun> open = new ArrayList<>();
    private final List<ModelRules> openRules = new ArrayList<>();

    /** Whether this property was left out for lack of a role, which {@link ModelSeed} reports. */
    boolean skipped;

    /** For a store's test. */
    protected StoreModel() {}

    /** {@return storage that holds nothing yet} Each run asks for its own, and for another to mirror. */
    protected abstract Storage newStorage();

    /**
     * {@return whether the store must offer every optional role} If not, the steps that need those roles, or a store's own
     * versions of the default methods, run only if it does offer them all.
     */
    protected boolean requiresEveryRole() {
        return false;
    }

    /** {@return how many runs to make on each of the two seeds} A run has 90 steps. */
    protected int runsPerSeed() {
        return 6;
    }

    @Property(seed = "20261225")
    @AddLifecycleHook(ModelSeed.class)
    final void behavesAsTheModelDoes(@ForAll("runs") ActionChain<ModelRun> run) {
        check(run);
    }

    @Property
    @AddLifecycleHook(ModelSeed.class)
    final void behavesAsTheModelDoesOnAFreshSeed(@ForAll("runs") ActionChain<ModelRun> run) {
        check(run);
    }

    private static void check(ActionChain<ModelRun> run) {
        run.withInvariant("subscriptions", ModelRun::settleSubscriptions).run().checkEverything(SELECTIONS);
    }

    @AfterTry
    final void closeRuns() {
        open.forEach(ModelRun::close);
        open.clear();
    }

    @Property(seed = "20270101")
    @AddLifecycleHook(ModelSeed.class)
    final void compactsAndKeepsJobsAsTheModelDoes(@ForAll("runsOfRules") ActionChain<ModelRules> run) {
        skipped = !hasEveryRole();
        if (!skipped) {
            run.run().checkEverything();
        }
    }

    @Provide
    final Arbitrary<ActionChain<ModelRules>> runsOfRules() {
        return ModelRules.runs(() -> {
            ModelRules run = new ModelRules(newStorage());
            openRules.add(run);
            return run;
        });
    }

    @AfterTry
    final void closeRunsOfRules() {
        openRules.forEach(ModelRules::close);
        openRules.clear();
    }

    /** A fault needs several steps of one kind to meet, so each run favours one theme over the others. */
    private enum Theme {
        READERS,
        CLOCK,
        CONSUMERS,
        MIRRORS,
        VALUES
    }

    /** A step with its share of a run. It is several times as likely in a run of one of its themes. */
    private record Choice(int weight, Action.Independent<ModelRun> step, List<Theme> themes) {}

    @Provide
    final Arbitrary<ActionChain<ModelRun>> runs() {
        return Arbitraries.of(Theme.class).flatMap(theme -> {
            ActionChainArbitrary<ModelRun> chains = ActionChain.startWith(this::start);
            for (Choice choice : choices()) {
                chains = chains.withAction(choice.weight * (choice.themes.contains(theme) ? 4 : 1), choice.step);
            }
            return chains.withMaxTransformations(90);
        });
    }

    private static List<Choice> choices() {
        Arbitrary<Sketch> plain = sketches(false);
        return List.of(
                // Writing and removing
                choice(
                        20,
                        step(
                                "publish",
                                sketches(true).list().ofMinSize(1).ofMaxSize(4),
                                (run, node, sketches) -> run.publish(
                                        node,
                                        sketches.stream().map(Sketch::draft).toList()))),
                choice(3, step("retry", PICK, ModelRun::retry)),
                choice(4, step("delete", PICK, ModelRun::delete)),
                choice(3, step("deleteThrough", TOPICS, PICK, ModelRun::deleteThrough)),
                choice(2, step("purge", TOPICS, ModelRun::purge)),
                choiceWithEveryRole(2, step("erase", TOPICS, ModelRun::erase)),
                choice(
                        5,
                        step(
                                "schedule",
                                plain,
                                SPAN,
                                (run, node, sketch, delay) -> run.schedule(node, sketch.draft(), delay))),
                choiceWithEveryRole(
                        2,
                        step(
                                "repeat",
                                TOPIC,
                                SPAN,
                                (run, node, topic, span) ->
                                        run.repeat(node, Draft.of(topic, "r"), span.plusSeconds(30)))),
                choiceWithEveryRole(1, step("stopRepeating", ModelRun::stopRepeating)),
                choice(1, step("cancel", TOPIC, (run, node, topic) -> run.cancel(node, topic, Sketch.KEY))),
                choice(3, step("setRetention", RETENTION, ModelRun::setRetention)),
                choice(6, step("runDueWork", ModelRun::runDueWork)),
                choice(1, step("squeeze", Arbitraries.of(10L, 30L), ModelRun::squeeze)),
                choice(1, step("reopen", ModelRun::reopen)),
                choice(3, step("checkCounts", ModelRun::checkCounts)),
                // Topics as state
                choiceWithEveryRole(
                        3,
                        step(
                                "compareAndSet",
                                plain,
                                PICK,
                                (run, node, sketch, pick) -> run.compareAndSet(node, sketch.draft(), pick)),
                        Theme.VALUES),
                choiceWithEveryRole(
                        6,
                        step(
                                "change values",
                                ModelValues.changes(),
                                (run, node, changes) -> run.values().publish(node, changes)),
                        Theme.VALUES),
                choiceWithEveryRole(
                        4,
                        step(
                                "disturb values",
                                PICK,
                                (run, node, pick) -> run.values().disturb(node, pick)),
                        Theme.VALUES),
                // The clock
                choice(7, step("advance", SPAN, (run, node, span) -> run.advance(span))),
                choiceWithEveryRole(
                        2, step("stepBack", STEP_BACK, (run, node, span) -> run.stepBack(span)), Theme.CLOCK),
                choiceWithEveryRole(1, step("leap", (run, node) -> run.leap()), Theme.CLOCK),
                choiceWithEveryRole(
                        1,
                        step(
                                "publishAfterLeap",
                                plain,
                                (run, node, sketch) -> run.publishAfterLeap(node, sketch.draft())),
                        Theme.CLOCK),
                // Readers
                choice(2, step("subscribe", TOPICS, START, PICK, ModelRun::subscribe), Theme.READERS),
                choice(
                        2,
                        step(
                                "updateSubscription",
                                TOPICS,
                                PICK,
                                (run, node, topics, pick) -> run.updateSubscription(topics, pick)),
                        Theme.READERS),
                choice(1, step("releaseSubscriptions", (run, node) -> run.releaseSubscriptions()), Theme.READERS),
                choice(2, step("beginReplay", TOPICS, START, PICK, ModelRun::beginReplay), Theme.READERS, Theme.CLOCK),
                choice(
                        2,
                        step("readOn", Arbitraries.of(1, 2, 3), (run, node, count) -> run.readOn(count)),
                        Theme.READERS,
                        Theme.CLOCK),
                choice(
                        1,
                        step(
                                "raceForLatest",
                                TOPICS,
                                plain,
                                Arbitraries.integers().between(1, 6),
                                (run, node, topics, sketch, read) ->
                                        run.raceForLatest(node, topics, sketch.draft(), read)),
                        Theme.READERS),
                choice(
                        4,
                        step(
                                "resume",
                                TOPICS,
                                PICK,
                                (run, node, topics, pick) -> run.resume(node, topics, pick, Integer.MAX_VALUE))),
                choice(
                        2,
                        step(
                                "resume three",
                                TOPICS,
                                PICK,
                                (run, node, topics, pick) -> run.resume(node, topics, pick, 3))),
                choice(1, step("resumeById", TOPICS, PICK, ModelRun::resumeById)),
                choice(2, step("replayAgo", TOPICS, SPAN, ModelRun::replayAgo), Theme.CLOCK),
                choice(3, step("readRetained", TOPICS, ModelRun::readRetained)),
                // Consumers
                choice(2, step("openConsumer", TOPICS, START, PICK, ModelRun::openConsumer), Theme.CONSUMERS),
                choice(7, step("fetch", PICK, ModelRun::fetch), Theme.CONSUMERS),
                choice(
                        7,
                        step("settle", Arbitraries.of(ModelConsumer.Verdict.class), PICK, ModelRun::settle),
                        Theme.CONSUMERS),
                choice(1, step("update", TOPICS, PICK, ModelRun::update), Theme.CONSUMERS),
                choice(2, step("redrive", ModelRun::redrive), Theme.CONSUMERS),
                // Mirrors
                choice(
                        1,
                        step(
                                "partner publishes",
                                plain,
                                (run, node, sketch) -> run.partner().publish(sketch.draft())),
                        Theme.MIRRORS),
                choiceWithEveryRole(
                        1,
                        step(
                                "partner purges",
                                TOPICS,
                                (run, node, topics) -> run.partner().purge(topics)),
                        Theme.MIRRORS),
                choice(2, step("mirrorOut", ModelRun::mirrorOut), Theme.MIRRORS),
                choiceWithEveryRole(
                        2, step("mirrorIn", Arbitraries.of(false, true), ModelRun::mirrorIn), Theme.MIRRORS),
                choiceWithEveryRole(
                        1,
                        step("raceToMirror", plain, (run, node, sketch) -> run.raceToMirror(node, sketch.draft())),
                        Theme.MIRRORS));
    }

    private static Choice choice(int weight, Action.Independent<ModelRun> step, Theme... themes) {
        return new Choice(weight, step, List.of(themes));
    }

    /** For a step that needs an optional role, routes, or a log whose time follows a clock that was set back. */
    private static Choice choiceWithEveryRole(int weight, Action.Independent<ModelRun> step, Theme... themes) {
        Action.Independent<ModelRun> guarded = new Action.Independent<>() {
            @Override
            public boolean precondition(ModelRun run) {
                return run.hasEveryRole;
            }

            @Override
            public Arbitrary<Transformer<ModelRun>> transformer() {
                return step.transformer();
            }
        };
        return choice(weight, guarded, themes);
    }

    private boolean hasEveryRole() {
        return requiresEveryRole() || OptionalRoles.areOfferedBy(newStorage());
    }

    private ModelRun start() {
        ModelRun run = new ModelRun(this::newStorage, hasEveryRole());
        open.add(run);
        return run;
    }

    /** A draft to be. A real draft has its id, which must be new each time that a run is repeated. */
    private record Sketch(String topic, int size, int ttlMinutes, boolean idempotent, boolean replacing) {
        static final String KEY = "k";

        Draft draft() {
            Draft draft = Draft.of(topic, "x".repeat(size));
            draft = ttlMinutes == 0 ? draft : draft.withTtl(Duration.ofMinutes(ttlMinutes));
            draft = idempotent ? draft.withIdempotencyKey(KEY) : draft;
            return replacing ? draft.withScheduleKey(KEY) : draft;
        }
    }

    private static Arbitrary<Sketch> sketches(boolean published) {
        Arbitrary<Boolean> sometimes = Arbitraries.of(0, 1, 2, 3, 4).map(roll -> roll == 4);
        return Combinators.combine(
                        TOPIC,
                        Arbitraries.integers().between(0, 6),
                        Arbitraries.of(0, 1, 3, 60),
                        published ? sometimes : Arbitraries.just(false),
                        published ? sometimes : Arbitraries.of(false, true))
                .as(Sketch::new);
    }

    private interface Step1<A> {
        void run(ModelRun run, int node, A argument);
    }

    private interface Step2<A, B> {
        void run(ModelRun run, int node, A first, B second);
    }

    private interface Step3<A, B, C> {
        void run(ModelRun run, int node, A first, B second, C third);
    }

    private static Action.Independent<ModelRun> step(String name, BiConsumer<ModelRun, Integer> step) {
        return () -> NODE.map(node -> Transformer.mutate("node " + node + ": " + name, run -> step.accept(run, node)));
    }

    private static <A> Action.Independent<ModelRun> step(String name, Arbitrary<A> arguments, Step1<A> step) {
        return () -> Combinators.combine(NODE, arguments)
                .as((node, argument) -> Transformer.mutate(
                        "node " + node + ": " + name + " " + argument, run -> step.run(run, node, argument)));
    }

    private static <A, B> Action.Independent<ModelRun> step(
            String name, Arbitrary<A> firsts, Arbitrary<B> seconds, Step2<A, B> step) {
        return () -> Combinators.combine(NODE, firsts, seconds)
                .as((node, first, second) -> Transformer.mutate(
                        "node " + node + ": " + name + " " + first + " " + second,
                        run -> step.run(run, node, first, second)));
    }

    private static <A, B, C> Action.Independent<ModelRun> step(
            String name, Arbitrary<A> firsts, Arbitrary<B> seconds, Arbitrary<C> thirds, Step3<A, B, C> step) {
        return () -> Combinators.combine(NODE, firsts, seconds, thirds)
                .as((node, first, second, third) -> Transformer.mutate(
                        "node " + node + ": " + name + " " + first + " " + second + " " + third,
                        run -> step.run(run, node, first, second, third)));
    }
}
