package dev.topiccache.internal.text;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A tree of topic patterns with values, so that matching a topic costs about the number of patterns that fit it.
 * Concurrent reads are safe while nobody changes it.
 *
 * <p>A node stands for a whole run of levels in which no patterns part, and points into one pattern's text for it. So
 * there are at most two nodes for each pattern, however many levels it has.
 */
public final class TopicPatterns<V> {
    private final Level<V> root = new Level<>("", -1);

    public static boolean hasWildcard(String pattern) {
        return literalPrefix(pattern).length() < pattern.length();
    }

    /** Tells whether the character at an index is a whole level that is a wildcard. */
    static boolean isWildcardAt(String pattern, int index) {
        char c = pattern.charAt(index);
        return (c == '*' || c == '>')
                && (index == 0 || pattern.charAt(index - 1) == '.')
                && endsLevel(pattern, index + 1);
    }

    /** Returns what stands before the first wildcard level, with its last dot; the whole text if there is none. */
    public static String literalPrefix(String pattern) {
        int start = 0;
        while (start < pattern.length()) {
            int end = levelEnd(pattern, start);
            if (end - start == 1 && (pattern.charAt(start) == '*' || pattern.charAt(start) == '>')) {
                return pattern.substring(0, start);
            }
            start = end + 1;
        }
        return pattern;
    }

    /** Tells whether every topic that fits {@code narrow} also fits {@code wide}. */
    public static boolean covers(String wide, String narrow) {
        return fits(wide, 0, wide.length(), narrow, 0) == narrow.length();
    }

    public void add(String pattern, V value) {
        Level<V> node = root;
        while (node.end < pattern.length()) {
            int start = node.end + 1;
            String level = levelAt(pattern, start);
            Level<V> child = node.child(level);
            if (child == null) {
                child = new Level<>(pattern, pattern.length());
                node.put(level, child);
            }
            int shared = sharedEnd(child, pattern, start);
            if (shared < child.end) {
                Level<V> fork = new Level<>(pattern, shared);
                fork.put(levelAt(child.text, shared + 1), child);
                node.put(level, fork);
                child = fork;
            }
            node = child;
        }
        if (node.values == null) {
            node.values = new LinkedHashSet<>(2);
        }
        node.values.add(value);
    }

    /** Returns where the last level ends that a node and a pattern share. They share the one at {@code start}. */
    private static int sharedEnd(Level<?> node, String pattern, int start) {
        int end = start;
        while (end < node.end && end < pattern.length() && node.text.charAt(end) == pattern.charAt(end)) {
            end++;
        }
        return endsLevel(node.text, end) && endsLevel(pattern, end) ? end : pattern.lastIndexOf('.', end - 1);
    }

    public void remove(String pattern, V value) {
        remove(root, pattern, value);
    }

    private void remove(Level<V> node, String pattern, V value) {
        if (node.end == pattern.length()) {
            if (node.values != null && node.values.remove(value) && node.values.isEmpty()) {
                node.values = null;
            }
            return;
        }
        String level = levelAt(pattern, node.end + 1);
        Level<V> child = node.child(level);
        if (child == null || sharedEnd(child, pattern, node.end + 1) < child.end) {
            return;
        }
        remove(child, pattern, value);
        if (child.values == null && child.children == null) {
            node.remove(level);
        } else if (child.values == null && child.children != null && child.children.size() == 1) {
            node.put(level, child.children.values().iterator().next());
        }
    }

    /** Offers the value of each pattern that fits the topic, until {@code test} accepts one. */
    public boolean anyMatch(String topic, Predicate<? super V> test) {
        return anyMatchBelow(root, topic, 0, test);
    }

    private boolean anyMatchBelow(Level<V> node, String topic, int start, Predicate<? super V> test) {
        if (node.children == null) {
            return false;
        }
        if (anyMatchThrough(node, ">", topic, start, test) || anyMatchThrough(node, "*", topic, start, test)) {
            return true;
        }
        // A text with wildcards of its own would otherwise take each such branch twice, at every level.
        return (start == topic.length() || !isWildcardAt(topic, start))
                && anyMatchThrough(node, levelAt(topic, start), topic, start, test);
    }

    private boolean anyMatchThrough(Level<V> parent, String level, String topic, int start, Predicate<? super V> test) {
        Level<V> node = parent.child(level);
        if (node == null) {
            return false;
        }
        int end = fits(node.text, parent.end + 1, node.end, topic, start);
        return end == topic.length() ? node.anyValue(test) : end >= 0 && anyMatchBelow(node, topic, end + 1, test);
    }

    /**
     * Lays the pattern's levels between {@code from} and {@code to} over those of a text from {@code start} on.
     *
     * @return where the last of them ends in the text, or -1 if they do not fit
     */
    private static int fits(String pattern, int from, int to, String text, int start) {
        int at = start;
        for (int i = from; i < to; i++) {
            char c = pattern.charAt(i);
            if (!isWildcardAt(pattern, i)) {
                if (at == text.length() || text.charAt(at++) != c) {
                    return -1;
                }
            } else if (c == '>') {
                return text.length();
            } else if (at == text.length() - 1 && text.charAt(at) == '>') {
                // The text is a pattern too, and stands for more levels than this one.
                return -1;
            } else {
                while (!endsLevel(text, at)) {
                    at++;
                }
            }
        }
        return endsLevel(text, at) ? at : -1;
    }

    private static boolean endsLevel(String text, int index) {
        return index == text.length() || text.charAt(index) == '.';
    }

    private static String levelAt(String text, int start) {
        return text.substring(start, levelEnd(text, start));
    }

    private static int levelEnd(String text, int start) {
        int dot = text.indexOf('.', start);
        return dot < 0 ? text.length() : dot;
    }

    /** The patterns that begin with the levels of {@code text} before {@code end}. */
    private static final class Level<V> {
        final String text;
        final int end;
        /** By the first level that they add. */
        @Nullable
        Map<String, Level<V>> children;
        /** Of the pattern that ends here. */
        @Nullable
        Set<V> values;

        Level(String text, int end) {
            this.text = text;
            this.end = end;
        }

        @Nullable
        Level<V> child(String level) {
            return children == null ? null : children.get(level);
        }

        void put(String level, Level<V> child) {
            if (children == null) {
                children = new HashMap<>(4);
            }
            children.put(level, child);
        }

        void remove(String level) {
            if (children != null && children.remove(level) != null && children.isEmpty()) {
                children = null;
            }
        }

        boolean anyValue(Predicate<? super V> test) {
            if (values != null) {
                for (V value : values) {
                    if (test.test(value)) {
                        return true;
                    }
                }
            }
            return false;
        }
    }
}
