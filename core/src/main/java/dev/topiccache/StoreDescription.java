package dev.topiccache;

import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;

/** Which store a cache is on, at one moment. It holds no password or key. Immutable and thread-safe. */
public interface StoreDescription {
    /** A store's part in a move. */
    enum Mode {
        /** None: it allows everything. */
        OPEN,
        /** It is being copied. It takes writes, but nothing is removed. */
        SOURCE,
        /** It has moved, or is about to have, and takes no writes. */
        SEALED,
        /** A move is filling it, and it takes no other writes. */
        DESTINATION
    }

    /** {@return the store's id, as 16 hexadecimal digits} It was made with the store, so a backup has it too. */
    String id();

    /** {@return the number of the stored format} The memory store has none. */
    OptionalInt format();

    /** {@return where the store is kept, in words for people} */
    String place();

    /** {@return what the store allows, which only a move changes} */
    Mode mode();

    /** {@return the newest epoch, as in {@link Marker#epoch()}} */
    long epoch();

    /** {@return the highest sequence so far, or 0} */
    long head();

    /** {@return the id of the key that encrypts new rows, or nothing in a plain store} */
    Optional<String> currentKeyId();

    /** {@return the ids of the keys that stored rows may need, the current one included} */
    Set<String> keyIds();
}
