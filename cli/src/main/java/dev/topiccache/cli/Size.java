package dev.topiccache.cli;

import java.util.List;
import java.util.Locale;

/** A number of bytes. */
record Size(long bytes) {
    private static final List<String> UNITS = List.of("KiB", "MiB", "GiB", "TiB");

    @Override
    public String toString() {
        if (bytes < 1024) {
            return bytes + " B";
        }
        int unit = Math.min(UNITS.size(), (63 - Long.numberOfLeadingZeros(bytes)) / 10);
        return String.format(Locale.ROOT, "%.1f %s", bytes / Math.pow(1024, unit), UNITS.get(unit - 1));
    }
}
