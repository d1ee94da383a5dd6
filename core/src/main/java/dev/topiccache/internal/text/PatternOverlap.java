package dev.topiccache.internal.text;

import java.util.Optional;

/** Which topics two patterns have in common. */
public final class PatternOverlap {
    private PatternOverlap() {}

    /** Returns the pattern of the topics that fit both, if there are any. A topic's name is a pattern too. */
    public static Optional<String> of(String first, String second) {
        String[] left = first.split("\\.", -1);
        String[] right = second.split("\\.", -1);
        String[] common = (left.length > right.length ? left : right).clone();
        for (int i = 0; i < Math.min(left.length, right.length); i++) {
            if (left[i].equals(">") || right[i].equals(">")) {
                common[i] = left[i].equals(">") ? right[i] : left[i];
                return Optional.of(String.join(".", common));
            }
            if (!left[i].equals(right[i]) && !left[i].equals("*") && !right[i].equals("*")) {
                return Optional.empty();
            }
            common[i] = left[i].equals("*") ? right[i] : left[i];
        }
        return left.length == right.length ? Optional.of(String.join(".", common)) : Optional.empty();
    }
}
