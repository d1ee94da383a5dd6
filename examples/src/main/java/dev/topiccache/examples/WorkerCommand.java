package dev.topiccache.examples;

import dev.topiccache.Delivery;
import dev.topiccache.TopicCache;
import dev.topiccache.cli.StoreLocation;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Handles jobs until it is stopped, and prints a line for each. */
@Command(name = "worker", description = "Handle jobs, beside any number of other workers on the same store.")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
final class WorkerCommand implements Callable<Integer> {
    private static final int MAX_CONCURRENCY = 1000;
    private static final long WORK_MILLIS = 20;

    @Spec
    CommandSpec spec;

    @Option(
            names = "--store",
            paramLabel = StoreLocation.LABEL,
            converter = StoreLocation.Converter.class,
            defaultValue = "jobs.db",
            description = "An SQLite file or a JDBC URL. Default: ${DEFAULT-VALUE}.")
    StoreLocation store;

    @Option(
            names = "--concurrency",
            paramLabel = "N",
            defaultValue = "64",
            description = "How many jobs to handle at once. Default: ${DEFAULT-VALUE}.")
    int concurrency;

    @Option(names = "--fixed", description = "Handle poisoned jobs too, as a worker would once its bug is fixed.")
    boolean fixed;

    @Override
    public Integer call() throws InterruptedException {
        if (concurrency < 1 || concurrency > MAX_CONCURRENCY) {
            throw new ParameterException(
                    spec.commandLine(),
                    "--concurrency must be between 1 and " + MAX_CONCURRENCY + ", not " + concurrency);
        }
        try (TopicCache cache = TopicCache.open(store.open())) {
            // Closing lets the running handlers finish, and stores their acknowledgements.
            Runtime.getRuntime().addShutdownHook(new Thread(cache::close, "shutdown"));
            Jobs.open(cache).handle(concurrency, this::work);
            spec.commandLine().getOut().println("Working on " + store);
            new CountDownLatch(1).await();
        }
        return ExitCode.OK;
    }

    private void work(Delivery delivery) throws InterruptedException {
        if (!fixed && delivery.message().text().equals(Jobs.POISONED)) {
            throw new IllegalStateException("this job is poisoned");
        }
        Thread.sleep(WORK_MILLIS);
        spec.commandLine().getOut().println("done " + delivery.message().sequence() + " attempt " + delivery.attempt());
    }
}
