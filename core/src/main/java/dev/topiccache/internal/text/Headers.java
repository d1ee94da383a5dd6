package dev.topiccache.internal.text;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A draft's headers. Immutable and thread-safe. They are a balanced search tree (an AA tree), so adding one copies a
 * path and shares the rest, where copying a map each time would make a long chain of additions quadratic.
 */
public final class Headers {
    public static final Headers NONE = new Headers(null, 0, 0);
    private static final int MAX_BYTES = 64 << 10;

    private final @Nullable Branch root;
    private final int count;
    private final int bytes;
    // Built on first use. Threads that race build equal maps.
    private volatile @Nullable Map<String, String> map;

    private Headers(@Nullable Branch root, int count, int bytes) {
        this.root = root;
        this.count = count;
        this.bytes = bytes;
    }

    /** Returns the UTF-8 bytes of all names and values. */
    public int bytes() {
        return bytes;
    }

    /** Adds a header, or replaces the one of that name in its place. Refuses a bad one, or one that does not fit. */
    public Headers with(String name, String value) {
        Checks.name(name, "header name");
        checkSize(Checks.present(value, "header value").length());
        int size = Checks.utf8Length(name, "header name") + Checks.utf8Length(value, "header value");
        Header replaced = find(name);
        int total = bytes + size - (replaced == null ? 0 : replaced.bytes);
        checkSize(total);
        Header header = new Header(name, value, size, replaced == null ? count : replaced.position);
        return new Headers(put(root, header), replaced == null ? count + 1 : count, total);
    }

    /** Returns them unmodifiable, in the order in which they were first added. */
    public Map<String, String> asMap() {
        if (count == 0) {
            return Map.of();
        }
        Map<String, String> built = map;
        if (built == null) {
            Header[] ordered = new Header[count];
            collect(root, ordered);
            Map<String, String> values = new LinkedHashMap<>(count * 4 / 3 + 1);
            for (Header header : ordered) {
                values.put(header.name, header.value);
            }
            built = Collections.unmodifiableMap(values);
            map = built;
        }
        return built;
    }

    private static void checkSize(int bytes) {
        if (bytes > MAX_BYTES) {
            throw new IllegalArgumentException("headers are too large: the limit is 64 KiB for all names and values");
        }
    }

    private @Nullable Header find(String name) {
        Branch node = root;
        while (node != null) {
            int order = name.compareTo(node.header.name);
            if (order == 0) {
                return node.header;
            }
            node = order < 0 ? node.left : node.right;
        }
        return null;
    }

    private static Branch put(@Nullable Branch node, Header header) {
        if (node == null) {
            return new Branch(header, 1, null, null);
        }
        int order = header.name.compareTo(node.header.name);
        if (order == 0) {
            return new Branch(header, node.level, node.left, node.right);
        }
        return split(skew(order < 0 ? node.withLeft(put(node.left, header)) : node.withRight(put(node.right, header))));
    }

    /** A left child may not be on its parent's level, so such a child becomes the parent. */
    private static Branch skew(Branch node) {
        Branch left = node.left;
        return left != null && left.level == node.level ? left.withRight(node.withLeft(left.right)) : node;
    }

    /** Three nodes in a row may not be on one level, so the middle one moves up. */
    private static Branch split(Branch node) {
        Branch right = node.right;
        return right != null && right.right != null && right.right.level == node.level
                ? new Branch(right.header, right.level + 1, node.withRight(right.left), right.right)
                : node;
    }

    private static void collect(@Nullable Branch node, Header[] ordered) {
        if (node != null) {
            ordered[node.header.position] = node.header;
            collect(node.left, ordered);
            collect(node.right, ordered);
        }
    }

    private record Header(String name, String value, int bytes, int position) {
        @Override
        public String toString() {
            return "Header[" + bytes + " bytes]";
        }
    }

    private record Branch(
            Header header,
            int level,
            @Nullable Branch left,
            @Nullable Branch right) {
        Branch withLeft(@Nullable Branch child) {
            return new Branch(header, level, child, right);
        }

        Branch withRight(@Nullable Branch child) {
            return new Branch(header, level, left, child);
        }
    }
}
