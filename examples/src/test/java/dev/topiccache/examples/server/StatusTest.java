package dev.topiccache.examples.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Consumers;
import dev.topiccache.Draft;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.postgres.PostgresStore;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultProxy;
import dev.topiccache.testkit.TestClock;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StatusTest {
    @Test
    void showsTotalsTopicsAndHealth() {
        try (LocalServer server = new LocalServer(new TestClock(), Limits.STANDARD)) {
            server.client.publish("alerts", "one");
            server.client.publish("builds", "green");
            server.client.publish("alerts", "four");
            server.client.publish("alerts", "later", "Delay", "1h");

            assertThat(words(Client.accepted(server.client.get("/status"))))
                    .contains("Status Healthy Messages 3 Bytes 12 Topics 2 Waiting 1 Ever published 3 Open streams 0")
                    .contains("Last sequence alerts 2 7 1 3 builds 1 5 2 2 1–2 of 2")
                    .contains("writer 0 0", "Live delivery 0 Stalled subscriptions: 0")
                    .doesNotContain("clock");
        }
    }

    @Test
    void warnsOfAMessageThatIsDatedInTheFuture() {
        TestClock clock = new TestClock();
        try (LocalServer server = new LocalServer(clock, Limits.STANDARD)) {
            server.client.publish("alerts", "one");
            clock.set(clock.instant().minus(Duration.ofHours(2)));

            assertThat(words(Client.accepted(server.client.get("/status"))))
                    .contains("Healthy The newest message is dated 120 min ahead of the store's clock.");
        }
    }

    @Test
    void showsEachConsumersCountsAndLag() {
        try (LocalServer server = new LocalServer(new TestClock(), Limits.STANDARD)) {
            IntStream.range(0, 7).forEach(i -> server.client.publish("alerts", "m" + i));
            Consumers consumers = server.cache.consumers();
            consumers.open("<b>", Topics.all()).fetch(3, Duration.ZERO).get(0).ack();
            consumers.open("idle", Topics.all());
            consumers.pause("idle");

            assertThat(words(Client.accepted(server.client.get("/status"))))
                    .contains("Redelivered Waiting Gaps &lt;b&gt; 1 2 0 4 0 idle (paused) 0 0 0 7 0 1–2 of 2")
                    .contains("Consumer &lt;b&gt; 6 Consumer idle 7");
        }
    }

    @Test
    void showsNamesAsText() {
        try (LocalServer server = new LocalServer(new TestClock(), Limits.STANDARD)) {
            server.cache.publish("\"><b>%s&", "x");

            assertThat(Client.accepted(server.client.get("/status?prefix=%22%3E%3Cb")))
                    .contains(">&quot;&gt;&lt;b&gt;%s&amp;</a>", "value=\"&quot;&gt;&lt;b\"")
                    .doesNotContain("<b>");
        }
    }

    @Test
    void pagesThroughTheTopicsWithAPrefix() {
        try (LocalServer server = new LocalServer(new TestClock(), Limits.STANDARD)) {
            List<String> names = IntStream.range(10, 70).mapToObj(i -> "t" + i).toList();
            server.cache.publishAll(
                    names.stream().map(name -> Draft.of(name, "x")).toList());
            server.cache.publish("unrelated", "x");

            String first = Client.accepted(server.client.get("/status?prefix=t"));
            String next = find("rel=\"next\" href=\"([^\"]+)", first).get(0).replace("&amp;", "&");
            String second = Client.accepted(server.client.get(next));

            assertThat(find("\\?topic=(\\w+)", first + second)).isEqualTo(names);
            assertThat(words(first)).contains(" 1–50 of 60 Next page").doesNotContain("First page");
            assertThat(words(second)).contains(" 51–60 of 60 First page").doesNotContain("Next page");
            assertThat(find("rel=\"first\" href=\"([^\"]+)", second)).containsExactly("/status?prefix=t");
            assertThat(words(Client.accepted(server.client.get("/status?prefix=x"))))
                    .contains("No topics");
        }
    }

    @Test
    void aBadLinkGetsAPageThatLeadsBack() {
        try (LocalServer server = new LocalServer(new TestClock(), Limits.STANDARD)) {
            assertPage(server.client.get("/status?page=damaged"), 400, "token");
            assertPage(server.client.get("/status?prefix=%FF"), 400, "not percent-encoded UTF-8");
            assertPage(server.client.get("/status?from=x"), 400, "from must be a whole number");
            assertPage(server.client.get("/%3Cb%3E", "Accept", "text/html,*/*"), 404, "not found");
            Client.assertRefused(server.client.get("/nothing", "Accept", "*/*"), 40401, "not found");
        }
    }

    private static void assertPage(HttpResponse<String> response, int status, String cause) {
        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(response.headers().firstValue("Content-Type").orElseThrow()).startsWith("text/html");
        assertThat(words(response.body())).contains("This link does not work", cause, "Go to the status page");
        assertThat(response.body()).doesNotContain("<b>");
    }

    @Test
    void servesTheCachesMetricsToPrometheus() {
        try (LocalServer server = new LocalServer(new TestClock(), Limits.STANDARD);
                EventStream stream = server.client.stream("/a/json")) {
            server.client.publish("a", "one");
            server.client.publish("a", "two");
            stream.awaitSummaries("open", "one", "two");

            assertThat(server.client
                            .get("/metrics")
                            .headers()
                            .firstValue("Content-Type")
                            .orElseThrow())
                    .startsWith("text/plain; version=0.0.4");
            assertThat(server.client.metric("notifications_streams")).isEqualTo(1);
            assertThat(server.client.metric("topiccache_subscriptions")).isEqualTo(1);
        }
    }

    @Test
    void anOutageGets503sWhileStreamsStayOpenAndGoOn() {
        TestPostgres database = TestPostgres.shared().newDatabase();
        try (FaultProxy proxy = FaultProxy.to(database.port());
                LocalServer server =
                        new LocalServer(impatientCache(database.urlThrough(proxy.port())), Limits.STANDARD);
                EventStream stream = server.client.stream("/a/json");
                TopicCache otherNode = TopicCache.open(PostgresStore.open(database.url()))) {
            otherNode.publish("a", "before");
            stream.awaitSummaries("open", "before");
            proxy.refuse();
            proxy.cut();

            HttpResponse<String> status = server.client.get("/status");
            assertThat(status.statusCode()).isEqualTo(503);
            assertThat(words(status.body())).contains("Store unreachable");
            Client.assertRefused(server.client.send("POST", "/a", "refused"), 50301, "");
            Client.assertRefused(server.client.get("/a/json?poll=1"), 50301, "");
            otherNode.publish("a", "meanwhile");

            proxy.accept();
            stream.awaitSummaries("open", "before", "meanwhile");
            Await.equal(200, () -> server.client.get("/status").statusCode());
            assertThat(server.openStreams()).isEqualTo(1);
        }
    }

    private static TopicCache impatientCache(String url) {
        return TopicCache.builder(PostgresStore.open(url))
                .publishTimeout(Duration.ofMillis(200))
                .operationTimeout(Duration.ofSeconds(1))
                .open();
    }

    /** What a reader sees of a page. */
    private static String words(String html) {
        return html.replaceAll("<[^>]*>", " ").replaceAll("\\s+", " ");
    }

    private static List<String> find(String pattern, String text) {
        return Pattern.compile(pattern)
                .matcher(text)
                .results()
                .map(match -> match.group(1))
                .toList();
    }
}
