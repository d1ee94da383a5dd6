package dev.topiccache;

import dev.topiccache.internal.text.Checks;
import java.util.function.Consumer;

/** How a mirror copies. Immutable and thread-safe. */
public final class MirrorOptions {
    private static final MirrorOptions DEFAULTS = new MirrorOptions("", Since.all(), gap -> {}, false);

    private final String prefix;
    private final Since start;
    private final Consumer<Gap> gapListener;
    private final boolean ownRetention;

    private MirrorOptions(String prefix, Since start, Consumer<Gap> gapListener, boolean ownRetention) {
        this.prefix = prefix;
        this.start = start;
        this.gapListener = gapListener;
        this.ownRetention = ownRetention;
    }

    /** {@return the defaults: no prefix, from the oldest message, with the source's expiries, and gaps only logged} */
    public static MirrorOptions defaults() {
        return DEFAULTS;
    }

    /**
     * Puts the copies under a prefix: with {@code eu}, {@code orders.42} becomes {@code eu.orders.42}.
     *
     * @param levels one or more levels of a topic, with or without the last dot
     * @return the changed options
     * @throws IllegalArgumentException if it is not a valid topic
     */
    public MirrorOptions withPrefix(String levels) {
        return new MirrorOptions(
                Checks.topic(levels).endsWith(".") ? levels : levels + ".", start, gapListener, ownRetention);
    }

    /**
     * Sets where a mirror that has no stored place starts.
     *
     * @param since a starting point in the source
     * @return the changed options
     */
    public MirrorOptions withStart(Since since) {
        return new MirrorOptions(prefix, Checks.present(since, "start"), gapListener, ownRetention);
    }

    /**
     * Sets who is told, beside the log, when the source has lost messages before they were copied or has another
     * history. It runs on the mirror's thread.
     *
     * @param listener the listener
     * @return the changed options
     */
    public MirrorOptions withGapListener(Consumer<Gap> listener) {
        return new MirrorOptions(prefix, start, Checks.present(listener, "listener"), ownRetention);
    }

    /**
     * Gives each copy the age that the destination's retention has for its topic, prefix included, counted from when it
     * is copied. The original's expiry and TTL then do not count, so the destination can be an archive.
     *
     * @return the changed options
     */
    public MirrorOptions withOwnRetention() {
        return new MirrorOptions(prefix, start, gapListener, true);
    }

    /** {@return whether copies get the destination's ages, and not their originals' expiries} */
    public boolean ownRetention() {
        return ownRetention;
    }

    /** {@return what is put before each topic, with its last dot; empty if nothing} */
    public String prefix() {
        return prefix;
    }

    /** {@return where a mirror that has no stored place starts} */
    public Since start() {
        return start;
    }

    /** {@return who is told of gaps} */
    public Consumer<Gap> gapListener() {
        return gapListener;
    }
}
