package dev.topiccache.examples.server;

import static dev.topiccache.examples.server.Client.assertRefused;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.TestClock;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Each way of typing a parameter is honoured or refused, and never taken for something else. */
class ParametersTest {
    private static final Instant NOW = Instant.parse("2027-01-15T08:00:00Z");

    @AutoClose
    private final LocalServer server = new LocalServer(new TestClock(NOW), Limits.STANDARD);

    private final Client client = server.client;

    @Test
    void aDelayHasEachOfItsNamesInAHeaderAndInTheQuery() {
        for (String name : List.of("Delay", "X-Delay", "In", "X-In", "At", "X-At", "x-at", "DELAY")) {
            assertThat(secondsAhead(client.publish("a", "x", name, "1h")))
                    .as(name)
                    .isEqualTo(3600);
            assertThat(secondsAhead(client.publish("a?" + name + "=1h", "x")))
                    .as(name)
                    .isEqualTo(3600);
        }
        assertThat(client.poll("a", "")).isEmpty();
    }

    @Test
    void readsADelayAsPeopleTypeIt() {
        assertThat(List.of(
                        "90m",
                        "1h30m",
                        "1h 30m",
                        "1H30m",
                        "90 min",
                        "1 hour, 30 minutes",
                        "5400 Seconds",
                        "PT1H30M",
                        "1800005400",
                        "2027-01-15T09:30:00Z",
                        "2027-01-15T04:30:00-0500",
                        "2027-01-15 10:30+01:00"))
                .allSatisfy(text -> assertThat(secondsAhead(client.publish("a", "x", "Delay", text)))
                        .as(text)
                        .isEqualTo(5400));
        assertThat(secondsAhead(client.publish("a?delay=%C2%A02+days+", "x"))).isEqualTo(172_800);
        assertThat(secondsAhead(client.publish("a", "x", "Delay", "0"))).isZero();
    }

    @Test
    void refusesADelayThatCouldMeanTwoThings() {
        for (String number : List.of("30", "3600", "2030", "20270116")) {
            assertRefused(post("Delay", number), 40004, "needs a unit");
        }
        for (String text : List.of("1M", "1 month", "500ms", "1h30", "1h 1h", "P1M", "PT-1H", "10am", "tomorrow")) {
            assertRefused(post("Delay", text), 40004, "a delay is a duration");
        }
        for (String time : List.of("2027-01-16", "2027-01-16T09:30:00", "2027-02-30T09:30:00Z")) {
            assertRefused(post("At", time), 40004, "an offset");
        }
        assertNothingStored();
    }

    @Test
    void knowsTheShortNames() {
        JsonNode byHeader = client.publish("a", "", "m", "text", "t", "Title", "prio", "4", "ta", "x", "SID", "k");
        JsonNode byQuery = client.publish("a?m=text&t=Title&p=high&tag=x&sequence_id=k", "");

        assertThat(List.of(byHeader, byQuery))
                .allSatisfy(message -> assertThat(message.toString())
                        .contains("\"sequence_id\":\"k\",\"title\":\"Title\",\"priority\":4,\"tags\":[\"x\"],"
                                + "\"message\":\"text\""));
        client.publish("a", "later", "Delay", "1h");
        assertThat(client.summaries("a", "si=" + byHeader.get("id").asText() + "&sched=1"))
                .containsExactly("text", "later");
    }

    @Test
    void joinsRepeatedTagsAndRefusesDelaysThatDisagree() {
        assertRefused(post("Delay", "1h", "In", "2h"), 40000, "delay is given twice");

        assertRefused(client.send("POST", "/a?delay=0s&delay=1h", "x"), 40000, "delay is given twice");

        assertNothingStored();

        assertThat(secondsAhead(client.publish("a?delay=&in=1h", "x", "Delay", "1h")))
                .isEqualTo(3600);
        assertThat(client.publish("a?tags=c&tags=d", "x", "Tags", "a", "Tags", "b")
                        .get("tags"))
                .map(JsonNode::textValue)
                .containsExactly("a", "b", "c", "d");
    }

    @Test
    void decodesEncodedWordsInHeaders() {
        assertThat(List.of(
                        "=?UTF-8?B?R3LDvMOfZQ==?=",
                        "=?utf-8?b?R3LDvMOfZQ?=",
                        "=?UTF-8?Q?Gr=C3=BC=c3=9fe?=",
                        "=?ISO-8859-1?Q?Gr=FC=DFe?=",
                        "=?UTF-8*de?Q?Gr=C3=BC?= =?ISO-8859-1?Q?=DFe?=",
                        "=?UTF-8?Q?Gr=C3?=  =?UTF-8?Q?=BC=C3=9Fe?="))
                .map(this::storedTitle)
                .containsOnly("Grüße");
        assertThat(storedTitle("Re: =?UTF-8?Q?1+1_=3D_$2?= and =?UTF-8?B?8J+Zgg==?=!"))
                .isEqualTo("Re: 1+1 = $2 and 🙂!");
        assertThat(storedTitle("x=? or y?=1")).isEqualTo("x=? or y?=1");

        JsonNode message = client.publish("a", "", "Message", "=?UTF-8?Q?one=0Atwo?=", "Tags", "a, =?UTF-8?B?w6k=?=");
        assertThat(message.toString()).contains("\"tags\":[\"a\",\"é\"],\"message\":\"one\\ntwo\"");
        assertThat(client.publish("a?title=%3D%3FUTF-8%3FQ%3Fx%3F%3D", "x")
                        .get("title")
                        .textValue())
                .isEqualTo("=?UTF-8?Q?x?=");
    }

