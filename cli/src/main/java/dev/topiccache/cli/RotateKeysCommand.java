package dev.topiccache.cli;

import dev.topiccache.KeyRing;
import dev.topiccache.RetentionRule;
import dev.topiccache.StoreDescription;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Encrypts the store with another key. */
@Command(
        name = "rotate-keys",
        description = {
            "Encrypt every stored row with a key, while the store serves.",
            "Give every node the key first. Run it again to resume."
        },
        footer = "  topiccache --keys-file keys.txt rotate-keys 2026-02")
final class RotateKeysCommand extends StoreCommand {
    /** The rule that every directory of tenants has, as part of its stored format. */
    private static final RetentionRule OF_A_DIRECTORY =
            RetentionRule.matching("tenants.record.>").compacted();

    @Parameters(
            arity = "0..1",
            paramLabel = "KEY-ID",
            description = "The key to use from now on. By default the store's current one.")
    @Nullable
    String keyId;

    @Mixin
    Consent consent = new Consent();

    @Override
    void run() throws IOException {
        if (keyId != null && keyId.matches(".*[A-Za-z0-9+/]{43}=")) {
            throw new IllegalArgumentException("give the key's id here, and the key in --keys-file or TOPICCACHE_KEYS");
        }
        KeyRing ring;
        try (TopicCache cache = openToLook()) {
            StoreDescription store = cache.admin().describe();
            String id = Optional.ofNullable(keyId)
                    .or(store::currentKeyId)
                    .orElseThrow(() -> new IllegalArgumentException(
                            "the store is not encrypted; name the key to encrypt it with"));
            ring = ringWith(id);
            if (store.currentKeyId().isEmpty()
                    && cache.admin().retention().rules().contains(OF_A_DIRECTORY)) {
                throw new TopicCacheException("this is a directory of tenants, which nodes read without a key."
                        + " To encrypt a tenant's log, name it with --tenant");
            }
            if (!store.currentKeyId().equals(Optional.of(id))) {
                consent.require(
                        terminal(),
                        "Rotate?",
                        List.of(
                                "This would encrypt all of " + store.place() + " with key " + id + ".",
                                "A node that lacks that key could no longer read or write."));
            }
        }
        try (TopicCache cache = open(location().openExisting(), Optional.of(ring))) {
            long rewritten;
            try (ProgressBar bar = new ProgressBar(
                    terminal().err(), terminal().interactive(), terminal().columns())) {
                rewritten = cache.admin().rotateKeys(bar::show);
            }
            output().done(
                            "Rewrote " + Count.of(rewritten, "row") + ". The store needs only key "
                                    + ring.currentKeyId() + ".",
                            new Fields().with("rewritten", rewritten).with("currentKeyId", ring.currentKeyId()));
        }
    }
}
