package dev.topiccache.sqlite;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.TemporaryFolder;
import dev.topiccache.testkit.Storage;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.stream.Stream;

/** A file in a temporary folder. */
final class SqliteStorage implements Storage {
    private final Path folder;

    SqliteStorage() {
        try {
            folder = Files.createTempDirectory(TemporaryFolder.fastestParent(), "topiccache");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public MessageStore open(Clock clock) {
        return SqliteStore.builder(folder.resolve("topics.db")).clock(clock).open();
    }

    @Override
    public void close() {
        try (Stream<Path> files = Files.list(folder)) {
            for (Path file : files.toList()) {
                Files.delete(file);
            }
            Files.delete(folder);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
