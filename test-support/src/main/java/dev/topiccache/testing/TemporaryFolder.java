package dev.topiccache.testing;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;

/**
 * A folder that is removed however this JVM ends. A shell waits for the end of a pipe that only this JVM
 * writes to, so even SIGKILL leaves no server and no files behind.
 */
public final class TemporaryFolder implements AutoCloseable {
    private static final String CLEAN_UP = "trap '' HUP INT TERM; read -r _; \"$@\"; rm -rf \"$0\"";
    private static final long ROOM_IN_MEMORY = 4L << 30;

    private final Path path;
    private final Process cleaner;
    private final Thread atExit = new Thread(this::remove, "temporary-folder-removal");

    /**
     * Where to put a database whose test does not care about the disk: in memory if there is plenty of room, else in
     * the temporary folder. Flushes cost nothing in memory, and on a disk they are most of the cost of a new store.
     */
    public static Path fastestParent() {
        File memory = new File("/dev/shm");
        return memory.canWrite() && memory.getUsableSpace() >= ROOM_IN_MEMORY
                ? memory.toPath()
                : Path.of(System.getProperty("java.io.tmpdir"));
    }

    public static Path create(String prefix) {
        return create(Path.of(System.getProperty("java.io.tmpdir")), prefix);
    }

    static Path create(Path parent, String prefix) {
        try {
            return Files.createTempDirectory(parent, prefix);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Takes the folder over. The command, which may be empty, runs just before the folder is removed. */
    public TemporaryFolder(Path path, List<String> lastCommand) {
        this.path = path;
        List<String> command = new ArrayList<>(List.of("sh", "-c", CLEAN_UP, path.toString()));
        command.addAll(lastCommand);
        try {
            cleaner = new ProcessBuilder(command)
                    .directory(new File("/"))
                    .redirectErrorStream(true)
                    .redirectOutput(Redirect.DISCARD)
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        Runtime.getRuntime().addShutdownHook(atExit);
    }

    public Path path() {
        return path;
    }

    private void remove() {
        try {
            cleaner.getOutputStream().close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        // On a busy disk the removal can outlast a test runner's patience; the shell finishes it without us.
        cleaner.onExit().completeOnTimeout(cleaner, 10, TimeUnit.SECONDS).join();
    }

    @Override
    public void close() {
        remove();
        try {
            Runtime.getRuntime().removeShutdownHook(atExit);
        } catch (IllegalStateException expected) {
            // The JVM is already exiting.
        }
    }
}
