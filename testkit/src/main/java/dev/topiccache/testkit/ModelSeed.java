package dev.topiccache.testkit;

import java.util.concurrent.ThreadLocalRandom;
import net.jqwik.api.lifecycle.AroundPropertyHook;
import net.jqwik.api.lifecycle.PropertyAttributes;
import net.jqwik.api.lifecycle.PropertyExecutionResult;
import net.jqwik.api.lifecycle.PropertyExecutor;
import net.jqwik.api.lifecycle.PropertyLifecycleContext;

/** Gives a property that has no seed a fresh one or the one asked for, and makes a failure say how to repeat it. */
final class ModelSeed implements AroundPropertyHook {
    private static final String SEED = "topiccache.modelSeed";
    private static final String RUNS = "topiccache.modelRuns";

    @Override
    public PropertyExecutionResult aroundProperty(PropertyLifecycleContext context, PropertyExecutor property) {
        PropertyAttributes attributes = context.attributes();
        String seed = attributes
                .seed()
                .orElseGet(() -> System.getProperty(
                        SEED, Long.toString(ThreadLocalRandom.current().nextLong())));
        StoreModel model = (StoreModel) context.testInstance();
        int runs = Integer.getInteger(RUNS, model.runsPerSeed());
        attributes.setSeed(seed);
        attributes.setTries(runs);

        PropertyExecutionResult result = property.execute();
        if (model.skipped) {
            return result.mapTo(
                    PropertyExecutionResult.Status.ABORTED, new UnsupportedOperationException(OptionalRoles.LACKING));
        }

        String repeat = "The store and the model differ with seed %s. To repeat it, run %s with -D%s=%s -D%s=%d"
                .formatted(seed, context.containerClass().getSimpleName(), SEED, seed, RUNS, runs);
        return result.throwable()
                .map(cause -> result.mapToFailed(new AssertionError(repeat, cause)))
                .orElse(result);
    }
}
