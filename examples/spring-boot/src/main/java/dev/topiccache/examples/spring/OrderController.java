package dev.topiccache.examples.spring;

import dev.topiccache.Topics;
import dev.topiccache.spring.MvcEventStreams;
import org.springframework.dao.DuplicateKeyException;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestHeader;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.servlet.mvc.method.annotation.SseEmitter;

@RestController
class OrderController {
    private final Orders orders;
    private final MvcEventStreams streams;

    OrderController(Orders orders, MvcEventStreams streams) {
        this.orders = orders;
        this.streams = streams;
    }

    @PostMapping("/orders/{id}")
    @ResponseStatus(HttpStatus.CREATED)
    void place(@PathVariable String id, @RequestParam String item) {
        if (item.contains("\0")) {
            throw new IllegalArgumentException("item must not hold U+0000");
        }
        orders.place(new Order(id, item));
    }

    @GetMapping("/events")
    SseEmitter events(@RequestHeader(name = "Last-Event-ID", required = false) String lastEventId) {
        return streams.open(Topics.matching("orders.*"), lastEventId);
    }

    @ExceptionHandler
    ProblemDetail badInput(IllegalArgumentException e) {
        return ProblemDetail.forStatusAndDetail(HttpStatus.BAD_REQUEST, e.getMessage());
    }

    @ExceptionHandler
    ProblemDetail taken(DuplicateKeyException e) {
        return ProblemDetail.forStatusAndDetail(HttpStatus.CONFLICT, "an order with this id exists");
    }
}
