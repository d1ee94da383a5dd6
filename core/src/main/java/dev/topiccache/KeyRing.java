package dev.topiccache;

import dev.topiccache.internal.text.Checks;
import java.util.Map;
import java.util.Optional;

/**
 * The keys that encrypt payloads and headers: one current key, and any others that stored rows or other nodes may use.
 * A host can back it with its own key service. It is called from many threads; a key is asked for once and then kept.
 */
public interface KeyRing {
    /** {@return the id of the key that new rows should be sealed with: 1 to 255 UTF-8 bytes, and no secret} */
    String currentKeyId();

    /**
     * Looks a key up. An id must always stand for the same key.
     *
     * @param id the key's id
     * @return its 32 bytes, or nothing if this ring does not have it
     */
    Optional<byte[]> key(String id);

    /**
     * Makes a ring with one key.
     *
     * @param id the key's id
     * @param key 32 random bytes, which are copied
     * @return the ring
     * @throws IllegalArgumentException if the id or the key's length is bad
     */
    static KeyRing of(String id, byte[] key) {
        return of(id, Map.of(Checks.name(id, "key id"), Checks.present(key, "key")));
    }

    /**
     * Makes a ring with several keys.
     *
     * @param currentKeyId the id of the current one
     * @param keys 32 random bytes for each id, which are copied
     * @return the ring
     * @throws IllegalArgumentException if an id or a key's length is bad, or the current key is not among them
     */
    static KeyRing of(String currentKeyId, Map<String, byte[]> keys) {
        return new FixedKeyRing(currentKeyId, keys);
    }
}
