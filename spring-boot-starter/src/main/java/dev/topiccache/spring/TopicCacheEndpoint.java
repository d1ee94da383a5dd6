package dev.topiccache.spring;

import dev.topiccache.ConsumerInfo;
import dev.topiccache.Consumers;
import dev.topiccache.DeadLetter;
import dev.topiccache.DeadLetters;
import dev.topiccache.Message;
import dev.topiccache.Page;
import dev.topiccache.PendingDelivery;
import dev.topiccache.TopicCacheException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.boot.actuate.endpoint.annotation.Selector;
import org.springframework.boot.actuate.endpoint.annotation.WriteOperation;
import org.springframework.boot.actuate.endpoint.web.WebEndpointResponse;

/**
 * The Actuator endpoint {@code topiccache}: consumers, their pending deliveries and their dead letters. Spring Boot makes
 * it only if it is exposed. Applications have no need to call it.
 */
@Endpoint(id = "topiccache")
@SuppressWarnings("deprecation") // Spring Boot 3 knows an optional argument only by Spring's own @Nullable.
public final class TopicCacheEndpoint {
    private static final int PAGE_SIZE = 100;

    private final Consumers consumers;
    private final TopicCacheProperties.Endpoint allowed;

    TopicCacheEndpoint(Consumers consumers, TopicCacheProperties.Endpoint allowed) {
        this.consumers = consumers;
        this.allowed = allowed;
    }

    /**
     * {@return a page of the consumers}
     *
     * @param page the previous page's {@code next}, or null
     */
    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> consumers(@org.springframework.lang.Nullable String page) {
        return answer(() -> json(consumers.list(PAGE_SIZE, page), TopicCacheEndpoint::json));
    }

    /**
     * {@return one consumer}
     *
     * @param consumer its name
     */
    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> consumer(@Selector String consumer) {
        return answer(() -> json(consumers.info(consumer)));
    }

    /**
     * {@return a page of a consumer's pending deliveries or dead letters}
     *
     * @param consumer its name
     * @param list {@code pending} or {@code dead-letters}
     * @param page the previous page's {@code next}, or null
     */
    @ReadOperation
    public WebEndpointResponse<Map<String, Object>> list(
            @Selector String consumer, @Selector String list, @org.springframework.lang.Nullable String page) {
        return answer(() -> switch (list) {
            case "pending" -> json(consumers.pending(consumer, PAGE_SIZE, page), this::json);
            case "dead-letters" -> json(consumers.deadLetters().read(consumer, PAGE_SIZE, page), this::json);
            default -> throw new IllegalArgumentException("a consumer's lists are pending and dead-letters");
        });
    }

    /**
     * Redrives dead letters, if that is allowed.
     *
     * @param consumer whose
     * @param list {@code dead-letters}
     * @param id a letter's id, or {@code all}
     * @return how many were redriven
     */
    @WriteOperation
    public WebEndpointResponse<Map<String, Object>> redrive(
            @Selector String consumer, @Selector String list, @Selector String id) {
        if (!allowed.allowRedrive()) {
            return error(403, "set topiccache.endpoint.allow-redrive=true to allow this");
        }
        return answer(() -> {
            if (!list.equals("dead-letters") || !id.matches("all|\\d{1,18}")) {
                throw new IllegalArgumentException("the path must end in dead-letters/ID or dead-letters/all");
            }
            DeadLetters letters = consumers.deadLetters();
            long redriven = id.equals("all")
                    ? letters.redriveAll(consumer)
                    : letters.redrive(consumer, Long.parseLong(id)) ? 1 : 0;
            return Map.of("redriven", redriven);
        });
    }

    private static WebEndpointResponse<Map<String, Object>> answer(Supplier<Map<String, Object>> body) {
        try {
            return new WebEndpointResponse<>(body.get());
        } catch (IllegalArgumentException e) {
            return error(WebEndpointResponse.STATUS_BAD_REQUEST, String.valueOf(e.getMessage()));
        }
    }

    private static WebEndpointResponse<Map<String, Object>> error(int status, String text) {
        return new WebEndpointResponse<>(Map.of("error", text), status);
    }

    private static <T> Map<String, Object> json(Page<T> page, Function<T, Map<String, Object>> item) {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("total", page.total());
        json.put("items", page.items().stream().map(item).toList());
        page.nextToken().ifPresent(token -> json.put("next", token));
        return json;
    }

    private static Map<String, Object> json(ConsumerInfo consumer) {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("name", consumer.name());
        json.put(
                "topics",
                Stream.concat(consumer.topics().names().stream(), consumer.topics().patterns().stream())
                        .sorted()
                        .toList());
        json.put("paused", consumer.paused());
        json.put("waiting", consumer.waiting());
        json.put("unacknowledged", consumer.unacknowledged());
        json.put("redelivered", consumer.redelivered());
        json.put("deadLetters", consumer.deadLetters());
        json.put("gaps", consumer.gaps());
        json.put("oldestUnsettledAge", consumer.oldestUnsettledAge().toString());
        return json;
    }

    private Map<String, Object> json(PendingDelivery pending) {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("attempts", pending.attempts());
        json.put("leased", pending.leased());
        json.put("nextTry", pending.nextTry().toString());
        return withMessage(json, pending::message, pending.lastError());
    }

    private Map<String, Object> json(DeadLetter letter) {
        Map<String, Object> json = new LinkedHashMap<>();
        json.put("id", letter.id());
        json.put("attempts", letter.attempts());
        json.put("deadAt", letter.deadAt().toString());
        return withMessage(json, letter::message, letter.lastError());
    }

    private Map<String, Object> withMessage(Map<String, Object> json, Supplier<Message> stored, String lastError) {
        if (allowed.showPayloads()) {
            json.put("lastError", lastError);
        }
        Message message;
        try {
            message = stored.get();
        } catch (TopicCacheException damaged) {
            json.put("unreadable", String.valueOf(damaged.getMessage()));
            return json;
        }
        json.put("messageId", message.id());
        json.put("topic", message.topic());
        json.put("publishedAt", message.publishedAt().toString());
        if (allowed.showPayloads()) {
            json.put("headers", message.headers());
            json.put("payload", message.text());
        }
        return json;
    }
}
