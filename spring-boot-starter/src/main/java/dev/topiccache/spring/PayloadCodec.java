package dev.topiccache.spring;

import java.io.IOException;
import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/** Turns objects into payloads and back. The default writes JSON with the application's mapper. Must be thread-safe. */
public interface PayloadCodec {
    /**
     * Writes an object.
     *
     * @param value the object
     * @return the payload
     * @throws IOException if it cannot be written
     */
    byte[] write(Object value) throws IOException;

    /**
     * Reads a payload. Any exception, and null, say that it cannot be read.
     *
     * @param payload the payload
     * @param type the type of the listener's parameter
     * @return an object of that type
     * @throws IOException if it cannot be read
     */
    @Nullable
    Object read(byte[] payload, Type type) throws IOException;
}
