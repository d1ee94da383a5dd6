package dev.topiccache.spring;

import dev.topiccache.Message;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;

/**
 * Serves topics as resumable server-sent events from a Spring MVC controller. Thread-safe.
 *
 * <p>Each event's id is a marker. A message is an unnamed event. {@code live} ends the replay, {@code gap} says that
 * something may be missing, and {@code tombstone} that a topic's value was deleted. Streams end when the application
 * begins to stop, so that a graceful shutdown does not wait for them. One that cannot start because the store is
 * unavailable ends with no event, so that a browser tries again.
 */
public class MvcEventStreams implements SmartLifecycle {
    private final TopicCache cache;
    private final PayloadCodec codec;
    private final Duration keepalive;
    private final Duration lifetime;
    private final Set<EmitterStream> open = ConcurrentHashMap.newKeySet();
    private volatile @Nullable ScheduledExecutorService timer;

    /**
     * Makes the streams, as the starter does. They work once started.
     *
     * @param cache the cache
     * @param codec writes views of messages
     * @param keepalive how often a stream gets a comment
     * @param lifetime how long a stream lasts before its client has to reconnect
     */
    public MvcEventStreams(TopicCache cache, PayloadCodec codec, Duration keepalive, Duration lifetime) {
        this.cache = cache;
        this.codec = codec;
        this.keepalive = keepalive;
        this.lifetime = lifetime;
    }

    /**
     * Streams payloads as they are stored. A new client starts now.
     *
     * @param topics whose messages
     * @param lastEventId the request's {@code Last-Event-ID} header, or null. A bad one is answered with 400
     * @return what the controller returns
     */
    public SseEmitter open(Topics topics, @Nullable String lastEventId) {
        return open(topics, lastEventId, Since.now());
    }

    /**
     * Streams payloads as they are stored.
     *
     * @param topics whose messages
     * @param lastEventId the request's {@code Last-Event-ID} header, or null. A bad one is answered with 400
     * @param first where a client without that header starts
     * @return what the controller returns
     */
    public SseEmitter open(Topics topics, @Nullable String lastEventId, Since first) {
        return stream(topics, StreamEvent.start(lastEventId, first), StreamEvent::payloadOf);
    }

    /**
     * Streams a view of each message, as JSON.
     *
     * @param topics whose messages
     * @param lastEventId the request's {@code Last-Event-ID} header, or null. A bad one is answered with 400
     * @param first where a client without that header starts
     * @param view gives the object to send, or null to leave the message out. If it throws, the stream ends
     * @return what the controller returns
     */
    public SseEmitter open(
            Topics topics,
            @Nullable String lastEventId,
            Since first,
            Function<Message, ? extends @Nullable Object> view) {
        return stream(topics, StreamEvent.start(lastEventId, first), StreamEvent.written(view, codec));
    }

    private SseEmitter stream(Topics topics, Since since, Function<Message, @Nullable String> data) {
        EmitterStream stream = new EmitterStream(lifetime, data, open::remove);
        open.add(stream);
        try {
            stream.subscribe(cache, topics, since);
        } catch (RuntimeException e) {
            open.remove(stream);
            if (StreamEvent.isOutage(e)) {
                return stream.endedByOutage();
            }
            throw e;
        }
        if (!isRunning()) {
            stream.end();
        }
        return stream.emitter();
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // It is cancelled with its executor.
    public void start() {
        CustomizableThreadFactory threads = new CustomizableThreadFactory("topiccache-keepalive-");
        threads.setDaemon(true);
        // A write to a client that does not read blocks, so the timer leaves it to other threads. They end when idle.
        ExecutorService writers = Executors.newCachedThreadPool(threads);
        ScheduledExecutorService started = Executors.newSingleThreadScheduledExecutor(threads);
        long millis = keepalive.toMillis();
        started.scheduleWithFixedDelay(
                () -> open.forEach(stream -> stream.keepAlive(writers)), millis, millis, TimeUnit.MILLISECONDS);
        timer = started;
    }

    @Override
    public void stop() {
        ScheduledExecutorService started = timer;
        timer = null;
        if (started != null) {
            started.shutdownNow();
        }
        open.forEach(EmitterStream::end);
    }

    @Override
    public boolean isRunning() {
        return timer != null;
    }
}
