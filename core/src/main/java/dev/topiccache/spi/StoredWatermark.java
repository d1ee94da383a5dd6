package dev.topiccache.spi;

import dev.topiccache.spi.LogReader.Watermark;
import java.util.Optional;

/**
 * What a store keeps of the messages that are gone from a topic: the {@link Watermark}, and the version of the last
 * step that removed one before it had expired. Immutable.
 *
 * <p>A reader has missed a message that was alive when the reader started. Times alone cannot show that, as the clock
 * may have stepped back between the start and the removal. So an early removal counts for every reader that has not
 * checked its version yet.
 */
public final class StoredWatermark {
    private final Watermark watermark;
    private final long earlyVersion;

    /**
     * Takes what a store has read. A topic that has lost nothing has 0 for every number.
     *
     * @param watermark the topic's watermark
     * @param earlyVersion what {@link #earlyVersion()} was, or 0 if that is not known
     */
    public StoredWatermark(Watermark watermark, long earlyVersion) {
        this.watermark = watermark;
        this.earlyVersion = earlyVersion;
    }

    /** {@return the topic's watermark} */
    public Watermark watermark() {
        return watermark;
    }

    /** {@return the version of the last step that removed a message before it had expired, or 0} */
    public long earlyVersion() {
        return earlyVersion;
    }

    /**
     * {@return what to keep once a message is removed, other than by a retraction}
     *
     * @param removed the message
     * @param version the {@link LogReader.State#removals()} of the step that removes it
     * @param now the store's time
     */
    public StoredWatermark raisedBy(LogReader.Key removed, long version, long now) {
        return new StoredWatermark(
                new Watermark(
                        watermark.topic(),
                        Math.max(watermark.sequence(), removed.sequence()),
                        Math.max(watermark.time(), removed.publishedAt()),
                        Math.max(watermark.version(), version),
                        Math.max(watermark.aliveAt(), Math.min(now, removed.expiresAt() - 1))),
                removed.expiresAt() > now ? Math.max(earlyVersion, version) : earlyVersion);
    }

    /**
     * {@return what {@link LogReader#watermarks} gives for this topic, if anything}
     *
     * @param filter the reader's filter
     */
    public Optional<Watermark> seenThrough(LogReader.WatermarkFilter filter) {
        Watermark seen = earlyVersion > filter.afterVersion() && watermark.aliveAt() < filter.minAliveAt()
                ? new Watermark(
                        watermark.topic(),
                        watermark.sequence(),
                        watermark.time(),
                        watermark.version(),
                        filter.minAliveAt())
                : watermark;
        return filter.test(seen) ? Optional.of(seen) : Optional.empty();
    }
}
