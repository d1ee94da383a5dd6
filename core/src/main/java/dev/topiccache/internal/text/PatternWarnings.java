package dev.topiccache.internal.text;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Warns once of each mistyped pattern. Patterns can come from a host's clients, so it gives up after a few hundred. */
public final class PatternWarnings {
    private static final int MAX_WARNINGS = 256;

    private final Consumer<String> log;
    // Guarded by itself.
    private final Set<String> warnedOf = new HashSet<>();

    public PatternWarnings(Consumer<String> log) {
        this.log = log;
    }

    /** Refuses a bad pattern, warns of a doubtful one, and returns it. */
    public String checked(String pattern) {
        List<String> meant = PatternTypos.probablyMeant(Checks.pattern(pattern));
        if (meant.isEmpty()) {
            return pattern;
        }
        boolean last;
        synchronized (warnedOf) {
            if (warnedOf.size() == MAX_WARNINGS || !warnedOf.add(pattern)) {
                return pattern;
            }
            last = warnedOf.size() == MAX_WARNINGS;
        }
        log.accept(doubt(pattern, meant) + (last ? ". Further patterns like it are not logged" : ""));
        return pattern;
    }

    /** Refuses a bad pattern, and a doubtful one too. */
    public static void refuseIfDoubtful(String pattern) {
        List<String> meant = PatternTypos.probablyMeant(Checks.pattern(pattern));
        if (!meant.isEmpty()) {
            throw new IllegalArgumentException(doubt(pattern, meant));
        }
    }

    private static String doubt(String pattern, List<String> meant) {
        return "The topic pattern " + quoted(pattern) + " is probably meant to be "
                + meant.stream().map(PatternWarnings::quoted).collect(Collectors.joining(" and "))
                + ". Only a * or > that is a whole level between dots is a wildcard; all else matches only itself";
    }

    private static String quoted(String pattern) {
        return '"' + Checks.printable(pattern, 2 * Checks.MAX_NAME_BYTES) + '"';
    }
}
