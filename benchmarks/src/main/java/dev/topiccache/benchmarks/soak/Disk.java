package dev.topiccache.benchmarks.soak;

import dev.topiccache.testing.Programs;
import dev.topiccache.testkit.Await;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;

/**
 * The database's folder, and a way to make it full that writes nothing. Where a tmpfs can be mounted, that shrinks to
 * what it holds. Elsewhere the writing processes get a limit on the size of their files.
 */
final class Disk implements AutoCloseable {
    /** A lack of space, which closing ends. */
    interface Shortage extends AutoCloseable {
        @Override
        void close();
    }

    private static final long BYTES = 2L << 30;

    // The shell waits for the end of a pipe from this JVM, so that even SIGKILL leaves no mount behind. It lets
    // servers be stopped first, as that takes their files.
    private static final String CLEAN_UP = """
            trap '' HUP INT TERM; read -r _
            for _ in $(seq 100); do ls "$0" | grep -q ^topiccache- || break; sleep 0.2; done
            for _ in $(seq 300); do mountpoint -q "$0" && ! umount "$0" || break; sleep 0.2; done
            rm -rf "$0"
            """;

    private final Path folder;
    private final Process cleaner;
    private final boolean mounted;

    Disk(boolean mayMount) throws IOException {
        folder = Files.createTempDirectory("topiccache-soak");
        // PostgreSQL may run as another user.
        Files.setPosixFilePermissions(folder, PosixFilePermissions.fromString("rwx--x--x"));
        cleaner = new ProcessBuilder("sh", "-c", CLEAN_UP, folder.toString())
                .redirectErrorStream(true)
                .redirectOutput(Redirect.DISCARD)
                .start();
        mounted = mayMount
                && succeeds(List.of(
                        "mount", "-t", "tmpfs", "-o", "mode=711,size=" + BYTES, "topiccache-soak", folder.toString()));
    }

    Path folder() {
        return folder;
    }

    /** Says which of the two ways is in use. */
    String faultName() {
        return mounted ? "full disk (ENOSPC on a tmpfs)" : "full disk (file-size limit)";
    }

    /**
     * Leaves no room.
     *
     * @param writers the processes that write to the folder at the moment, parents first
     * @param asTheirUser wraps a command so that it may change their limits
     */
    Shortage fill(Supplier<List<ProcessHandle>> writers, UnaryOperator<List<String>> asTheirUser) {
        if (mounted) {
            // It cannot shrink below its contents, which may have grown since they were measured.
            Await.until("the file system to shrink", Fleet.PATIENCE, () -> succeeds(resize(usedBytes())));
            return () -> Programs.run(resize(BYTES));
        }
        limit(writers, asTheirUser, "4096");
        return () -> limit(writers, asTheirUser, "unlimited");
    }

    private List<String> resize(long bytes) {
        return List.of("mount", "-o", "remount,size=" + bytes, folder.toString());
    }

    private long usedBytes() {
        try {
            FileStore store = Files.getFileStore(folder);
            return store.getTotalSpace() - store.getUnallocatedSpace();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A child inherits its parent's limit, so a second round finds those that began during the first. */
    private static void limit(
            Supplier<List<ProcessHandle>> writers, UnaryOperator<List<String>> asTheirUser, String bytes) {
        Set<ProcessHandle> done = new HashSet<>();
        for (int round = 0; round < 2; round++) {
            for (ProcessHandle writer : writers.get()) {
                if (done.add(writer) && writer.isAlive()) {
                    limit(writer, asTheirUser, bytes);
                }
            }
        }
    }

    private static void limit(ProcessHandle writer, UnaryOperator<List<String>> asTheirUser, String bytes) {
        try {
            Programs.run(asTheirUser.apply(
                    List.of("prlimit", "--pid", Long.toString(writer.pid()), "--fsize=" + bytes + ":")));
        } catch (IllegalStateException e) {
            if (writer.isAlive()) {
                throw e;
            }
        }
    }

    private static boolean succeeds(List<String> command) {
        try {
            Programs.run(command);
            return true;
        } catch (IllegalStateException | UncheckedIOException e) {
            return false;
        }
    }

    @Override
    public void close() throws IOException {
        cleaner.getOutputStream().close();
        cleaner.onExit().join();
    }
}
