package dev.topiccache.examples;

import dev.topiccache.ConsumerInfo;
import dev.topiccache.DeadLetters;
import dev.topiccache.Draft;
import dev.topiccache.TopicCache;
import dev.topiccache.cli.StoreLocation;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** The operator's side of the queue. */
@Command(name = "jobs", description = "Add jobs for the workers, redrive dead letters, and show the queue.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
final class JobsCommand implements Callable<Integer> {
    private static final int BATCH = 1000;

    @Spec
    CommandSpec spec;

    @Option(
            names = "--store",
            paramLabel = StoreLocation.LABEL,
            converter = StoreLocation.Converter.class,
            defaultValue = "jobs.db",
            description = "An SQLite file or a JDBC URL. Default: ${DEFAULT-VALUE}.")
    StoreLocation store;

    @Option(names = "--add", paramLabel = "N", description = "Add this many jobs.")
    int add;

    @Option(names = "--poison-every", paramLabel = "N", description = "Poison every Nth of the added jobs.")
    int poisonEvery;

    @Option(names = "--redrive", description = "Hand the dead letters back to the workers.")
    boolean redrive;

    @Override
    public Integer call() {
        if (add < 0 || poisonEvery < 0) {
            throw new ParameterException(
                    spec.commandLine(), (add < 0 ? "--add" : "--poison-every") + " must not be negative");
        }
        if (poisonEvery > 0 && add == 0) {
            spec.commandLine().getErr().println("warning: --poison-every does nothing without --add");
        }
        PrintWriter out = spec.commandLine().getOut();
        try (TopicCache cache = TopicCache.open(store.open())) {
            Jobs.open(cache).close();
            DeadLetters letters = cache.consumers().deadLetters();
            if (add > 0) {
                addJobs(cache);
                out.println("added " + add);
            }
            if (redrive) {
                out.println("redrove " + letters.redriveAll(Jobs.CONSUMER));
            }
            ConsumerInfo info = cache.consumers().info(Jobs.CONSUMER);
            out.println("floor " + info.floor() + ", unacknowledged " + info.unacknowledged() + ", waiting "
                    + info.waiting() + ", dead letters "
                    + letters.read(Jobs.CONSUMER, 1, null).total());
        }
        return ExitCode.OK;
    }

    private void addJobs(TopicCache cache) {
        List<Draft> batch = new ArrayList<>();
        for (long job = 1; job <= add; job++) {
            boolean poisoned = poisonEvery > 0 && job % poisonEvery == 0;
            batch.add(Draft.of(Jobs.TOPIC, poisoned ? Jobs.POISONED : Jobs.GOOD));
            if (batch.size() == BATCH || job == add) {
                cache.publishAll(batch);
                batch = new ArrayList<>();
            }
        }
    }
}
