package dev.topiccache;

import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * What an operator needs: contents, removal, retention and health. Thread-safe. Failures of the store are
 * {@link TopicCacheException}s. Removals run in small steps beside publishing; one that fails half-way can be repeated.
 */
public interface Admin {
    /**
     * Lists the topics that hold a message, in the order of their UTF-8 bytes.
     *
     * @param prefix what their names start with; empty for all
     * @param pageSize 1 to 1,000
     * @param pageToken the previous page's token, or null for the first page
     * @return the page
     * @throws IllegalArgumentException if the prefix, the size or the token is bad
     */
    Page<TopicInfo> topics(String prefix, int pageSize, @Nullable String pageToken);

    /**
     * Retracts one message from the log. Readers are told of no gap.
     *
     * @param id its id
     * @return whether this call removed it; false if it is not stored, or has expired, swept or not
     * @throws IllegalArgumentException if the text is not an id
     */
    boolean delete(String id);

    /**
     * Removes the topics' messages up to and including a marker. Readers behind it are told of a gap.
     *
     * @param topics whose messages to remove
     * @param marker the last place to remove
     * @return how many this call removed, expired ones that were not yet swept included
     * @throws IllegalArgumentException if the marker is of another history
     */
    long deleteThrough(Topics topics, Marker marker);

    /**
     * Removes the topics' messages up to the present head, and their waiting messages and dead letters. Readers that
     * had not read them are told of a gap.
     *
     * @param topics whose messages to remove
     * @return how many messages this call removed from the log
     */
    long purge(Topics topics);

    /**
     * Purges the topics, and then removes their names and idempotency keys too. Readers that had not read their messages
     * are still told of a gap. Consumers and retention rules that name them are left as they are.
     *
     * @param topics what to erase
     * @return how many messages this call removed from the log
     */
    default long erase(Topics topics) {
        throw new TopicCacheException("this Admin does not implement erase");
    }

    /** {@return which store this is, where it is kept, and which keys it needs} It changes nothing. */
    default StoreDescription describe() {
        throw new TopicCacheException("this Admin does not implement describe");
    }

    /** {@return the store's totals, over all nodes} */
    Stats stats();

    /** {@return this node's health} It never throws, and waits at most two seconds for the store. */
    Health health();

    /** {@return the retention that is kept in the store} */
    Retention retention();

    /**
     * Replaces the retention for all nodes. Ages apply to messages that enter the log from now on; counts and sizes
     * also to those that are stored.
     *
     * @param retention the new retention
     */
    void setRetention(Retention retention);

    /**
     * Changes the retention for all nodes in one atomic step, so that changes which nodes make at once are all kept.
     *
     * @param change makes the new retention from the stored one. It runs on this thread, and again if another node has
     *     changed the settings meanwhile. If it throws, nothing is changed
     * @return the retention that it made
     */
    default Retention updateRetention(UnaryOperator<Retention> change) {
        throw new TopicCacheException("this Admin does not implement updateRetention");
    }

    /**
     * Encrypts every stored row with the key ring's current key, in small steps beside publishing. It also turns a
     * plain store into an encrypted one. When it returns, no row needs another key. After a crash, call it again.
     *
     * @param progress told after each step, on this thread; if it throws, the rotation is interrupted
     * @return how many rows this call rewrote
     * @throws TopicCacheException if the cache has no key ring, or a row cannot be read
     */
    long rotateKeys(Consumer<Progress> progress);

    /** {@return the ids of the keys that stored rows may need, the current one included; none in a plain store} */
    Set<String> keysInUse();

    /**
     * Runs all periodic work that is due, on this thread, and waits for the dispatches that it starts. It also waits
     * until this node's managed handlers have done and settled all that is due, for an operation timeout at most. Hosts'
     * tests call it after moving their clock. A running cache does this by itself.
     */
    void runDueWork();
}
