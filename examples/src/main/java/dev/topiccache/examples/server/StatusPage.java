package dev.topiccache.examples.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.Admin;
import dev.topiccache.ConsumerInfo;
import dev.topiccache.Consumers;
import dev.topiccache.Health;
import dev.topiccache.Page;
import dev.topiccache.Stats;
import dev.topiccache.TopicCacheException;
import dev.topiccache.TopicInfo;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HttpStatus;
import java.net.URLEncoder;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.IntSupplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Shows totals, topics, consumers and health. It answers 503 while the node is not healthy, as a probe wants. */
final class StatusPage implements Handler {
    private static final int TOPICS_PER_PAGE = 50;
    private static final int CONSUMERS_SHOWN = 20;

    private final String template =
            new String(Asset.load("status.html", "text/html").content(), UTF_8);
    private final Admin admin;
    private final Consumers consumers;
    private final IntSupplier openStreams;

    StatusPage(Admin admin, Consumers consumers, IntSupplier openStreams) {
        this.admin = admin;
        this.consumers = consumers;
        this.openStreams = openStreams;
    }

    @Override
    public void handle(Context request) {
        try {
            show(request, new Query(request));
        } catch (ApiError e) {
            ErrorPage.show(e, request);
        }
    }

    private void show(Context request, Query query) {
        String prefix = query.get("prefix").orElse("").strip();
        String token = query.get("page").orElse(null);
        // A token names a place among the topics, not a count, so the link to the next page carries the count.
        int from = query.get("from").map(text -> Query.positive("from", text)).orElse(1);
        Health health = admin.health();
        Html contents = health.reachable() ? contents(prefix, token, token == null ? 1 : from) : Html.of("");
        Html page = Html.of(template, verdict(health), problems(health), contents, details(health));
        request.status(health.healthy() ? HttpStatus.OK : HttpStatus.SERVICE_UNAVAILABLE)
                .contentType("text/html; charset=utf-8")
                .header("Cache-Control", "no-store")
                .result(page.toString());
    }

    private static Html verdict(Health health) {
        String word;
        if (health.healthy()) {
            word = "Healthy";
        } else if (!health.reachable()) {
            word = "Store unreachable";
        } else {
            word = health.writable() ? "A job is failing" : "Store not writable";
        }
        return Html.of("<span id=\"state\" class=\"%s\">%s</span>", health.healthy() ? "good" : "bad", word);
    }

    private static Html problems(Health health) {
        List<Html> problems = new ArrayList<>(List.of(problem(health.problem())));
        if (!health.headAhead().isZero()) {
            problems.add(Html.of(
                    "<p class=\"gap\">The newest message is dated %s min ahead of the store's clock."
                            + " That clock is wrong, or was.</p>",
                    number(health.headAhead().toMinutes())));
        }
        return Html.join(problems);
    }

    private static Html problem(Optional<String> text) {
        return Html.join(text.stream().map(reason -> Html.of("<p class=\"problem\">%s</p>", reason)));
    }

    private Html contents(String prefix, @Nullable String token, int from) {
        try {
            return Html.join(List.of(totals(admin.stats()), topics(prefix, token, from), consumers()));
        } catch (IllegalArgumentException e) {
            throw new ApiError(ApiError.BAD_REQUEST, String.valueOf(e.getMessage()));
        } catch (TopicCacheException e) {
            return problem(Optional.ofNullable(e.getMessage()));
        }
    }

    private Html totals(Stats stats) {
        List<Html> totals = List.of(
                total("Messages", stats.messages()),
                total("Bytes", stats.bytes()),
                total("Topics", stats.topics()),
                total("Waiting", stats.waiting()),
                total("Ever published", stats.published()),
                total("Open streams", openStreams.getAsInt()));
        return Html.of("<dl class=\"totals\">%s</dl>", Html.join(totals));
    }

    private static Html total(String name, long value) {
        return Html.of("<div><dt>%s</dt><dd>%s</dd></div>", name, number(value));
    }

