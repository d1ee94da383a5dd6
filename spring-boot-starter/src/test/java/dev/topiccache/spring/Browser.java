package dev.topiccache.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.testkit.Await;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.context.ConfigurableApplicationContext;

/** A client of the running application. */
final class Browser {
    private final HttpClient client =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();
    private final String address;

    Browser(ConfigurableApplicationContext application) {
        address = "http://127.0.0.1:" + application.getEnvironment().getProperty("local.server.port");
    }

    HttpResponse<String> get(String path) {
        return Await.result(client.sendAsync(request(path).build(), BodyHandlers.ofString()));
    }

    HttpResponse<String> post(String path) {
        return Await.result(client.sendAsync(
                request(path)
                        .header("Content-Type", "application/json")
                        .POST(HttpRequest.BodyPublishers.noBody())
                        .build(),
                BodyHandlers.ofString()));
    }

    Events events(String path, String lastEventId) {
        HttpRequest.Builder request = request(path).header("Accept", "text/event-stream");
        if (lastEventId != null) {
            request.header("Last-Event-ID", lastEventId);
        }
        return new Events(Await.result(client.sendAsync(request.build(), BodyHandlers.ofLines())));
    }

    private HttpRequest.Builder request(String path) {
        return HttpRequest.newBuilder(URI.create(address + path));
    }

    /** Reads server-sent events by the HTML standard's rules. */
    static final class Events implements AutoCloseable {
        final HttpResponse<Stream<String>> response;
        private final Iterator<String> lines;
        String lastId;

        Events(HttpResponse<Stream<String>> response) {
            this.response = response;
            this.lines = response.body().iterator();
        }

        /** The next event's name, a space and its data; or "end". */
        String next() {
            String name = "message";
            List<String> data = new ArrayList<>();
            while (lines.hasNext()) {
                String line = lines.next();
                if (line.isEmpty() && !data.isEmpty()) {
                    return name + " " + String.join("\n", data);
                }
                String[] field = line.split(": ?", 2);
                switch (field[0]) {
                    case "id" -> lastId = field[1];
                    case "event" -> name = field[1];
                    case "data" -> data.add(field[1]);
                    default -> assertThat(field[0]).isEmpty();
                }
            }
            return "end";
        }

        String nextLine() {
            return lines.next();
        }

        @Override
        public void close() {
            response.body().close();
        }
    }
}
