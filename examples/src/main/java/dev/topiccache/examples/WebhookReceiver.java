package dev.topiccache.examples;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/**
 * The customers' endpoints, on loopback. Customer 7 takes {@code POST /7}, whose body is the event's number, from 1. A
 * webhook can come twice, so an event that a customer already has is only counted. One that skips another is a fault.
 */
final class WebhookReceiver implements AutoCloseable {
    private final HttpServer server;
    // The rest is guarded by this object's lock.
    private final int[] newest;
    private int down;
    private long received;
    private long repeats;
    private long refused;
    private long outOfOrder;

    /** The first {@code down} customers answer 503 until {@link #recover} is called. */
    WebhookReceiver(int customers, int down) throws IOException {
        this.newest = new int[customers];
        this.down = down;
        server = HttpServer.create(new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0), 0);
        server.createContext("/", this::answer);
        server.start();
    }

    int port() {
        return server.getAddress().getPort();
    }

    private void answer(HttpExchange exchange) throws IOException {
        try (exchange) {
            String customer = exchange.getRequestURI().getPath().substring(1);
            String event = new String(exchange.getRequestBody().readNBytes(16), UTF_8);
            boolean valid = customer.matches("\\d{1,9}") && event.matches("[1-9]\\d{0,8}");
            exchange.sendResponseHeaders(valid ? take(Integer.parseInt(customer), Integer.parseInt(event)) : 400, -1);
        }
    }

    private synchronized int take(int customer, int event) {
        if (customer >= newest.length) {
            return 404;
        }
        if (customer < down) {
            refused++;
            // Nothing may be tried before the first event has got through.
            outOfOrder += event == 1 ? 0 : 1;
            return 503;
        }
        if (event <= newest[customer]) {
            repeats++;
        } else {
            outOfOrder += event == newest[customer] + 1 ? 0 : 1;
            newest[customer] = event;
            received++;
        }
        return 204;
    }

    synchronized void recover() {
        down = 0;
    }

    synchronized Totals totals() {
        return new Totals(received, repeats, refused, outOfOrder);
    }

    /** What has arrived: events for the first time, again, at a customer who was down, and before an earlier one. */
    record Totals(long received, long repeats, long refused, long outOfOrder) {}

    @Override
    public void close() {
        server.stop(0);
    }
}
