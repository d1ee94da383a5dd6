package dev.topiccache.cli;

import java.util.Locale;

/** A number of things. Unlike a sequence or an id, it is shown with its thousands apart. */
record Count(long value, boolean orMore) {
    Count(long value) {
        this(value, false);
    }

    /** Returns, for example, "1 letter" or "1,200 letters". */
    static String of(long value, String thing) {
        return new Count(value) + " " + thing + (value == 1 ? "" : "s");
    }

    @Override
    public String toString() {
        return String.format(Locale.ROOT, "%,d", value) + (orMore ? "+" : "");
    }
}
