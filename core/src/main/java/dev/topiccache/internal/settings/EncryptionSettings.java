package dev.topiccache.internal.settings;

import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.body.Encryptor;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * What the store's settings say about encryption. All nodes encrypt with the store's current key, so once that has
 * changed no row can be written under another, and a rotation's single pass is enough.
 */
public final class EncryptionSettings {
    private static final String CURRENT = "encryption.current";
    private static final String PLAIN_ROWS = "encryption.plain-rows";
    private static final String CHANGES = "encryption.changes";
    private static final String IN_USE = "encryption.in-use.";
    private static final String RETIRED = "encryption.retired.";

    private EncryptionSettings() {}

    /** Returns the id of the key that encrypts new rows, or null in a plain store. */
    public static @Nullable String current(Map<String, String> values) {
        return values.get(CURRENT);
    }

    public static boolean plainRows(Map<String, String> values) {
        return current(values) == null || values.containsKey(PLAIN_ROWS);
    }

    /** Returns how often the current key has changed. */
    public static long changes(Map<String, String> values) {
        return Long.parseLong(values.getOrDefault(CHANGES, "0"));
    }

    /** Returns the ids of the keys that some row may need. */
    public static Set<String> inUse(Map<String, String> values) {
        return values.keySet().stream()
                .filter(name -> name.startsWith(IN_USE))
                .map(name -> name.substring(IN_USE.length()))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    public static boolean isKnown(Map<String, String> values, String keyId) {
        return values.containsKey(IN_USE + keyId) || values.containsKey(RETIRED + keyId);
    }

    /** Fails unless this node has the very key that the store knows under an id. */
    public static void verify(Map<String, String> values, String keyId, Encryptor encryptor) {
        String own = encryptor.checkValue(keyId);
        if (!own.equals(values.getOrDefault(IN_USE + keyId, values.getOrDefault(RETIRED + keyId, own)))) {
            throw new TopicCacheException(
                    "key \"" + keyId + "\" of this node's key ring is not the key that the store knows by that id");
        }
    }

    /** Makes a key the current one. */
    public static void makeCurrent(Map<String, String> values, String keyId, Encryptor encryptor) {
        verify(values, keyId, encryptor);
        if (current(values) == null) {
            values.put(PLAIN_ROWS, "true");
        }
        if (!keyId.equals(values.put(CURRENT, keyId))) {
            values.put(CHANGES, Long.toString(changes(values) + 1));
        }
        values.put(IN_USE + keyId, encryptor.checkValue(keyId));
        values.remove(RETIRED + keyId);
    }

    /** Records that every row is encrypted. From then on a plain one is a forgery. */
    public static void forbidPlainRows(Map<String, String> values) {
        values.remove(PLAIN_ROWS);
    }

    /** Records that every row is encrypted with the current key. */
    public static void retireOthers(Map<String, String> values) {
        forbidPlainRows(values);
        for (String keyId : inUse(values)) {
            if (!keyId.equals(current(values))) {
                values.put(RETIRED + keyId, values.remove(IN_USE + keyId));
            }
        }
    }
}
