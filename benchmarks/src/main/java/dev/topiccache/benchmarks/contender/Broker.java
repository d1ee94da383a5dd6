package dev.topiccache.benchmarks.contender;

/** A log that is also read. Each way of reading fails unless exactly the right messages arrive, in order. */
public interface Broker extends Log {
    /** How many messages a resuming client has missed. */
    int MISSED = 10;

    /** How many messages a consumer fetches at a time. */
    int FETCH = 1000;

    /** How many workers share a consumer. They are spread over two nodes or connections. */
    int WORKERS = 4;

    /** How many messages a shared consumer lets its workers hold. */
    int MAX_UNACKNOWLEDGED = 100_000;

    /** Reads the oldest messages, of all topics. */
    void replay(int count) throws Exception;

    /** Prepares a client that comes back for the last {@link #MISSED} messages of a topic, the first being given. */
    Client resuming(long firstMissed) throws Exception;

    /** Creates a durable consumer, fetches and acknowledges the oldest messages, and returns the seconds that took. */
    double consume(int count) throws Exception;

    /** A client that was away. It may come back many times, and from several threads. */
    @FunctionalInterface
    interface Client {
        void resume() throws Exception;
    }
}
