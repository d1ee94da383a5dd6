package dev.topiccache.cli;

import dev.topiccache.Message;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import java.io.IOException;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Prints one message. */
@Command(
        name = "get",
        description = "Show one message, with its headers and its whole payload.",
        footer = "  topiccache get 01JJXW5T8G3V6Q0R9K2M4N7PZC --output order.json")
@SuppressWarnings("NullAway.Init") // picocli fills the fields.
final class GetCommand extends StoreCommand {
    @Parameters(paramLabel = "ID", description = "The message's id.")
    String id;

    @Mixin
    PayloadFile file = new PayloadFile();

    @Override
    void run() throws IOException {
        try (TopicCache cache = openToLook()) {
            Message message = cache.get(TypedAmounts.tidy(id))
                    .orElseThrow(() -> new TopicCacheException(
                            "the log has no message " + id + ". It may have expired, or still be scheduled"));
            file.save(() -> message);
            output().details(MessageFields.of(message));
        }
    }
}
