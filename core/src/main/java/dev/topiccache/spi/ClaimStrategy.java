package dev.topiccache.spi;

import java.util.ArrayList;
import java.util.List;

/** Leases on waiting messages that need a dispatcher. A claim is a random number that fences whoever held it before. */
public interface ClaimStrategy {
    /**
     * Claims rows that are due and neither leased nor set aside, earliest first. Concurrent claims get disjoint rows.
     * Each becomes {@code DISPATCHING} and counts one more attempt.
     *
     * @param claim a random number other than 0
     * @param maxRows how many at most
     * @param lease how long until they can be claimed again
     * @return the rows as they are now
     */
    List<WaitingTable.Row> claim(long claim, int maxRows, long lease);

    /**
     * Claims as {@link #claim(long, int, long)} does, but ends with the row that reaches a number of bytes. The default
     * claims eight rows at a time, and so can go seven rows further.
     *
     * @param claim a random number other than 0
     * @param maxRows how many at most
     * @param maxBytes stop once the rows have this many bytes
     * @param lease how long until they can be claimed again
     * @return the rows as they are now
     */
    default List<WaitingTable.Row> claim(long claim, int maxRows, long maxBytes, long lease) {
        List<WaitingTable.Row> rows = new ArrayList<>();
        for (long bytes = 0; rows.size() < maxRows && bytes < maxBytes; ) {
            int wanted = Math.min(8, maxRows - rows.size());
            List<WaitingTable.Row> some = claim(claim, wanted, lease);
            rows.addAll(some);
            if (some.size() < wanted) {
                break;
            }
            bytes += some.stream()
                    .mapToLong(row -> row.content().body().length())
                    .sum();
        }
        return rows;
    }

    /**
     * Gives up a row after a failed dispatch, unless its claim is another. One that was replaced meanwhile is deleted.
     *
     * @param position the row's position
     * @param claim its claim
     * @param delay how long until it can be claimed again
     * @param error why it failed
     */
    void release(long position, long claim, long delay, String error);
}
