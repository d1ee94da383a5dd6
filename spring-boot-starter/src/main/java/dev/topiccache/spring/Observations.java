package dev.topiccache.spring;

import dev.topiccache.Draft;
import dev.topiccache.Message;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationRegistry;
import io.micrometer.observation.transport.ReceiverContext;
import io.micrometer.observation.transport.SenderContext;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/** Times publishes and listeners, and carries a trace from one to the other in the message's headers. */
final class Observations {
    private final ObservationRegistry registry;

    Observations(ObservationRegistry registry) {
        this.registry = registry;
    }

    /** Gives {@code send} the draft with the trace's headers. */
    void sending(String operation, Draft draft, Consumer<Draft> send) {
        Map<String, String> headers = new LinkedHashMap<>();
        SenderContext<Map<String, String>> context =
                new SenderContext<>((unused, name, value) -> headers.put(name, value));
        context.setCarrier(headers);
        // A topic can be an order's id, so it is neither a meter's tag nor a span's name.
        Observation.createNotStarted("topiccache.template", () -> context, registry)
                .contextualName("topiccache " + operation)
                .lowCardinalityKeyValue("operation", operation)
                .highCardinalityKeyValue("topic", draft.topic())
                .observe(() -> send.accept(headers.isEmpty() ? draft : draft.withHeaders(headers)));
    }

    void receiving(String listener, Message message, Observation.CheckedRunnable<Exception> receive) throws Exception {
        ReceiverContext<Message> context =
                new ReceiverContext<>((carrier, name) -> message.headers().get(name));
        context.setCarrier(message);
        Observation.createNotStarted("topiccache.listener", () -> context, registry)
                .contextualName(listener + " receive")
                .lowCardinalityKeyValue("listener", listener)
                .highCardinalityKeyValue("topic", message.topic())
                .highCardinalityKeyValue("message.id", message.id())
                .observeChecked(receive);
    }
}
