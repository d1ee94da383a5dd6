package dev.topiccache.spi;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.LongFunction;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Consumers and their unacknowledged deliveries. An <em>item</em> is a message's sequence, or the negated id of a
 * redriven dead letter.
 */
public interface ConsumerTable {
    /** The expected lease of a step that adds an item. */
    long ABSENT = -1;

    /** Where {@link Status#redriven()} stops counting. */
    int MAX_REDRIVEN_COUNT = 10_000;

    /**
     * Creates a consumer.
     *
     * @param row the consumer
     * @return false if one of that name exists
     */
    boolean create(Row row);

    /**
     * {@return a consumer}
     *
     * @param name its name
     */
    Optional<Status> find(String name);

    /**
     * {@return those of some consumers that exist, in no order}
     *
     * @param names up to 1,000 different names
     */
    default List<Status> findAll(List<String> names) {
        return names.stream().flatMap(name -> find(name).stream()).toList();
    }

    /**
     * {@return consumers by name}
     *
     * @param after the name to go on after; empty at the start
     * @param limit how many at most
     */
    List<Status> list(String after, int limit);

    /** {@return how many consumers there are} */
    long count();

    /**
     * {@return a consumer's unacknowledged items, lowest first}
     *
     * @param name its name
     * @param availableBy only those that can be delivered again by this time
     * @param limit how many at most
     */
    List<Pending> pending(String name, long availableBy, int limit);

    /**
     * {@return a page of a consumer's unacknowledged items, lowest first}
     *
     * @param name its name
     * @param afterItem the item to go on after; {@link Long#MIN_VALUE} at the start
     * @param limit how many at most
     */
    default List<Pending> pendingAfter(String name, long afterItem, int limit) {
        return pending(name, Long.MAX_VALUE, Integer.MAX_VALUE).stream()
                .filter(item -> item.item() > afterItem)
                .limit(limit)
                .toList();
    }

    /**
     * Reads some of a consumer's items that can be delivered again. A store should give the first in {@link
     * Pending#BY_AVAILABILITY}, at a cost that does not grow with those that wait. The default gives the lowest.
     *
     * @param name its name
     * @param availableBy only those that can be delivered again by this time
     * @param limit how many at most
     * @return the items; fewer than the limit only if there are no others
     */
    default List<Pending> due(String name, long availableBy, int limit) {
        return pending(name, availableBy, limit);
    }

    /**
     * Applies a change in one transaction. Changes of one consumer take turns. The store calls
     * {@link Change#checkCurrent}, and then writes the replacement and the {@link Change#effects}.
     *
     * @param change the change
     * @return the items whose steps were applied; none if the consumer does not exist
     */
    Set<Long> apply(Change change);

    /**
     * Replaces a consumer's definition, and raises its version.
     *
     * @param name its name
     * @param definition its new definition
     * @param expected the definition that must be stored
     * @param progress a new place, which also forgets its items; or null to keep both. Redriven letters stay redriven
     * @return false if it does not exist, or has another definition
     */
    boolean redefine(String name, String definition, String expected, @Nullable String progress);

    /**
     * Deletes a consumer and its items. Its redriven letters become dead again.
     *
     * @param name its name
     * @return whether it existed
     */
    boolean delete(String name);

    /**
     * A consumer.
     *
     * @param name its name
     * @param version a number that every replacement of the row raises by one
     * @param definition its topics and options, which only core reads
     * @param progress its place in the log, which only core reads
     */
    record Row(String name, long version, String definition, String progress) {}

    /**
     * A consumer with a summary of its items, all from one moment. What there is none of is {@link Long#MAX_VALUE}.
     *
     * @param row the consumer
     * @param pending how many items it has
     * @param redelivered how many of them have more than one attempt
     * @param lowestSequence the lowest of them that is a sequence
     * @param nextAvailable when the first of them can be delivered again
     * @param nextExpiry when the first of them expires
     * @param redriven how many of its letters are redriven and not items yet, up to {@link #MAX_REDRIVEN_COUNT}
     */
    record Status(
            Row row,
            long pending,
            long redelivered,
            long lowestSequence,
            long nextAvailable,
            long nextExpiry,
            long redriven) {}

