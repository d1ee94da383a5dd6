package dev.topiccache.sql.internal.jdbc;

import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/**
 * Runs a query of {@link SqlBuilder#forEachMember} on a part of its list at a time. The server plans each member's
 * query by itself, and thousands of them overrun MySQL's stack.
 */
public final class Unions {
    private static final int MEMBERS_PER_STATEMENT = 128;

    private Unions() {}

    /** Returns the rows for all members. {@code call} makes the call for some of them. */
    public static <T> List<T> list(long[] members, Function<long[], Call> call, Call.Mapper<T> mapper)
            throws SQLException {
        List<T> rows = new ArrayList<>();
        for (int from = 0; from < members.length; from += MEMBERS_PER_STATEMENT) {
            rows.addAll(call.apply(partFrom(members, from)).list(mapper));
        }
        return rows;
    }

    /**
     * Like {@link #list}, for a query that finds the first row whose key is at or above a member. It gives each row
     * once, and leaves out the members whose answer it knows already.
     */
    public static <T> List<T> firstAtOrAbove(
            long[] members, Function<long[], Call> call, Call.Mapper<T> mapper, ToLongFunction<T> key)
            throws SQLException {
        long[] sorted = Arrays.stream(members).sorted().toArray();
        List<T> rows = new ArrayList<>();
        for (int from = 0; from < sorted.length; ) {
            long[] part = partFrom(sorted, from);
            List<T> found = call.apply(part).list(mapper);
            rows.addAll(found);
            long highest = found.stream().mapToLong(key).max().orElse(Long.MIN_VALUE);
            if (highest < part[part.length - 1]) {
                break;
            }
            while (from < sorted.length && sorted[from] <= highest) {
                from++;
            }
        }
        return rows;
    }

    private static long[] partFrom(long[] members, int from) {
        return Arrays.copyOfRange(members, from, Math.min(members.length, from + MEMBERS_PER_STATEMENT));
    }
}
