package dev.topiccache.spring;

import dev.topiccache.FlowEvent;
import dev.topiccache.Gap;
import dev.topiccache.Marker;
import dev.topiccache.Message;
import dev.topiccache.Since;
import dev.topiccache.Subscriber;
import dev.topiccache.Subscription;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.springframework.http.MediaType;
import org.springframework.http.server.ServerHttpResponse;
import org.springframework.web.servlet.mvc.method.annotation.ResponseBodyEmitter.DataWithMediaType;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;

/** One client's subscription, written to Spring MVC's emitter at the pace at which the client reads. */
final class EmitterStream implements Subscriber {
    private static final MediaType UTF8_TEXT = new MediaType("text", "plain", StandardCharsets.UTF_8);
    private static final long RESPONSE_WAIT_SECONDS = 30;

    private final SseEmitter emitter;
    private final Function<Message, @Nullable String> data;
    private final Consumer<EmitterStream> onEnd;
    private final CountDownLatch responding = new CountDownLatch(1);
    private final AtomicBoolean keepingAlive = new AtomicBoolean();
    private volatile @Nullable Subscription subscription;

    EmitterStream(Duration lifetime, Function<Message, @Nullable String> data, Consumer<EmitterStream> onEnd) {
        this.data = data;
        this.onEnd = onEnd;
        this.emitter = new SseEmitter(lifetime.toMillis()) {
            @Override
            protected void extendResponse(ServerHttpResponse response) {
                super.extendResponse(response);
                response.getHeaders().set("Cache-Control", "no-store");
                response.getHeaders().set("X-Accel-Buffering", "no");
                responding.countDown();
            }
        };
    }

    SseEmitter emitter() {
        return emitter;
    }

    void subscribe(TopicCache cache, Topics topics, Since since) {
        subscription = cache.subscribe(topics, since, this);
        emitter.onTimeout(emitter::complete);
        emitter.onError(failure -> end());
        emitter.onCompletion(this::end);
    }

    /** Returns the whole answer to a client whose subscription could not start. */
    SseEmitter endedByOutage() {
        try {
            emitter.send(SseEmitter.event().comment(StreamEvent.TRY_AGAIN));
        } catch (IOException e) {
            // The emitter has no response yet, and only keeps what it is sent.
            throw new UncheckedIOException(e);
        }
        emitter.complete();
        return emitter;
    }

    void end() {
        Subscription started = subscription;
        if (started != null) {
            started.close();
        }
    }

    void keepAlive(Executor writers) {
        if (keepingAlive.compareAndSet(false, true)) {
            writers.execute(() -> {
                send(": keepalive\n\n");
                keepingAlive.set(false);
            });
        }
    }

    @Override
    public void onMessage(Message message) {
        send(new FlowEvent.Received(message));
    }

    @Override
    public void onCaughtUp(Marker marker) {
        send(new FlowEvent.CaughtUp(marker));
    }

    @Override
    public void onGap(Gap gap) {
        send(new FlowEvent.Missed(gap));
    }

    @Override
    public void onClosed() {
        onEnd.accept(this);
        try {
            emitter.complete();
        } catch (IllegalStateException responseIsGone) {
            // The container has ended the request already.
        }
    }

    private void send(FlowEvent happened) {
        StreamEvent event = StreamEvent.of(happened, data);
        if (event != null) {
            send(event.text());
        }
    }

    private void send(String text) {
        try {
            // Until the controller has returned it, an emitter would collect the whole replay in memory.
            if (responding.await(RESPONSE_WAIT_SECONDS, TimeUnit.SECONDS)) {
                // Spring's versions differ in how they would format an event's lines.
                emitter.send(Set.of(new DataWithMediaType(text, UTF8_TEXT)));
            } else {
                end();
            }
        } catch (IOException | IllegalStateException clientLeft) {
            end();
        } catch (InterruptedException e) {
            end();
            Thread.currentThread().interrupt();
        }
    }
}
