package dev.topiccache.cli;

import dev.topiccache.Message;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Saves a payload exactly, since what is printed has escapes. */
final class PayloadFile {
    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "Also write the payload's exact bytes to a new file.")
    @Nullable
    Path file;

    void save(Supplier<Message> message) throws IOException {
        if (file != null) {
            Files.write(file, message.get().payload(), StandardOpenOption.CREATE_NEW);
        }
    }
}