    private Html topics(String prefix, @Nullable String token, int from) {
        Page<TopicInfo> page = admin.topics(prefix, TOPICS_PER_PAGE, token);
        Html table = table(
                "figures",
                List.of("Topic", "Messages", "Bytes", "First sequence", "Last sequence"),
                page.items().stream()
                        .map(topic -> row(
                                Html.of("<a href=\"/?topic=%s\">%s</a>", encoded(topic.name()), topic.name()),
                                number(topic.messages()),
                                number(topic.bytes()),
                                number(topic.firstSequence()),
                                number(topic.lastSequence()))));
        List<Html> links = new ArrayList<>();
        if (token != null) {
            links.add(Html.of("<a rel=\"first\" href=\"/status?prefix=%s\">First page</a>", encoded(prefix)));
        }
        page.nextToken()
                .ifPresent(next -> links.add(Html.of(
                        "<a rel=\"next\" href=\"/status?prefix=%s&amp;page=%s&amp;from=%s\">Next page</a>",
                        encoded(prefix), next, from + page.items().size())));
        return Html.of(
                """
                <section>
                <div class="heading"><h2>Topics</h2>
                <form><input name="prefix" value="%s" placeholder="Filter by prefix" aria-label="Topic prefix"></form>
                </div>
                %s
                <p class="note"><span>%s</span>%s</p>
                </section>""", prefix, table, page.items().isEmpty() ? "No topics" : position(page, from), Html.join(links));
    }

    /** Topics come and go between two pages, so the link's count is kept within the total. */
    private static String position(Page<?> page, long from) {
        int shown = page.items().size();
        long last = page.nextToken().isEmpty() ? page.total() : Math.min(from + shown - 1, page.total());
        return number(Math.max(1, last - shown + 1)) + "–" + number(last) + " of " + number(page.total());
    }

    private Html consumers() {
        Page<ConsumerInfo> page = consumers.list(CONSUMERS_SHOWN, null);
        if (page.items().isEmpty()) {
            return Html.of("");
        }
        Html table = table(
                "figures",
                List.of("Consumer", "Floor", "Unacknowledged", "Redelivered", "Waiting", "Gaps"),
                page.items().stream()
                        .map(consumer -> row(
                                consumer.name() + (consumer.paused() ? " (paused)" : ""),
                                number(consumer.floor()),
                                number(consumer.unacknowledged()),
                                number(consumer.redelivered()),
                                number(consumer.waiting()),
                                number(consumer.gaps()))));
        return section("Consumers", Html.of("%s<p class=\"note\">%s</p>", table, position(page, 1)));
    }

    private static Html details(Health health) {
        Html queues = table(
                "figures",
                List.of("Queue", "Waiting", "In progress"),
                health.queues().stream()
                        .map(queue -> row(queue.name(), number(queue.depth()), number(queue.inProgress()))));
        Html jobs = table(
                "words",
                List.of("Job", "State", "Last success", "Last error"),
                health.jobs().stream().map(StatusPage::job));
        return Html.of(
                "<div class=\"pair\">%s%s</div>%s",
                section("Queues", queues), section("Lag", lags(health)), section("Background jobs", jobs));
    }

    private static Html lags(Health health) {
        List<Html> rows = new ArrayList<>();
        rows.add(row("Live delivery", number(health.tailLag())));
        health.replicaLag().ifPresent(lag -> rows.add(row("Replica", number(lag))));
        health.consumerLags().forEach((name, lag) -> rows.add(row("Consumer " + name, number(lag))));
        health.mirrorLags().forEach((name, lag) -> rows.add(row("Mirror " + name, number(lag))));
        return Html.of(
                "%s<p class=\"note\">Stalled subscriptions: %s</p>",
                table("figures", List.of("Reader", "Sequences behind"), rows.stream()),
                number(health.stalledSubscriptions()));
    }

    private static Html job(Health.Job job) {
        return row(
                job.name(),
                job.failing() ? Html.of("<span class=\"bad\">failing</span>") : "ok",
                time(job.lastSuccess()),
                job.lastError()
                        .map(error -> time(job.lastErrorAt()) + ": " + error)
                        .orElse("none"));
    }

    private static Html section(String title, Html body) {
        return Html.of("<section><h2>%s</h2>%s</section>", title, body);
    }

    private static Html table(String style, List<String> columns, Stream<Html> rows) {
        return Html.of(
                "<table class=\"%s\"><thead><tr>%s</tr></thead><tbody>%s</tbody></table>",
                style, Html.join(columns.stream().map(column -> Html.of("<th>%s</th>", column))), Html.join(rows));
    }

    private static Html row(Object... cells) {
        return Html.of("<tr>%s</tr>", Html.join(Arrays.stream(cells).map(cell -> Html.of("<td>%s</td>", cell))));
    }

    private static String time(Optional<Instant> time) {
        return time.map(instant -> instant.truncatedTo(ChronoUnit.SECONDS).toString())
                .orElse("not yet");
    }

    private static String number(long value) {
        return String.format(Locale.ROOT, "%,d", value);
    }

    private static String encoded(String text) {
        return URLEncoder.encode(text, UTF_8);
    }
}