    @Test
    void refusesAnEncodedWordThatIsDamaged() {
        assertRefused(post("Title", "=?UTF-8?B?R3L*?="), 40011, "damaged RFC 2047 word");
        assertRefused(post("Title", "=?UTF-8?B?R3LDvMOf"), 40011, "damaged RFC 2047 word");
        assertRefused(post("Title", "=?UTF-8?Q?a=Z?="), 40011, "damaged RFC 2047 word");
        assertRefused(post("Title", "=?UTF-8?Q?Gr=FC?="), 40011, "is not UTF-8 text");
        assertRefused(post("Title", "=?UTF-9?Q?a?="), 40011, "unknown charset");
        assertNothingStored();
    }

    @Test
    void readsABodyInTheCharsetThatItDeclares() {
        Client.accepted(postBytes("café".getBytes(ISO_8859_1), "text/plain; charset=ISO-8859-1"));
        Client.accepted(postBytes("tea".getBytes(UTF_16LE), "text/plain; charset=\"utf-16le\""));
        assertRefused(postBytes("é".getBytes(ISO_8859_1), "text/plain; charset=utf-9"), 40011, "unknown charset");
        assertRefused(
                postBytes("é".repeat(2049).getBytes(ISO_8859_1), "text/plain; charset=latin1"), 41301, "4096 bytes");

        assertThat(client.summaries("a", "")).containsExactly("café", "tea");
    }

    @Test
    void readsAUtf8BodyThatItsDeclaredCharsetDoesNotFit() {
        Client.accepted(postBytes("café".getBytes(UTF_8), "text/plain; charset=us-ascii"));
        Client.accepted(postBytes("thé".getBytes(UTF_8), "text/plain; charset=utf8mb4"));
        assertRefused(postBytes("é".getBytes(ISO_8859_1), "text/plain; charset=us-ascii"), 40011, "is not us-ascii");

        assertThat(client.summaries("a", "")).containsExactly("café", "thé");
    }

    @Test
    void passesOnWhatOnlyAClientActsOn() {
        client.publish("a?md=1", "*x*", "Click", "https://example.org/", "Icon", "https://example.org/i.png");

        assertThat(client.poll("a", "").get(0).toString())
                .contains("\"click\":\"https://example.org/\",\"icon\":\"https://example.org/i.png\","
                        + "\"content_type\":\"text/markdown\"");
    }

    @Test
    void namesWhatItIgnores() {
        assertIgnores(post("X-Email", "a@example.org"), "email");
        assertIgnores(post("Cache", "no"), "cache");
        assertIgnores(client.send("POST", "/a?dealy=1h&a%0D%0Ab=1", "x"), "dealy", "a%0D%0Ab");
        assertIgnores(client.get("/a/json?poll=1&priority=5"), "priority");
        assertIgnores(client.get("/a/json?poll=1&since=all&since=5m"), "since");
        assertIgnores(client.get("/a/json?poll=1&scheduled"), "scheduled");
        assertIgnores(client.get("/a/json?poll=1&_=1"));
        assertThat(client.publish("a?title=two", "x", "Title", "one")
                        .get("title")
                        .textValue())
                .isEqualTo("one");
    }

    private static void assertIgnores(HttpResponse<String> response, String... names) {
        assertThat(response.statusCode()).isEqualTo(200);
        assertThat(response.headers().allValues("X-Ignored")).containsExactlyInAnyOrder(names);
    }

    @Test
    void takesWhatAsksForNothing() {
        client.publish("a?auth=abc&attach=", "x", "Firebase", "no", "Cache", "yes", "Template", "no", "X-Other", "1");

        assertThat(client.summaries("a", "_=1800000000")).containsExactly("x");
        assertThat(client.get("/a/json?poll=1", "Priority", "i, u=1").statusCode())
                .isEqualTo(200);
    }

    @Test
    void aStreamGetsKeepalivesAsOftenAsItAsks() {
        try (EventStream stream = client.stream("/a/json?keepalive=1")) {
            Await.until("a keepalive", () -> stream.events().size() >= 2);
            assertThat(stream.events()).map(Client::summary).startsWith("open", "keepalive");
        }
        for (String seconds : List.of("0", "-1", "1m")) {
            assertRefused(client.get("/a/json?keepalive=" + seconds), 40000, "keepalive must be a whole number");
        }
    }

    private HttpResponse<String> post(String... headers) {
        return client.send("POST", "/a", "x", headers);
    }

    private HttpResponse<String> postBytes(byte[] body, String contentType) {
        return client.send("POST", "/a", BodyPublishers.ofByteArray(body), "Content-Type", contentType);
    }

    private String storedTitle(String header) {
        String id = client.publish("a", "x", "Title", header).get("id").textValue();
        return server.cache.get(id).orElseThrow().headers().get("title");
    }

    private static long secondsAhead(JsonNode message) {
        return message.get("time").longValue() - NOW.getEpochSecond();
    }

    private void assertNothingStored() {
        assertThat(server.cache.admin().stats().published()).isZero();
        assertThat(server.cache.admin().stats().waiting()).isZero();
    }
}
