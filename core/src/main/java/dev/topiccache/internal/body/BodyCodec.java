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

    /** Comes before a tombstone's headers. No header starts with it, as it would be the length of an empty name. */
    private static final byte TOMBSTONE = 0;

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
        byte[] headers = encodeHeaders(contents);
        if (encryptionKeyId == null) {
            return new Body(headers, contents.payload(), null);
        }
        int headerBytes = headers == null ? 0 : headers.length;
        ByteBuffer plain = ByteBuffer.allocate(Integer.BYTES + headerBytes + contents.payload().length);
        plain.putInt(headerBytes);
        if (headers != null) {
            plain.put(headers);
        }
        // The store must know a tombstone to judge an expected sequence, so its mark is repeated in the clear.
        return new Body(
                contents.tombstone() ? new byte[] {TOMBSTONE} : null,
                encryptor.encrypt(
                        encryptionKeyId,
                        id,
                        topic,
                        plain.put(contents.payload()).array()),
                encryptionKeyId);
    }

    private static byte @Nullable [] encodeHeaders(Contents contents) {
        if (!contents.tombstone()) {
            return contents.headers().isEmpty() ? null : HeaderFormat.encode(contents.headers());
        }
        byte[] headers = HeaderFormat.encode(contents.headers());
        return ByteBuffer.allocate(1 + headers.length)
                .put(TOMBSTONE)
                .put(headers)
                .array();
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
                return headers == null
                        ? new Contents(Map.of(), body.payload(), false)
                        : contents(ByteBuffer.wrap(headers), body.payload());
            }
            byte[] plain = decrypt(keyId, id, topic, body.payload());
            int headerBytes = ByteBuffer.wrap(plain).getInt();
            Contents contents = contents(
                    ByteBuffer.wrap(plain, Integer.BYTES, headerBytes),
                    Arrays.copyOfRange(plain, Integer.BYTES + headerBytes, plain.length));
            if (body.isTombstone() && !contents.tombstone()) {
                throw new DamagedRowException(id, "it is marked as a tombstone, but was not encrypted as one");
            }
            return contents;
        } catch (BufferUnderflowException e) {
            throw new DamagedRowException(id, "its headers cannot be read");
        }
    }

    private static Contents contents(ByteBuffer headers, byte[] payload) {
        // Beside a payload the mark is left in place, where it makes the headers unreadable.
        boolean tombstone =
                payload.length == 0 && headers.hasRemaining() && headers.get(headers.position()) == TOMBSTONE;
        headers.position(headers.position() + (tombstone ? 1 : 0));
        return new Contents(HeaderFormat.decode(headers), payload, tombstone);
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
