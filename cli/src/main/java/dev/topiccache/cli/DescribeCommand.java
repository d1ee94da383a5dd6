package dev.topiccache.cli;

import dev.topiccache.Stats;
import dev.topiccache.StoreDescription;
import dev.topiccache.TopicCache;
import java.io.IOException;
import java.util.HexFormat;
import picocli.CommandLine.Command;

/** Says which store this is. */
@Command(
        name = "describe",
        description = "Show the store's id, format, place, epoch, key ids and totals.",
        footer = "  topiccache --store topics.db describe")
final class DescribeCommand extends StoreCommand {
    @Override
    void run() throws IOException {
        try (TopicCache cache = openToLook()) {
            StoreDescription store = cache.admin().describe();
            Stats stats = cache.admin().stats();
            output().details(new Fields()
                    .with("id", store.id())
                    .with("format", store.format().orElseThrow())
                    .with("place", store.place())
                    .with("mode", store.mode())
                    .with("epoch", HexFormat.of().toHexDigits(store.epoch()))
                    .with("head", store.head())
                    .with("currentKeyId", store.currentKeyId())
                    .with("keyIds", store.keyIds())
                    .with("topics", new Count(stats.topics()))
                    .with("messages", new Count(stats.messages()))
                    .with("size", new Size(stats.bytes()))
                    .with("waiting", new Count(stats.waiting())));
        }
    }
}
