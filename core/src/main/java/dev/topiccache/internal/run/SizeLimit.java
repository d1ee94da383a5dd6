package dev.topiccache.internal.run;

/** A limit on both the number of messages and their bytes. */
public record SizeLimit(int messages, long bytes) {}
