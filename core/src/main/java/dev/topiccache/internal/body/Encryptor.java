package dev.topiccache.internal.body;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.KeyRing;
import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.text.Checks;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReferenceArray;
import javax.crypto.AEADBadTagException;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * AES-256-GCM under derived keys.
 *
 * <p>A ring's key never encrypts. Each node draws a random 128-bit salt, derives HMAC-SHA256(key, label and salt) from
 * it, and counts nonces up under that derived key, drawing a new salt after 2^24 messages. So no nonce repeats unless a
 * salt does, however many nodes write however many messages. An encrypted value is a version byte, the salt, a 32-bit
 * count, the ciphertext and a 128-bit tag; the message's id and topic are authenticated with it.
 */
public final class Encryptor {
    private static final byte VERSION = 1;
    private static final int KEY_BYTES = 32;
    private static final int SALT_BYTES = 16;
    private static final int PREFIX_BYTES = 1 + SALT_BYTES + Integer.BYTES;
    private static final int NONCE_BYTES = 12;
    private static final int TAG_BYTES = 16;
    private static final long MESSAGES_PER_SALT = 1L << 24;
    private static final int MAX_DERIVED_KEYS = 4096;

    private final @Nullable KeyRing ring;
    private final SecureRandom random = new SecureRandom();
    private final Map<String, SecretKeySpec> ringKeys = new ConcurrentHashMap<>();
    private final Map<Salted, SecretKeySpec> derivedKeys = new ConcurrentHashMap<>();
    // Ciphers are dear to make and keep their key schedule, so they are reused. A thread-local would not be, on
    // virtual threads.
    private final AtomicReferenceArray<@Nullable Cipher> ciphers = new AtomicReferenceArray<>(16);
    private volatile @Nullable WriteSalt writing;
    // Neighbouring rows mostly share a salt.
    private volatile @Nullable Derived lastDerived;

    public Encryptor(@Nullable KeyRing ring) {
        this.ring = ring;
    }

    public boolean hasRing() {
        return ring != null;
    }

    /** Returns a value that tells keys apart and gives nothing away about them. */
    public String checkValue(String keyId) {
        return HexFormat.of().formatHex(hmac(ringKey(keyId), "topiccache check 1", new byte[0]), 0, 16);
    }

    byte[] encrypt(String keyId, String id, String topic, byte[] plain) {
        WriteSalt current = writing;
        long count = current == null ? MESSAGES_PER_SALT : current.used.getAndIncrement();
        if (current == null || count >= MESSAGES_PER_SALT || !current.salted.keyId.equals(keyId)) {
            current = new WriteSalt(new Salted(keyId, random.nextLong(), random.nextLong()), new AtomicLong(1));
            count = 0;
            writing = current;
        }
        byte[] encrypted = new byte[PREFIX_BYTES + plain.length + TAG_BYTES];
        ByteBuffer.wrap(encrypted).put(VERSION).put(current.salted.salt()).putInt((int) count);
        try {
            Cipher cipher = cipher(Cipher.ENCRYPT_MODE, current.salted, (int) count, id, topic);
            cipher.doFinal(plain, 0, plain.length, encrypted, PREFIX_BYTES);
            ciphers.set(slot(), cipher);
            return encrypted;
        } catch (GeneralSecurityException e) {
            throw unavailable(e);
        }
    }

    byte[] decrypt(String keyId, String id, String topic, byte[] encrypted) {
        ByteBuffer prefix = ByteBuffer.wrap(encrypted);
        if (encrypted.length < PREFIX_BYTES + TAG_BYTES || prefix.get() != VERSION) {
            throw new DamagedRowException(id, "it is not an encrypted value");
        }
        Salted salted = new Salted(keyId, prefix.getLong(), prefix.getLong());
        try {
            Cipher cipher = cipher(Cipher.DECRYPT_MODE, salted, prefix.getInt(), id, topic);
            byte[] plain = cipher.doFinal(encrypted, PREFIX_BYTES, encrypted.length - PREFIX_BYTES);
            ciphers.set(slot(), cipher);
            return plain;
        } catch (AEADBadTagException e) {
            throw new DamagedRowException(id, "it fails authentication under key " + quoted(keyId));
        } catch (GeneralSecurityException e) {
            throw unavailable(e);
        }
    }

