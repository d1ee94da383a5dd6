package dev.topiccache.examples.spring;

import dev.topiccache.testing.ChildJvm;
import dev.topiccache.testkit.Await;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;

/** The running application, and a client of it. */
final class Service implements AutoCloseable {
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final ChildJvm process;
    private final String address;

    Service(String jdbcUrl) {
        process = ChildJvm.start(OrderApplication.class, "--server.port=0", "--spring.datasource.url=" + jdbcUrl);
        String started = process.awaitLine(line -> line.contains("Tomcat started on port"), Duration.ofMinutes(2));
        address = "http://127.0.0.1:" + started.replaceFirst(".* on port (\\d+).*", "$1");
    }

    HttpResponse<String> get(String path, String... headers) {
        HttpRequest.Builder request = request(path);
        return send(headers.length == 0 ? request : request.headers(headers), BodyHandlers.ofString());
    }

    HttpResponse<String> post(String path) {
        return send(request(path).POST(HttpRequest.BodyPublishers.noBody()), BodyHandlers.ofString());
    }

    /** Opens the event stream; an empty id sends no header. */
    Events events(String lastEventId) {
        HttpRequest.Builder request = request("/events").header("Accept", "text/event-stream");
        if (!lastEventId.isEmpty()) {
            request.header("Last-Event-ID", lastEventId);
        }
        return new Events(send(request, BodyHandlers.ofLines()).body());
    }

    /** Sends SIGTERM and waits for the end. */
    void stop() {
        process.terminate();
    }

    List<String> log() {
        return process.lines();
    }

    @Override
    public void close() {
        process.close();
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create(address + path));
    }

    private <T> HttpResponse<T> send(HttpRequest.Builder request, BodyHandler<T> body) {
        return Await.result(client.sendAsync(request.build(), body));
    }

    /** Reads server-sent events as a browser does. */
    static final class Events implements AutoCloseable {
        private final Stream<String> body;
        private final Iterator<String> lines;
        private String lastId = "";

        private Events(Stream<String> body) {
            this.body = body;
            this.lines = body.iterator();
        }

        /** The next event's name, a space and its data. */
        String next() {
            String name = "message";
            String data = "";
            for (String line = lines.next(); !line.isEmpty() || data.isEmpty(); line = lines.next()) {
                String[] field = line.split(": ?", 2);
                switch (field[0]) {
                    case "id" -> lastId = field[1];
                    case "event" -> name = field[1];
                    case "data" -> data = field[1];
                    case "" -> {} // A keepalive.
                    default -> throw new AssertionError("not a field: " + line);
                }
            }
            return name + " " + data;
        }

        String lastId() {
            return lastId;
        }

        /** Whether the server ended the response in good order, with no further event. */
        boolean ended() {
            return !lines.hasNext();
        }

        @Override
        public void close() {
            body.close();
        }
    }
}
