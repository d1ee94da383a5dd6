package dev.topiccache.internal.body;

import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.text.Checks;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.StoreException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Turns contents into what is stored and back, under one version of the store's settings. */
public final class BodyCodec {
    /** Tells a bad row from a bad key ring, once a row has failed to open. */
    @FunctionalInterface
    public interface KeyCheck {
        /** Returns whether the store ever had a key of this id, and then fails unless this node has that very key. */
        boolean isKnown(String keyId);
    }

    private final Encryptor encryptor;
    private final KeyCheck keyCheck;
    private final @Nullable String encryptionKeyId;
    private final boolean plainRows;

    /**
     * Makes a codec.
     *
     * @param encryptionKeyId the key that encrypts new rows, or null in a plain store
     * @param plainRows whether plain rows may exist. If not, one is a forgery
     */
    public BodyCodec(Encryptor encryptor, @Nullable String encryptionKeyId, boolean plainRows, KeyCheck keyCheck) {
        this.keyCheck = keyCheck;
        this.encryptor = encryptor;
        this.encryptionKeyId = encryptionKeyId;
        this.plainRows = plainRows;
    }

    public Body encode(String id, String topic, Contents contents) {
        byte[] headers = contents.headers().isEmpty() ? null : HeaderFormat.encode(contents.headers());
        if (encryptionKeyId == null) {
            return new Body(headers, contents.payload(), null);
        }
        int headerBytes = headers == null ? 0 : headers.length;
        ByteBuffer plain = ByteBuffer.allocate(Integer.BYTES + headerBytes + contents.payload().length);
        plain.putInt(headerBytes);
        if (headers != null) {
            plain.put(headers);
        }
        return new Body(
                null,
                encryptor.encrypt(
                        encryptionKeyId,
                        id,
                        topic,
                        plain.put(contents.payload()).array()),
                encryptionKeyId);
    }

    /**
     * Reads a stored body.
     *
     * @throws DamagedRowException if it is not what was written
     * @throws TopicCacheException if this node's key for it is missing or wrong
     */
    public Contents decode(String id, String topic, Body body) {
        try {
            String keyId = body.keyId();
            byte[] headers = body.headers();
            if (keyId == null) {
                if (!plainRows) {
                    throw new DamagedRowException(id, "it is plain, but every row of this store was encrypted");
                }
                return new Contents(
                        headers == null ? Map.of() : HeaderFormat.decode(ByteBuffer.wrap(headers)), body.payload());
            }
            byte[] plain = decrypt(keyId, id, topic, body.payload());
            int headerBytes = ByteBuffer.wrap(plain).getInt();
            return new Contents(
                    HeaderFormat.decode(ByteBuffer.wrap(plain, Integer.BYTES, headerBytes)),
                    Arrays.copyOfRange(plain, Integer.BYTES + headerBytes, plain.length));
        } catch (BufferUnderflowException e) {
            throw new DamagedRowException(id, "its headers cannot be read");
        }
    }

    /** A damaged row gets set aside or becomes a dead letter, which a good one must not because of one node's ring. */
    private byte[] decrypt(String keyId, String id, String topic, byte[] encrypted) {
        try {
            return encryptor.decrypt(keyId, id, topic, encrypted);
        } catch (TopicCacheException failure) {
            boolean known;
            try {
                known = keyCheck.isKnown(keyId);
            } catch (StoreException e) {
                throw e;
            } catch (TopicCacheException e) {
                throw unreadable(id, e);
            }
            if (!known) {
                throw new DamagedRowException(
                        id, "it names key " + Encryptor.quoted(keyId) + ", which the store never had");
            }
            throw failure instanceof DamagedRowException ? failure : unreadable(id, failure);
        }
    }

    private static TopicCacheException unreadable(String id, TopicCacheException cause) {
        return new TopicCacheException(
                "message " + Checks.printable(id, 40) + " cannot be read: " + cause.getMessage(), cause);
    }
}
