package dev.topiccache.cli;

import java.lang.Character.UnicodeScript;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Set;

/** Makes stored text fit for a terminal, where a control character could move the cursor or change what is shown. */
final class SafeText {
    private static final int JOINER = 0x200D;
    private static final Set<UnicodeScript> WIDE_SCRIPTS =
            EnumSet.of(UnicodeScript.HAN, UnicodeScript.HANGUL, UnicodeScript.HIRAGANA, UnicodeScript.KATAKANA);

    private SafeText() {}

    /** Writes control characters, line breaks and invisible marks as escapes. */
    static String line(String text) {
        StringBuilder safe = new StringBuilder(text.length());
        text.codePoints().forEach(point -> {
            switch (point) {
                case '\n' -> safe.append("\\n");
                case '\r' -> safe.append("\\r");
                case '\t' -> safe.append("\\t");
                default -> {
                    if (isHidden(point)) {
                        safe.append(String.format(Locale.ROOT, point < 0x100 ? "\\x%02x" : "\\u{%x}", point));
                    } else {
                        safe.appendCodePoint(point);
                    }
                }
            }
        });
        return safe.toString();
    }

    private static boolean isHidden(int point) {
        return switch (Character.getType(point)) {
            case Character.CONTROL, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR, Character.SURROGATE ->
                true;
            case Character.FORMAT -> point != JOINER;
            default -> false;
        };
    }

    /** Returns how many cells of a terminal a safe line takes. */
    static int width(String line) {
        return line.codePoints().map(SafeText::cells).sum();
    }

    /** Shortens a safe line to a width, and marks where it did. */
    static String cut(String line, int width) {
        if (width(line) <= width) {
            return line;
        }
        int end = 0;
        for (int used = cells(line.codePointAt(0)); used < width; used += cells(line.codePointAt(end))) {
            end = line.offsetByCodePoints(end, 1);
        }
        return line.substring(0, end) + "…";
    }

    private static int cells(int point) {
        if (point < 0x300) {
            return 1;
        }
        if (point == JOINER || Character.getType(point) == Character.NON_SPACING_MARK) {
            return 0;
        }
        boolean wide = WIDE_SCRIPTS.contains(UnicodeScript.of(point))
                || (point >= 0x3000 && point <= 0x30FF)
                || (point >= 0xFF01 && point <= 0xFF60)
                || (point >= 0x1F300 && point <= 0x1FAFF);
        return wide ? 2 : 1;
    }
}
