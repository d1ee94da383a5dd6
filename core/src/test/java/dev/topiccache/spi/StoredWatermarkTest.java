package dev.topiccache.spi;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Topics;
import dev.topiccache.spi.LogReader.Watermark;
import dev.topiccache.spi.LogReader.WatermarkFilter;
import java.util.List;
import java.util.function.ToLongFunction;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.LongRange;

class StoredWatermarkTest {
    record Loss(long sequence, long publishedAt, long expiresAt, long version, long now) {
        long lastAlive() {
            return expiresAt > now ? now : expiresAt - 1;
        }
    }

    @Provide
    Arbitrary<List<Loss>> losses() {
        Arbitrary<Long> small = Arbitraries.longs().between(1, 9);
        return Combinators.combine(small, small, small, small, small)
                .as(Loss::new)
                .list()
                .ofMinSize(1)
                .ofMaxSize(4);
    }

    private static StoredWatermark after(List<Loss> losses) {
        StoredWatermark stored = new StoredWatermark(new Watermark("t", 0, 0, 0, 0), 0);
        for (Loss loss : losses) {
            stored = stored.raisedBy(
                    new LogReader.Key(loss.sequence, "t", loss.publishedAt, loss.expiresAt, 1), loss.version, loss.now);
        }
        return stored;
    }

    private static long highest(List<Loss> losses, ToLongFunction<Loss> value) {
        return losses.stream().mapToLong(value).max().orElse(0);
    }

    private static WatermarkFilter reader(long checkedVersion, long start) {
        return new WatermarkFilter(Topics.of("t"), 0, 0, checkedVersion, start);
    }

    @Property(seed = "1", tries = 300)
    void eachNumberIsTheHighestOverAllLosses(@ForAll("losses") List<Loss> losses) {
        StoredWatermark stored = after(losses);

        assertThat(stored.watermark())
                .isEqualTo(new Watermark(
                        "t",
                        highest(losses, Loss::sequence),
                        highest(losses, Loss::publishedAt),
                        highest(losses, Loss::version),
                        highest(losses, Loss::lastAlive)));
        assertThat(stored.earlyVersion())
                .isEqualTo(highest(losses, loss -> loss.expiresAt > loss.now ? loss.version : 0));
    }

    @Property(seed = "1", tries = 500)
    void aReaderLearnsOfEveryNewLossOfAMessageThatWasAliveAtItsStartWhateverTheClockDid(
            @ForAll("losses") List<Loss> losses,
            @ForAll @LongRange(max = 9) long checkedVersion,
            @ForAll @LongRange(max = 9) long start) {
        WatermarkFilter filter = reader(checkedVersion, start);
        boolean missed = losses.stream().anyMatch(loss -> loss.version > checkedVersion && loss.expiresAt > start);
        boolean nothingIsNew = highest(losses, Loss::version) <= checkedVersion;

        if (missed || nothingIsNew) {
            assertThat(after(losses).seenThrough(filter).map(filter::test).orElse(false))
                    .isEqualTo(missed);
        }
    }

    @Example
    void anOldPurgeDoesNotMakeALaterSweepALoss() {
        Loss purge = new Loss(1, 10, 1000, 1, 20);
        Loss sweep = new Loss(2, 30, 40, 2, 60);

        assertThat(after(List.of(purge, sweep)).seenThrough(reader(1, 50))).isEmpty();
        assertThat(after(List.of(purge, sweep)).seenThrough(reader(1, 39))).contains(new Watermark("t", 2, 30, 2, 39));
    }

    @Example
    void aPurgeAfterTheClockSteppedBackIsALossWithinTheFiltersOtherBounds() {
        StoredWatermark stored = after(List.of(new Loss(3, 10, 1000, 2, 20)));

        assertThat(stored.seenThrough(reader(1, 50))).contains(new Watermark("t", 3, 10, 2, 50));
        assertThat(stored.seenThrough(new WatermarkFilter(Topics.of("t"), 3, 0, 1, 50)))
                .isEmpty();
        assertThat(stored.seenThrough(new WatermarkFilter(Topics.of("t"), 0, 11, 1, 50)))
                .isEmpty();
        assertThat(stored.seenThrough(new WatermarkFilter(Topics.of("u"), 0, 0, 1, 50)))
                .isEmpty();
    }
}
