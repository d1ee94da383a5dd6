package dev.topiccache.spi;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * A message's contents as they are stored. Only core reads them.
 *
 * @param headers the encoded headers; null if there are none or they are encrypted with the payload. A tombstone's
 *     start with a zero byte, even if it is encrypted
 * @param payload the payload, or the encrypted headers and payload
 * @param keyId the id of the key that encrypted it; null if it is plain
 */
public record Body(
        byte @Nullable [] headers, byte[] payload, @Nullable String keyId) {
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Body that
                && Arrays.equals(headers, that.headers)
                && Arrays.equals(payload, that.payload)
                && Objects.equals(keyId, that.keyId);
    }

    @Override
    public int hashCode() {
        return Arrays.hashCode(payload);
    }

    @Override
    public String toString() {
        return "Body[" + length() + " bytes]";
    }

    /** {@return whether this is the body of a tombstone} */
    public boolean isTombstone() {
        return headers != null && headers.length > 0 && headers[0] == 0;
    }

    /** {@return the stored bytes} */
    public int length() {
        return payload.length + (headers == null ? 0 : headers.length);
    }
}
