package dev.topiccache.testing.suite;

import static dev.topiccache.testing.suite.SampleRows.DENSE;
import static dev.topiccache.testing.suite.SampleRows.FUTURE;
import static dev.topiccache.testing.suite.SampleRows.LARGE;

import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Sweeps;
import dev.topiccache.testing.Sql;
import java.util.List;
import java.util.function.LongSupplier;

/** The part of {@link EveryStep} that runs the statements of {@link Sweeps}. */
final class SweepSteps {
    private static final long FEW = LARGE / 10;

    private SweepSteps() {}

    static List<EveryStep.Step> of(MessageStore store, Sql host) {
        Sweeps sweeps = store.sweeps().orElseThrow();
        LongSupplier version = () -> store.settings().read().version();
        long dense = DENSE >> 10;
        return List.of(
                new EveryStep.Step("sweep chunks that are listed", FEW, () -> {
                    // The second entry has no message, like one that a node of format 1 has left.
                    host.execute(
                            "UPDATE topiccache_messages SET expires_at = 1 WHERE sequence = " + (DENSE + 7),
                            "INSERT INTO topiccache_expiries VALUES (%d, 1, %d), (%d, 2, %d)"
                                    .formatted(dense, DENSE + 7, dense, DENSE + 8),
                            "UPDATE topiccache_chunks SET next_expiry = 1 WHERE chunk BETWEEN %d AND %d"
                                    .formatted(dense, dense + 5));
                    sweeps.removeExpired(version.getAsLong());
                }),
                new EveryStep.Step(
                        "keep a message",
                        FEW,
                        () -> sweeps.keep(
                                version.getAsLong(), List.of(new LogReader.Key(88 * 1024, "old.88", 1, FUTURE, 1)))),
                new EveryStep.Step("release what is kept", 2L * LARGE, () -> sweeps.releaseKept(version.getAsLong())),
                new EveryStep.Step("find what a sweep must judge", FEW, () -> sweeps.expired(version.getAsLong())),
                new EveryStep.Step("carry trimming over", FEW, () -> sweeps.carryTrimmedOver(version.getAsLong(), 7)));
    }
}
