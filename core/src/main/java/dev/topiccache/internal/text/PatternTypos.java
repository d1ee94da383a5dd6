package dev.topiccache.internal.text;

import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/**
 * Recognises wildcards that are typed as other systems or keyboards have them. Such text is a valid name, so it matches
 * only itself. Names that merely hold such a character, like {@code c++}, {@code a*b} or {@code <html>}, are left alone.
 */
final class PatternTypos {
    // Spaces of every kind, and what is invisible: byte order marks, zero-width and direction marks, emoji selectors.
    private static final String BLANK = "[\\p{Z}\\p{Cf}\\uFE0F]";
    private static final String STAR = "[*\\uFF0A\\uFE61\\u2217\\u2731]";
    private static final String ANGLE = "(?:[>\\uFF1E\\uFE65\\u203A]|&gt;)";
    private static final String HASH = "[#\\uFF03]";
    private static final String PLUS = "[+\\uFF0B]";
    private static final String WILDCARD = "(?:" + STAR + "++|" + ANGLE + "|" + HASH + "|" + PLUS + ")";
    private static final String SEPARATOR = "[/:\\uFF0E\\u3002]";

    private static final Pattern LIST = Pattern.compile("(?<=\\.[*>])(?:" + BLANK + "|[,;|])++(?=[^.])");
    private static final Pattern WRAPPING = Pattern.compile(
            "^(?:" + BLANK + "|[\"'`\\u201C\\u2018])++|(?:" + BLANK + "|[\"'`\\u201D\\u2019,]|(?<!&gt);)++$");
    private static final Pattern REGEX = Pattern.compile("\\^?(.+)\\\\\\.\\.[*+]\\$?");
    private static final Pattern OTHER_SEPARATOR = Pattern.compile(SEPARATOR);
    private static final Pattern SEPARATED_WILDCARD = Pattern.compile(
            SEPARATOR + WILDCARD + "(?:" + SEPARATOR + "|$)|^(?:" + STAR + "|" + PLUS + ")" + SEPARATOR);
    private static final Pattern BLANKS = Pattern.compile(BLANK);
    private static final Pattern ONE_LEVEL = Pattern.compile(STAR + "|" + PLUS);
    private static final Pattern MANY_LEVELS = Pattern.compile(HASH + "|(?:" + STAR + "|" + ANGLE + ")++");
    private static final Pattern LEADING_STAR = Pattern.compile("^" + STAR + "++[-_]?(?=[\\p{L}\\p{N}])");
    private static final Pattern TRAILING_STAR = Pattern.compile("(?<=[\\p{L}\\p{N}])[-_ ]?" + STAR + "++$");
    private static final Pattern TRAILING_ANGLE = Pattern.compile("(?<=[\\p{L}\\p{N}]) ?" + ANGLE + "$");

    private PatternTypos() {}

    /** Returns the patterns that were probably meant, or none if the text looks as if it means what it says. */
    static List<String> probablyMeant(String pattern) {
        if (isOrdinary(pattern)) {
            return List.of();
        }
        List<String> meant = Arrays.stream(LIST.split(pattern))
                .map(PatternTypos::corrected)
                .filter(part -> !part.isEmpty())
                .toList();
        return meant.equals(List.of(pattern)) || meant.stream().noneMatch(TopicPatterns::hasWildcard)
                ? List.of()
                : meant;
    }

    /** Spares nearly every pattern the regular expressions. */
    private static boolean isOrdinary(String pattern) {
        for (int i = 0; i < pattern.length(); i++) {
            char c = pattern.charAt(i);
            if (!Character.isLetterOrDigit(c) && ".-_%".indexOf(c) < 0 && !TopicPatterns.isWildcardAt(pattern, i)) {
                return false;
            }
        }
        return true;
    }

    private static String corrected(String pattern) {
        String text = WRAPPING.matcher(pattern).replaceAll("");
        if (REGEX.matcher(text).matches()) {
            text = REGEX.matcher(text).replaceFirst("$1.>").replace("\\.", ".");
        }
        if (SEPARATED_WILDCARD.matcher(text).find()) {
            text = OTHER_SEPARATOR.matcher(text).replaceAll(".");
        }
        boolean bracketed = text.contains("<") || text.contains("&lt;");
        String[] levels = text.split("\\.", -1);
        for (int i = 0; i < levels.length; i++) {
            levels[i] = correctedLevel(levels[i], i == levels.length - 1, bracketed);
        }
        return String.join(".", levels);
    }

    private static String correctedLevel(String level, boolean last, boolean bracketed) {
        String visible = BLANKS.matcher(level).replaceAll("");
        String many = last ? ">" : "*";
        if (ONE_LEVEL.matcher(visible).matches()) {
            return "*";
        }
        if (MANY_LEVELS.matcher(visible).matches()) {
            return many;
        }
        String text = LEADING_STAR.matcher(level).replaceFirst("*.");
        text = TRAILING_STAR.matcher(text).replaceFirst("." + many);
        return last && !bracketed ? TRAILING_ANGLE.matcher(text).replaceFirst(".>") : text;
    }
}
