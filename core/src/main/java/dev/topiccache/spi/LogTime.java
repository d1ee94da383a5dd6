package dev.topiccache.spi;

import java.security.SecureRandom;
import java.time.Duration;
import java.util.List;

/**
 * The time that a batch enters the log with. Within an epoch it never falls, so a reader can search for a time.
 *
 * <p>When the clock steps back by up to an hour, the log's time stands still until the clock has caught up. After a
 * longer step it follows the clock, as one reading far ahead would otherwise stamp every later message. The batch then
 * opens an epoch, whose id shows that times fall there.
 */
public final class LogTime {
    private static final long LONGEST_STANDSTILL = Micros.of(Duration.ofHours(1));
    private static final long FALLING_IDS = 1L << 40;

    private LogTime() {}

    /**
     * {@return the next batch's time}
     *
     * @param now the store's time
     * @param headTime the head's time
     */
    public static long next(long now, long headTime) {
        return headTime - now > LONGEST_STANDSTILL ? now : Math.max(now, headTime);
    }

    /** Returns a random id for a new epoch, from a small range if its first message is earlier than the head before it. */
    static long newEpochId(boolean timeFalls) {
        SecureRandom random = new SecureRandom();
        return timeFalls ? random.nextLong(FALLING_IDS) : random.nextLong();
    }

    /**
     * {@return one epoch with a new id, in place of a run of epochs that hold no message} Times may fall at it if they
     * may anywhere in the run.
     *
     * @param run the epochs, oldest first
     */
    public static LogReader.Epoch merged(List<LogReader.Epoch> run) {
        return new LogReader.Epoch(
                newEpochId(run.stream().anyMatch(LogTime::mayFallAt)),
                run.get(0).firstSequence());
    }

    /**
     * {@return whether times may fall where an epoch begins}
     *
     * @param epoch the epoch
     */
    public static boolean mayFallAt(LogReader.Epoch epoch) {
        return epoch.id() >= 0 && epoch.id() < FALLING_IDS;
    }
}
