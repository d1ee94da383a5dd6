package dev.topiccache.spring;

import dev.topiccache.TopicCache;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;

/**
 * The time of a test that has {@link WithMemoryTopicCache}. It starts at the present and stands still. Thread-safe.
 *
 * <p>It is no {@link Clock} itself, so that it does not compete with the application's bean of that type.
 */
public final class TopicCacheClock {
    private final AtomicReference<Instant> now =
            new AtomicReference<>(Instant.ofEpochMilli(System.currentTimeMillis()));
    private final Supplier<TopicCache> cache;

    TopicCacheClock(Supplier<TopicCache> cache) {
        this.cache = cache;
    }

    /**
     * Delivers what transactions have committed and what is due, and returns when the listeners that have a consumer have
     * handled it, along with what they publish in turn.
     */
    public void settle() {
        cache.get().admin().runDueWork();
    }

    /**
     * {@linkplain #settle() Settles}, moves the time on in one step, and settles again.
     *
     * @param step how far
     * @throws IllegalArgumentException if it is negative
     */
    public void advance(Duration step) {
        if (step.isNegative()) {
            throw new IllegalArgumentException("step must not be negative");
        }
        settle();
        now.updateAndGet(time -> time.plus(step));
        settle();
    }

    /** {@return a view of this time in UTC, for the application's own code} */
    public Clock asClock() {
        InstantSource source = now::get;
        return source.withZone(ZoneOffset.UTC);
    }
}