    private Cipher cipher(int mode, Salted salted, int count, String id, String topic) throws GeneralSecurityException {
        SecretKeySpec key = derivedKey(salted);
        Cipher kept = ciphers.getAndSet(slot(), null);
        Cipher cipher = kept != null ? kept : Cipher.getInstance("AES/GCM/NoPadding");
        byte[] nonce = ByteBuffer.allocate(NONCE_BYTES)
                .putInt(NONCE_BYTES - Integer.BYTES, count)
                .array();
        cipher.init(mode, key, new GCMParameterSpec(TAG_BYTES * Byte.SIZE, nonce));
        // Neither can hold U+0000, so the pair has only one reading.
        cipher.updateAAD((id + '\0' + topic).getBytes(UTF_8));
        return cipher;
    }

    private int slot() {
        return (int) Thread.currentThread().getId() & (ciphers.length() - 1);
    }

    private SecretKeySpec derivedKey(Salted salted) {
        Derived last = lastDerived;
        if (last != null
                && last.salted.saltHigh == salted.saltHigh
                && last.salted.saltLow == salted.saltLow
                && last.salted.keyId.equals(salted.keyId)) {
            return last.key;
        }
        SecretKeySpec key = derivedKeys.get(salted);
        if (key == null) {
            key = new SecretKeySpec(hmac(ringKey(salted.keyId), "topiccache seal 1", salted.salt()), "AES");
            if (derivedKeys.size() >= MAX_DERIVED_KEYS) {
                derivedKeys.clear();
            }
            derivedKeys.put(salted, key);
        }
        lastDerived = new Derived(salted, key);
        return key;
    }

    private SecretKeySpec ringKey(String keyId) {
        SecretKeySpec known = ringKeys.get(keyId);
        if (known != null) {
            return known;
        }
        if (ring == null) {
            throw new TopicCacheException(
                    "the store is encrypted with key " + quoted(keyId) + ", but this node has no key ring");
        }
        Optional<byte[]> found;
        try {
            found = ring.key(keyId);
        } catch (RuntimeException e) {
            throw new TopicCacheException("the key ring failed to give key " + quoted(keyId), e);
        }
        byte[] bytes = found.orElseThrow(() -> new TopicCacheException(
                "the store is encrypted with key " + quoted(keyId) + ", which this node's key ring lacks"));
        if (bytes.length != KEY_BYTES) {
            throw new TopicCacheException("key " + quoted(keyId) + " must have 32 bytes, not " + bytes.length);
        }
        SecretKeySpec key = new SecretKeySpec(bytes, "HmacSHA256");
        ringKeys.put(keyId, key);
        return key;
    }

    private static byte[] hmac(SecretKeySpec key, String label, byte[] salt) {
        try {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(key);
            mac.update(label.getBytes(UTF_8));
            return mac.doFinal(salt);
        } catch (GeneralSecurityException e) {
            throw unavailable(e);
        }
    }

    static String quoted(String keyId) {
        return "\"" + Checks.printable(keyId, Checks.MAX_NAME_BYTES) + "\"";
    }

    private static TopicCacheException unavailable(GeneralSecurityException cause) {
        return new TopicCacheException("this JVM cannot do AES-256-GCM with HMAC-SHA256", cause);
    }

    private record Salted(String keyId, long saltHigh, long saltLow) {
        byte[] salt() {
            return ByteBuffer.allocate(SALT_BYTES)
                    .putLong(saltHigh)
                    .putLong(saltLow)
                    .array();
        }
    }

    private record Derived(Salted salted, SecretKeySpec key) {}

    private record WriteSalt(Salted salted, AtomicLong used) {}
}
