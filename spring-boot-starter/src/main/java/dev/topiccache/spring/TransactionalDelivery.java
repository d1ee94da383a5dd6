package dev.topiccache.spring;

import dev.topiccache.Delivery;
import dev.topiccache.Message;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * The delivery that a transactional listener sees. Settling the real one at once would not be part of the transaction,
 * and on SQLite would wait for its lock. So the method's first verdict is kept until the transaction ends.
 */
final class TransactionalDelivery implements Delivery {
    private final Delivery real;
    private boolean settled;
    private @Nullable Runnable refusal;

    TransactionalDelivery(Delivery real) {
        this.real = real;
    }

    /** Returns what to do after a rollback, or null if the method has not turned the message down. */
    synchronized @Nullable Runnable refusal() {
        return refusal;
    }

    private synchronized boolean settle(@Nullable Runnable verdict) {
        if (settled) {
            return false;
        }
        settled = true;
        refusal = verdict;
        return true;
    }

    @Override
    public Message message() {
        return real.message();
    }

    @Override
    public int attempt() {
        return real.attempt();
    }

    @Override
    public boolean ack() {
        return settle(null);
    }

    @Override
    public boolean retry(Duration delay) {
        return settle(() -> real.retry(delay));
    }

    @Override
    public boolean release(Duration delay) {
        return settle(() -> real.release(delay));
    }

    @Override
    public boolean deadLetter(String reason) {
        return settle(() -> real.deadLetter(reason));
    }

    @Override
    public boolean extend() {
        return real.extend();
    }

    @Override
    public boolean extend(Duration lease) {
        return real.extend(lease);
    }
}
