package dev.topiccache.spring;

import dev.topiccache.Delivery;
import dev.topiccache.Message;
import dev.topiccache.Since;
import dev.topiccache.Topics;
import io.micrometer.tracing.Tracer;
import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnWebApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Configuration;
import org.springframework.http.codec.ServerSentEvent;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Component;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;
import reactor.core.publisher.Flux;

/** The application under test. It has no bean of TopicCache's. */
@Configuration(proxyBeanMethods = false)
@EnableAutoConfiguration
class Shop {
    /** The names on Spring Boot 4 and 3, as these tests run on both. */
    static final String JPA = String.join(
            ",",
            "org.springframework.boot.hibernate.autoconfigure.HibernateJpaAutoConfiguration",
            "org.springframework.boot.data.jpa.autoconfigure.DataJpaRepositoriesAutoConfiguration",
            "org.springframework.boot.autoconfigure.orm.jpa.HibernateJpaAutoConfiguration",
            "org.springframework.boot.autoconfigure.data.jpa.JpaRepositoriesAutoConfiguration");

    static final String REACTIVE_TOMCAT =
            "org.springframework.boot.tomcat.autoconfigure.reactive.TomcatReactiveWebServerAutoConfiguration";

    record Order(String orderId, Instant placedAt) {
        Order(String orderId) {
            this(orderId, Instant.EPOCH);
        }
    }

    @Entity(name = "ShopOrder")
    static class Row {
        @Id
        String id;

        Row() {}

        Row(String id) {
            this.id = id;
        }
    }

    @Component
    static class Billing {
        private final List<String> attempts = new CopyOnWriteArrayList<>();
        private final JdbcTemplate jdbc;
        private final TopicTemplate template;

        Billing(JdbcTemplate jdbc, TopicTemplate template) {
            this.jdbc = jdbc;
            this.template = template;
        }

        @Transactional
        @TopicListener(
                consumer = "billing",
                topics = "bill.*",
                attempts = 2,
                backoff = "0s",
                order = TopicListener.Order.PER_TOPIC)
        void bill(Order order, Delivery delivery) throws IOException {
            attempts.add(order.orderId() + "#" + delivery.attempt());
            jdbc.update("INSERT INTO shop_order VALUES (?)", "billed-" + order.orderId());
            template.publish("billed", order);
            if (order.orderId().equals("never") || (order.orderId().equals("flaky") && delivery.attempt() == 1)) {
                throw new IOException("declined " + order.orderId());
            }
        }

        @Transactional
        @TopicListener(consumer = "by-hand", topics = "by-hand")
        void settleByHand(String verdict, Delivery delivery) {
            jdbc.update("INSERT INTO shop_order VALUES (?)", "by-hand-" + verdict);
            if (verdict.equals("ack")) {
                delivery.ack();
            } else {
                delivery.deadLetter(verdict);
            }
        }

        List<String> attempts() {
            return attempts;
        }
    }

    @Component
    static class Traces {
        final List<String> seen = new CopyOnWriteArrayList<>();
        private final ObjectProvider<Tracer> tracer;

        Traces(ObjectProvider<Tracer> tracer) {
            this.tracer = tracer;
        }

        @TopicListener(consumer = "traces", topics = "traced")
        void note() {
            seen.add(tracer.getObject().currentSpan().context().traceId());
        }
    }

    @RestController
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.SERVLET)
    static class Mvc {
        @Autowired
        MvcEventStreams streams;

        @GetMapping("/events/{topic}")
        SseEmitter events(
                @PathVariable("topic") String topic,
                @RequestHeader(name = "Last-Event-ID", required = false) String last) {
            return streams.open(Topics.of(topic), last);
        }

        @GetMapping("/view")
        SseEmitter view() {
            return streams.open(Topics.of("view"), null, Since.all(), Shop::view);
        }
    }

    @RestController
    @ConditionalOnWebApplication(type = ConditionalOnWebApplication.Type.REACTIVE)
    static class Reactive {
        @Autowired
        FluxEventStreams streams;

        @GetMapping("/events/{topic}")
        Flux<ServerSentEvent<String>> events(
                @PathVariable("topic") String topic,
                @RequestHeader(name = "Last-Event-ID", required = false) String last) {
            return streams.open(Topics.of(topic), last);
        }

        @GetMapping("/view")
        Flux<ServerSentEvent<String>> view() {
            return streams.open(Topics.of("view"), null, Since.all(), Shop::view);
        }
    }

    private static Object view(Message message) {
        return message.text().equals("hidden") ? null : Map.of("text", message.text());
    }

    static ConfigurableApplicationContext start(String... settings) {
        return new SpringApplicationBuilder(Shop.class, Tracing.class)
                .properties(
                        "spring.liquibase.enabled=false",
                        "spring.jackson.property-naming-strategy=SNAKE_CASE",
                        "topiccache.sse.keepalive=100ms",
                        "management.endpoints.web.exposure.include=*",
                        "management.endpoint.health.show-details=always")
                .properties(settings)
                .run();
    }
}
