package dev.topiccache.spring;

import dev.topiccache.FlowEvent;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.context.SmartLifecycle;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;
import reactor.adapter.JdkFlowAdapter;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/**
 * Serves topics as resumable server-sent events from a WebFlux controller, without blocking an event loop. Thread-safe.
 *
 * <p>Each event's id is a marker. A message is an unnamed event. {@code live} ends the replay, {@code gap} says that
 * something may be missing, and {@code tombstone} that a topic's value was deleted. Streams end when the application
 * begins to stop, so that a graceful shutdown does not wait for them. One that cannot start because the store is
 * unavailable ends with no event, so that a browser tries again.
 */
public class FluxEventStreams implements SmartLifecycle {
    /** How many new clients may wait for the store at once. Each holds a thread meanwhile. */
    static final int STARTS_AT_ONCE = 32;

    /** How many elements are held for a client that does not read. */
    private static final int READ_AHEAD = 64;

    /**
     * The server too holds dozens of elements for such a client, whatever their size. So a large event is followed by
     * one empty comment for each so many characters, and those take the places of further events.
     */
    private static final int CHARACTERS_PER_ELEMENT = 32 << 10;

    private static final int MAX_FILLERS = 64;
    private static final ServerSentEvent<String> FILLER = comment("");

    /** Clients drop a space after a field's colon. Where Spring writes none, a payload would lose its own. */
    private static final String PADDING =
            ServerSentEvent.builder("x").build().format().endsWith("data: ") ? "" : " ";

    private final TopicCache cache;
    private final PayloadCodec codec;
    private final Duration keepalive;
    private final Duration lifetime;
    private final Scheduler starts = schedulerForStarts();
    private volatile Sinks.One<Boolean> stopping = Sinks.one();
    private volatile boolean running;

    /**
     * Makes the streams, as the starter does.
     *
     * @param cache the cache
     * @param codec writes views of messages
     * @param keepalive how often a stream gets a comment
     * @param lifetime how long a stream lasts before its client has to reconnect
     */
    public FluxEventStreams(TopicCache cache, PayloadCodec codec, Duration keepalive, Duration lifetime) {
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
    public Flux<ServerSentEvent<String>> open(Topics topics, @Nullable String lastEventId) {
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
    public Flux<ServerSentEvent<String>> open(Topics topics, @Nullable String lastEventId, Since first) {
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
    public Flux<ServerSentEvent<String>> open(
            Topics topics,
            @Nullable String lastEventId,
            Since first,
            Function<Message, ? extends @Nullable Object> view) {
        return stream(topics, StreamEvent.start(lastEventId, first), StreamEvent.written(view, codec));
    }

    private Flux<ServerSentEvent<String>> stream(Topics topics, Since since, Function<Message, @Nullable String> data) {
        Flux<ServerSentEvent<String>> events = flow(topics, since)
                // A step of its own, as the next one runs on whichever thread asks for more, such as an event loop.
                .map(happened -> elements(StreamEvent.of(happened, data)))
                .concatMapIterable(Function.identity(), 1)
                .onErrorReturn(StreamEvent::isOutage, comment(StreamEvent.TRY_AGAIN));
        Flux<ServerSentEvent<String>> keepalives =
                Flux.interval(keepalive).onBackpressureDrop().map(tick -> comment("keepalive"));
        // The keepalives never end, so the end of the events travels through the merge as an empty element.
        return Flux.merge(
                        READ_AHEAD,
                        events.map(Optional::of).concatWith(Mono.just(Optional.empty())),
                        keepalives.map(Optional::of))
                .takeWhile(Optional::isPresent)
                .map(Optional::orElseThrow)
                .take(lifetime)
                .takeUntilOther(stopping.asMono());
    }

    /**
     * Subscribing asks the store, and requesting never does. From a marker only a cache's first subscription can wait,
     * so those need not queue behind new clients.
     */
    private Flux<FlowEvent> flow(Topics topics, Since since) {
        Flux<FlowEvent> flow = JdkFlowAdapter.flowPublisherToFlux(cache.flow(topics, since));
        return flow.subscribeOn(since instanceof Marker ? Schedulers.boundedElastic() : starts, false);
    }

    /** In an outage, new clients would fill Reactor's shared scheduler, which the application needs too. */
    private static Scheduler schedulerForStarts() {
        CustomizableThreadFactory threads = new CustomizableThreadFactory("topiccache-stream-start-");
        threads.setDaemon(true);
        ThreadPoolExecutor pool = new ThreadPoolExecutor(
                STARTS_AT_ONCE, STARTS_AT_ONCE, 5, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), threads);
        // Its threads end when idle, so it needs no shutdown.
        pool.allowCoreThreadTimeOut(true);
        return Schedulers.fromExecutor(pool);
    }

    private static List<ServerSentEvent<String>> elements(@Nullable StreamEvent event) {
        List<ServerSentEvent<String>> elements = new ArrayList<>(1);
        if (event != null) {
            elements.add(fields(event));
            elements.addAll(
                    Collections.nCopies(Math.min(MAX_FILLERS, event.data().length() / CHARACTERS_PER_ELEMENT), FILLER));
        }
        return elements;
    }

    private static ServerSentEvent<String> comment(String text) {
        return ServerSentEvent.<String>builder().comment(text).build();
    }

    private static ServerSentEvent<String> fields(StreamEvent event) {
        ServerSentEvent.Builder<String> fields = ServerSentEvent.builder(
                        PADDING + String.join("\n" + PADDING, event.lines()))
                .id(event.id());
        if (event.name() != null) {
            fields.event(event.name());
        }
        return fields.build();
    }

    @Override
    public void start() {
        stopping = Sinks.one();
        running = true;
    }

    @Override
    public void stop() {
        running = false;
        Sinks.EmitResult unused = stopping.tryEmitValue(true);
    }

    @Override
    public boolean isRunning() {
        return running;
    }
}
