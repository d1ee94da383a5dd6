package dev.topiccache.cli;

/**
 * The result of one check of a store's health.
 *
 * @param check what was checked
 * @param status how it went
 * @param detail what was found
 */
public record Finding(String check, Status status, String detail) {
    /** How a check went. */
    public enum Status {
        /** All is well. */
        OK,
        /** It deserves a look, but the store is healthy. */
        WARNING,
        /** The store is not healthy. */
        FAILED
    }
}
