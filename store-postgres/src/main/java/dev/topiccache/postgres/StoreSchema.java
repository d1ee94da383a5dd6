package dev.topiccache.postgres;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;

/** A store's schema, and the names that follow from it. */
record StoreSchema(String name) {
    String quoted() {
        return '"' + name.replace("\"", "\"\"") + '"';
    }

    /** Returns the qualified name of one of the store's objects. */
    String qualified(String object) {
        return quoted() + ".topiccache_" + object;
    }

    /** Returns an advisory lock's key. Those are shared by the whole database, so each names its schema. */
    long lockKey(String purpose) {
        try {
            byte[] text = ("topiccache " + purpose + " " + name).getBytes(UTF_8);
            return ByteBuffer.wrap(MessageDigest.getInstance("SHA-256").digest(text))
                    .getLong();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException("every JVM has SHA-256", e);
        }
    }

    String channel() {
        return "topiccache_" + Long.toHexString(lockKey("channel"));
    }
}