    /**
     * An unacknowledged item.
     *
     * @param item the item
     * @param attempts how often it was delivered
     * @param availableAt when it can be delivered again. In a {@link Step}, how long from the store's present time
     * @param expiresAt when its message expires
     * @param lease the random, positive number of the delivery that holds it, or 0
     * @param lastError why it last failed, if it has, after any note that only core reads
     */
    record Pending(long item, int attempts, long availableAt, long expiresAt, long lease, String lastError) {
        /** Puts the item that can be delivered again soonest first, and of two such the lower. */
        public static final Comparator<Pending> BY_AVAILABILITY =
                Comparator.comparingLong(Pending::availableAt).thenComparingLong(Pending::item);

        /**
         * {@return a step's item as it is to be stored}
         *
         * @param now the store's time
         */
        public Pending from(long now) {
            return new Pending(item, attempts, now + availableAt, expiresAt, lease, lastError);
        }
    }

    /**
     * What to do with one item. It is passed over unless the item has the expected lease.
     *
     * @param item the item
     * @param lease the lease that it must have, or {@link #ABSENT} if it must not be there
     * @param onlyIfAvailable whether it is also passed over if the item cannot be delivered again yet
     * @param next what the item becomes; null deletes it, and with it the redriven letter that it stands for
     * @param letter a dead letter to add, or null. The store gives it its id and time
     */
    record Step(
            long item,
            long lease,
            boolean onlyIfAvailable,
            @Nullable Pending next,
            DeadLetterTable.@Nullable Letter letter) {
        /**
         * {@return whether this step applies}
         *
         * @param present the item as it is stored, or null
         * @param now the store's time
         */
        public boolean appliesTo(@Nullable Pending present, long now) {
            return present == null
                    ? lease == ABSENT
                    : present.lease() == lease && (!onlyIfAvailable || present.availableAt() <= now);
        }
    }

    /**
     * A change of one consumer.
     *
     * @param name its name
     * @param settingsVersion the settings that its letters were encrypted under. If it adds one and they have moved on,
     *     it fails as {@code STALE}
     * @param replacement the consumer's new version and place, or null. It fails as {@code STALE} unless the
     *     stored row has the version before that one
     * @param steps at most one for each item. Only a change with a replacement adds items
     */
    record Change(
            String name, long settingsVersion, @Nullable Row replacement, List<Step> steps) {
        /** {@return whether one of its steps has a letter} */
        public boolean addsLetter() {
            return steps.stream().anyMatch(step -> step.letter() != null);
        }

        /**
         * Checks that this change was made from what the store holds.
         *
         * @param storedVersion the version of the consumer's row
         * @param storedSettingsVersion the version of the settings
         * @throws StoreException as {@code STALE}, if it was not
         */
        public void checkCurrent(long storedVersion, long storedSettingsVersion) {
            if ((replacement != null && replacement.version() != storedVersion + 1)
                    || (settingsVersion != storedSettingsVersion && addsLetter())) {
                throw StoreException.stale();
            }
        }

        /**
         * Decides what a store must write. For each step that is returned, the store puts its {@code next} as it is, or
         * else deletes the item and, if that is negative, the redriven letter. Then it adds the step's letter.
         *
         * <p>A letter is only made of what is still stored, or it would bring back what was purged. Otherwise the item
         * becomes due, so that the next fetch finds it gone and reports the gap.
         *
         * @param present gives an item as it is stored, or null
         * @param isStored tells whether an item's message or redriven letter is stored. It is asked only for steps with
         *     a letter, and whoever removes one that it has found must wait for this transaction
         * @param now the store's time
         * @return the steps that apply, in order, with their times on the store's clock
         */
        public List<Step> effects(LongFunction<@Nullable Pending> present, LongPredicate isStored, long now) {
            List<Step> effects = new ArrayList<>(steps.size());
            for (Step step : steps) {
                Pending was = present.apply(step.item());
                if (!step.appliesTo(was, now)) {
                    continue;
                }
                Pending next = step.next();
                DeadLetterTable.Letter letter = step.letter();
                if (letter != null && !isStored.test(step.item())) {
                    // A redriven letter does not expire with the message that it was made of.
                    long expiresAt = step.item() > 0 ? letter.message().expiresAt() : Long.MAX_VALUE;
                    next = new Pending(
                            step.item(), letter.attempts(), 0, expiresAt, 0, was == null ? "" : was.lastError());
                    letter = null;
                }
                effects.add(new Step(
                        step.item(),
                        step.lease(),
                        step.onlyIfAvailable(),
                        next == null ? null : next.from(now),
                        letter));
            }
            return effects;
        }
    }
}
