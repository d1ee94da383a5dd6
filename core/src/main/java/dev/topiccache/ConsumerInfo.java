package dev.topiccache;

import java.time.Duration;

/** Where a consumer stands. It is read from the store, so every node gives the same. Immutable and thread-safe. */
public interface ConsumerInfo {
    /** {@return its name} */
    String name();

    /** {@return whose messages it gets} */
    Topics topics();

    /** {@return its options} */
    ConsumerOptions options();

    /** {@return whether it is paused} */
    boolean paused();

    /** {@return the sequence up to which every matching message is acknowledged, dead-lettered or reported gone} */
    long floor();

    /** {@return how many messages are out or wait to be delivered again, without those that have expired or were removed} */
    long unacknowledged();

    /** {@return how many of those have been delivered more than once} */
    long redelivered();

    /** {@return how many messages and redriven letters have not been delivered yet, up to 10,000} */
    long waiting();

    /** {@return how often it has reported a gap} */
    long gaps();

    /** {@return how long ago the oldest message that is waiting or unacknowledged was published; zero if there is none} */
    default Duration oldestUnsettledAge() {
        throw new TopicCacheException(getClass().getName() + " does not implement ConsumerInfo.oldestUnsettledAge");
    }

    /** {@return how many dead letters it has, without those that were redriven} */
    default long deadLetters() {
        throw new TopicCacheException(getClass().getName() + " does not implement ConsumerInfo.deadLetters");
    }
}
