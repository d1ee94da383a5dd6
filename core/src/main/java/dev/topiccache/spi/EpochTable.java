package dev.topiccache.spi;

import java.util.Set;

/** The steps that shorten the list of {@link LogReader#epochs()}. Core chooses which epochs go. */
public interface EpochTable {
    /**
     * {@return the first sequences of the epochs that hold no stored message}
     *
     * @param before look only at epochs that begin below this sequence, at which another begins
     */
    Set<Long> emptyEpochs(long before);

    /**
     * Replaces a run of epochs by one, in one step that counts as a removal for the store's mode. It does nothing
     * unless an epoch begins where the replacement does, {@code next} is stored, and no message lies between them.
     *
     * @param replacement the epoch that covers the run
     * @param next the epoch that follows the run
     */
    void merge(LogReader.Epoch replacement, LogReader.Epoch next);
}
