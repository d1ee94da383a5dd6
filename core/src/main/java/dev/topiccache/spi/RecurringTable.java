package dev.topiccache.spi;

import dev.topiccache.ScheduledMessage;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Recurring schedules. Each is a row of the {@link WaitingTable} that never fires itself, so it is counted, purged,
 * moved and encrypted anew as those are. {@link Entry#asItem} gives that row. While one is due, the
 * {@link WaitingTable.Outlook} is {@code unsettled}, and its {@code nextDue} is no later than any entry's next time.
 */
public interface RecurringTable {
    /** The claim that tells such a row from others. No node claims with an even number. */
    long CLAIM = 4;

    /**
     * {@return the schedule with a name, if there is one}
     *
     * @param name its name
     */
    Optional<Entry> find(String name);

    /**
     * Lists schedules by name.
     *
     * @param afterName the name to go on after, or empty text
     * @param maxRows how many at most
     * @param maxBytes stop once this many bytes were read
     * @return the schedules
     */
    List<Entry> list(String afterName, int maxRows, long maxBytes);

    /** {@return how many schedules there are} */
    long count();

    /**
     * Reads the schedules that are due, earliest first.
     *
     * @param maxRows how many at most
     * @param maxBytes stop once this many bytes were read
     * @return the schedules
     */
    List<Entry> due(int maxRows, long maxBytes);

    /**
     * Stores a schedule at a new position, in place of the one with its name.
     *
     * @param settingsVersion the settings that it was prepared under; if they have moved on, it fails as {@code STALE}
     * @param expected what was read under that name, or null if there was none
     * @param entry the schedule, whose position is ignored
     * @return false, with nothing changed, unless what is stored {@linkplain Entry#isSameAs is the same as} expected
     */
    boolean put(long settingsVersion, @Nullable Entry expected, Entry entry);

    /**
     * Moves schedules on in one transaction. A step does nothing unless its schedule is stored as it was read. Otherwise
     * it sets the next time and adds its occurrence, which replaces the rows with its schedule key. The occurrence is
     * available no later than any row that it deletes so, and thus keeps their turn.
     *
     * @param settingsVersion the settings that they were prepared under; if they have moved on, it fails as {@code STALE}
     * @param steps one for each schedule
     * @return how many were taken
     */
    int advance(long settingsVersion, List<Step> steps);

    /**
     * Deletes a schedule.
     *
     * @param name its name
     * @return whether there was one
     */
    boolean delete(String name);

    /** A stored schedule. Immutable. */
    final class Entry {
        // No idempotency key of a host's holds a control character, so none can be taken for a name.
        private static final String NAME_PREFIX = "\t";

        private final Transfer.WaitingItem item;

        private Entry(Transfer.WaitingItem item) {
            this.item = item;
        }

        /**
         * Makes a schedule to store.
         *
         * @param name its name
         * @param template its message, with an id of its own and no keys
         * @param rule when and how it fires, which only core reads
         * @param nextAt its next time
         * @return the schedule, at position 0
         */
        public static Entry of(String name, WaitingTable.Content template, String rule, long nextAt) {
            WaitingTable.Content content = new WaitingTable.Content(
                    template.id(), template.topic(), template.body(), template.ttl(), keyOf(name), null);
            // A row that is due at once is not listed, cancelled or replaced.
            WaitingTable.Row row =
                    new WaitingTable.Row(0, content, WaitingTable.AT_ONCE, ScheduledMessage.State.WAITING, 0, rule);
            return new Entry(new Transfer.WaitingItem(row, true, nextAt, CLAIM, false));
        }

        /**
         * {@return the schedule that a row is}
         *
         * @param item a row whose claim is {@link #CLAIM}
         */
        public static Entry of(Transfer.WaitingItem item) {
            return new Entry(item);
        }

        /**
         * {@return the idempotency key of a schedule's row} These keys sort as the names do, and before all others.
         *
         * @param name the schedule's name
         */
        public static String keyOf(String name) {
            return NAME_PREFIX + name;
        }

        /** {@return its row, which is available at its next time and has its rule in place of an error} */
        public Transfer.WaitingItem asItem() {
            return item;
        }

        /** {@return its name} */
        public String name() {
            return Objects.requireNonNullElse(item.row().content().idempotencyKey(), NAME_PREFIX)
                    .substring(NAME_PREFIX.length());
        }

        /** {@return when and how it fires} */
        public String rule() {
            return Objects.requireNonNullElse(item.row().lastError(), "");
        }

        /** {@return its next time} */
        public long nextAt() {
            return item.availableAt();
        }

        /** {@return its row's position} */
        public long position() {
            return item.key();
        }

        /**
         * {@return whether two readings are of one schedule that was neither replaced nor moved on between them}
         *
         * @param other the other reading, or null if that found none
         */
        public boolean isSameAs(@Nullable Entry other) {
            return other != null && position() == other.position() && nextAt() == other.nextAt();
        }
    }

    /** Moves one schedule on. Immutable. */
    final class Step {
        private final Entry entry;
        private final long nextAt;
        private final WaitingTable.@Nullable NewRow occurrence;

        /**
         * Makes a step.
         *
         * @param entry the schedule, as it was read
         * @param nextAt its new next time
         * @param occurrence the message to add, with a fixed due time and a new id, or null
         */
        public Step(Entry entry, long nextAt, WaitingTable.@Nullable NewRow occurrence) {
            this.entry = entry;
            this.nextAt = nextAt;
            this.occurrence = occurrence;
        }

        /** {@return the schedule, as it was read} */
        public Entry entry() {
            return entry;
        }

        /** {@return its new next time} */
        public long nextAt() {
            return nextAt;
        }

        /** {@return the message to add, if any} */
        public Optional<WaitingTable.NewRow> occurrence() {
            return Optional.ofNullable(occurrence);
        }
    }
}
