package dev.topiccache.spring;

import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Since;
import dev.topiccache.Subscriber;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The subscription of a listener without a consumer. A subscription ends when the store fails permanently or a message
 * cannot be read, and the application cannot start this one again. So it resumes by itself, and is failing until then.
 */
final class LiveListener implements Subscriber {
    private static final Logger log = LoggerFactory.getLogger(LiveListener.class);
    private static final Executor LATER = CompletableFuture.delayedExecutor(1, TimeUnit.SECONDS);

    private final String name;
    private final TopicCache cache;
    private final Topics topics;
    private final Consumer<Message> receive;
    private volatile boolean failing;
    private volatile CountDownLatch closed = new CountDownLatch(0);

    // These are guarded by this listener.
    private Since since;
    private @Nullable Subscription subscription;
    private boolean stopped;

    LiveListener(String name, TopicCache cache, Topics topics, Since since, Consumer<Message> receive) {
        this.name = name;
        this.cache = cache;
        this.topics = topics;
        this.since = since;
        this.receive = receive;
    }

    synchronized void start() {
        closed = new CountDownLatch(1);
        try {
            subscription = cache.subscribe(topics, since, this);
        } catch (RuntimeException e) {
            closed.countDown();
            throw e;
        }
    }

    private synchronized void resume() {
        if (stopped || subscription == null) {
            return;
        }
        try {
            since = subscription.marker();
        } catch (TopicCacheException neverStarted) {
            // Its start is an id, which means the same at the next attempt.
        }
        try {
            start();
        } catch (TopicCacheException cacheIsClosed) {
            log.warn("{} does not resume, as its cache is closed", name);
        }
    }

    /** Waits for the call that is running. */
    void stop(Duration grace) {
        synchronized (this) {
            stopped = true;
            if (subscription != null) {
                subscription.close();
            }
        }
        try {
            if (!closed.await(grace.toMillis(), TimeUnit.MILLISECONDS)) {
                log.warn("{} was still running when it was stopped", name);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    boolean isFailing() {
        return failing;
    }

    @Override
    public void onMessage(Message message) {
        failing = false;
        receive.accept(message);
    }

    @Override
    public void onCaughtUp(Marker marker) {
        failing = false;
    }

    @Override
    public void onError(Throwable error) {
        if (!failing) {
            failing = true;
            Subscriber.super.onError(error);
            log.warn("{} gets no messages, and tries every second to resume", name);
        }
    }

    @Override
    public void onClosed() {
        closed.countDown();
        if (failing) {
            LATER.execute(this::resume);
        }
    }
}
