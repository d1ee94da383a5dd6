package dev.topiccache.internal.settings;

import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.body.Encryptor;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.StoreException;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Function;

/** This node's copy of the store's settings. It may be old, but then every step made from it fails as stale. */
public final class SharedSettings {
    private static final int MAX_CONFLICTS = 100;

    private final SettingsTable table;
    private final Encryptor encryptor;
    private volatile Policy policy;

    public SharedSettings(SettingsTable table, Encryptor encryptor) {
        this.table = table;
        this.encryptor = encryptor;
        this.policy = new Policy(table.read(), encryptor, this::isKnownEncryptionKey);
    }

    public Policy policy() {
        return policy;
    }

    public Encryptor encryptor() {
        return encryptor;
    }

    /** Returns the settings, read anew if the store was seen to have another version. */
    public Policy at(long version) {
        Policy known = policy;
        return known.version() == version ? known : refresh();
    }

    public Policy refresh() {
        SettingsTable.Settings stored = table.read();
        Policy known = policy;
        Policy fresh =
                stored.equals(known.settings()) ? known : new Policy(stored, encryptor, this::isKnownEncryptionKey);
        policy = fresh;
        return fresh;
    }

    private boolean isKnownEncryptionKey(String encryptionKeyId) {
        Map<String, String> values = policy.settings().values();
        if (!EncryptionSettings.isKnown(values, encryptionKeyId)) {
            values = refresh().settings().values();
        }
        if (!EncryptionSettings.isKnown(values, encryptionKeyId)) {
            return false;
        }
        EncryptionSettings.verify(values, encryptionKeyId, encryptor);
        return true;
    }

    /** Fails if the store is sealed, or as stale if it only was. */
    public void checkTakesWrites(Policy known) {
        if (known.sealed()) {
            refresh().settings().mode().check(false);
            throw StoreException.stale();
        }
    }

    /** Fails unless this node has every key that a stored row may need. */
    public void checkEncryptionKeys() {
        try {
            verifyEncryptionKeys(policy);
        } catch (TopicCacheException e) {
            // The key may have been retired since.
            verifyEncryptionKeys(refresh());
        }
    }

    private void verifyEncryptionKeys(Policy known) {
        Map<String, String> values = known.settings().values();
        EncryptionSettings.inUse(values)
                .forEach(encryptionKeyId -> EncryptionSettings.verify(values, encryptionKeyId, encryptor));
    }

    /** Runs a step that names the settings' version, and again with the new ones for as long as they move on. */
    public <T> T apply(Function<Policy, T> step) {
        Policy used = policy;
        for (int conflicts = 0; ; conflicts++) {
            try {
                return step.apply(used);
            } catch (StoreException e) {
                if (e.kind() != StoreException.Kind.STALE || conflicts == MAX_CONFLICTS) {
                    throw e;
                }
                Policy fresh = refresh();
                if (fresh.version() == used.version()) {
                    throw e;
                }
                used = fresh;
            }
        }
    }

    /** Changes the settings for all nodes. The change may run more than once, each time on a copy of the values. */
    public Policy update(Consumer<Map<String, String>> change) {
        refresh();
        return apply(present -> {
            Map<String, String> values = new TreeMap<>(present.settings().values());
            change.accept(values);
            if (values.equals(present.settings().values())) {
                return present;
            }
            table.replace(present.version(), values);
            return refresh();
        });
    }

    /** Gives the same settings a new version, so that steps made from them can no longer commit. */
    public void raiseVersion() {
        apply(present -> {
            table.replace(present.version(), present.settings().values());
            return refresh();
        });
    }

    /**
     * Stops the nodes of format 1 that still run. Call it before storing something that they would misread or undo.
     * Only the first call on a store does I/O.
     */
    public void stopFormat1Nodes() {
        if (!policy.settings().values().containsKey(SettingsTable.NEEDS_FORMAT_2)) {
            update(values -> stopFormat1Nodes(values));
        }
    }

    /** Does the same as part of a change of the settings. */
    public static void stopFormat1Nodes(Map<String, String> values) {
        values.put(SettingsTable.NEEDS_FORMAT_2, "");
    }
}
