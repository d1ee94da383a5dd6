package dev.topiccache.cli;

import dev.topiccache.StoreMove;
import dev.topiccache.spi.MessageStore;
import java.io.IOException;
import java.io.PrintWriter;
import java.time.Duration;

/** Moves a store that other processes may be using. */
public final class Moves {
    private Moves() {}

    /**
     * Moves a store, or resumes its move.
     *
     * @param from the store
     * @param to an empty store, which is created if it is not there
     * @param progress gets the progress bar
     * @return for how long writes paused
     * @throws IOException if the source's file is missing
     */
    public static Duration run(StoreLocation from, StoreLocation to, PrintWriter progress) throws IOException {
        try (MessageStore source = from.openExisting();
                MessageStore destination = to.open();
                ProgressBar bar = new ProgressBar(progress, Terminal.hasConsole(), Terminal::screenWidth)) {
            return StoreMove.between(source, destination).onProgress(bar::show).run();
        }
    }

    /**
     * Gives up an interrupted move.
     *
     * @param from the store, which then serves as before
     * @param to the destination, which is emptied
     * @throws IOException if the source's file is missing
     */
    public static void abandon(StoreLocation from, StoreLocation to) throws IOException {
        try (MessageStore source = from.openExisting();
                MessageStore destination = to.open()) {
            StoreMove.between(source, destination).abandon();
        }
    }
}
