package dev.topiccache.examples.server;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Marker;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.sqlite.SqliteStore;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testkit.Await;
import dev.topiccache.testkit.FaultProxy;
import dev.topiccache.testkit.TestClock;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/** The page at {@code /}, in Chromium. It lists the newest message first. */
@Tag("external")
class PageTest {
    private static Browser browser;

    @BeforeAll
    static void startBrowser(@TempDir Path profile) {
        browser = new Browser(profile);
    }

    @AfterEach
    void closeTabs() {
        browser.reset();
    }

    @AfterAll
    static void closeBrowser() {
        if (browser != null) {
            browser.close();
        }
    }

    @Test
    void holdsEachMessageOnceAfterItsServerWasKilled() {
        String store = TestPostgres.shared().newDatabase().url();
        try (ServerProcess first = ServerProcess.start(store);
                ServerProcess second = ServerProcess.start(store)) {
            second.client().publish("alerts", "stored");
            browser.open(first.url("?topic=alerts"));
            awaitState("Live");
            send("sent");
            awaitList("sent", "stored");

            first.kill();
            awaitState("Reconnecting");
            second.client().publish("alerts", "missed one");
            second.client().publish("alerts", "missed two");
            first.startAgain();
            awaitState("Live");
            second.client().publish("alerts", "live again");

            awaitList("live again", "missed two", "missed one", "sent", "stored");
        }
    }

    @Test
    void showsAGapWhereMessagesWereRemovedWhileItWasAway(@TempDir Path folder) {
        Path file = folder.resolve("notifications.db");
        try (ServerProcess server = ServerProcess.start(file.toString())) {
            browser.open(server.url(""));
            send("seen");
            awaitList("seen");

            server.kill();
            try (TopicCache otherNode = TopicCache.open(SqliteStore.open(file))) {
                Marker removed = otherNode.publish("demo", "removed").marker();
                otherNode.publish("demo", "kept");
                otherNode.admin().deleteThrough(Topics.of("demo"), removed);
            }
            server.startAgain();

            awaitList("kept", "Some messages expired or were removed before this page could read them.", "seen");
        }
    }

    @Test
    void watchesThePickedTopicAndShowsTextAsText() {
        String markup = "<img src=x onerror=alert(1)><b>&amp; é";
        try (LocalServer server = new LocalServer(new TestClock(), Limits.STANDARD)) {
            server.client.publish("demo", "on the first topic");
            server.client.publish("builds", "tagged", "Tags", "<b>tag</b>", "Priority", "5");
            browser.open(server.address().toString());
            awaitList("on the first topic");

            browser.element("#topic").clear();
            browser.element("#topic").sendKeys("builds", Keys.ENTER);
            awaitList("tagged");
            browser.element("#title").sendKeys(markup);
            send(markup);

            awaitList(markup, "tagged");
            assertThat(browser.texts(".title, .tag")).containsExactly(markup, "urgent", "<b>tag</b>");
            assertThat(browser.texts("#messages img, #messages b")).isEmpty();
        }
    }

    @Test
    void keepsTheTextOfARefusedMessageAndSaysWhy() {
        try (LocalServer server = new LocalServer(new TestClock(), Limits.STANDARD)) {
            browser.open(server.address().toString());
            awaitState("Live");
            server.cache.close();
            send("unlucky");

            Await.asserted(() -> assertThat(browser.texts("#outcome").get(0)).contains("Not stored"));
            assertThat(browser.element("#text").getDomProperty("value")).isEqualTo("unlucky");
        }
    }

    @Test
    void triesAgainAfterTheServerRefusedItsStream() {
        try (LocalServer server =
                new LocalServer(new TestClock(), new Limits(1, Duration.ofMillis(50), Duration.ofMinutes(1)))) {
            server.client.publish("demo", "stored");
            try (EventStream other = server.client.stream("/demo/json")) {
                browser.open(server.address().toString());
                awaitState("Reconnecting");
            }
            awaitState("Live");
            awaitList("stored");
        }
    }

    @Test
    void sendsToTheTopicThatWasTypedAndWatchesIt() {
        try (LocalServer server = new LocalServer(new TestClock(), Limits.STANDARD)) {
            server.client.publish("demo", "old topic");
            browser.open(server.address().toString());
            awaitList("old topic");

            typeTopic("not valid");
            send("new topic");
            typeTopic("builds ");
            browser.element("#send").click();

            awaitList("new topic");
            assertThat(server.client.summaries("builds", "")).containsExactly("new topic");
            assertThat(server.client.summaries("demo", "")).containsExactly("old topic");
            assertThat(browser.address()).endsWith("/?topic=builds");
            browser.back();
            awaitList("old topic");
            assertThat(value("#topic")).isEqualTo("demo");
        }
    }

    @Test
    void keepsWhatIsTypedDuringASend() {
        try (LocalServer server = new LocalServer(new TestClock(), Limits.STANDARD);
                FaultProxy proxy = FaultProxy.to(server.address().getPort())) {
            openThrough(proxy);
            proxy.freeze();
            send("first");
            browser.element("#text").sendKeys("second");
            browser.element("#title").sendKeys("Second");
            proxy.thaw();

            awaitList("first");
            Await.until("the answer", () -> browser.element("#send").isEnabled());
            assertThat(List.of(value("#text"), value("#title"))).containsExactly("second", "Second");

            server.cache.close();
            proxy.freeze();
            browser.element("#send").click();
            browser.element("#text").sendKeys("third");
            proxy.thaw();

            Await.equal(List.of("second\nthird", "Second"), () -> List.of(value("#text"), value("#title")));
        }
    }

    @Test
    void worksInMoreTabsThanTheBrowserHasConnections() {
        try (LocalServer server = new LocalServer(new TestClock(), Limits.STANDARD)) {
            for (int tab = 1; tab <= 7; tab++) {
                browser.openTab(server.address() + "?topic=t" + tab);
                awaitState("Live");
            }
            send("sent");
            awaitList("sent");
            server.client.publish("t7", "received");

            awaitList("received", "sent");
            assertThat(server.cache.admin().stats().published()).isEqualTo(2);
        }
    }

    @Test
    void noticesAServerThatHangsAndCatchesUpAfterwards() {
        try (LocalServer server = new LocalServer(new TestClock(), Limits.STANDARD);
                FaultProxy proxy = FaultProxy.to(server.address().getPort())) {
            server.client.publish("demo", "before");
            openThrough(proxy);
            awaitList("before");
            proxy.freeze();
            send("unanswered");

            awaitState("Reconnecting");
            awaitNotice("The server did not answer. If the message does not appear below, send it again.");
            assertThat(value("#text")).isEqualTo("unanswered");
            proxy.thaw();

            awaitState("Live");
            awaitList("unanswered", "before");
            awaitNotice("");
            assertThat(value("#text")).isEmpty();
        }
    }

    @Test
    void doesNotSendABlankMessage() {
        try (LocalServer server = new LocalServer(new TestClock(), Limits.STANDARD)) {
            browser.open(server.address().toString());
            send("  ");
            awaitNotice("Write a message first.");
            browser.element("#text").sendKeys("text");
            awaitNotice("");
            browser.element("#send").click();

            awaitList("  text");
        }
    }

    @Test
    void dropsTheNoticeOfAScheduledMessageWhenItArrives() {
        TestClock clock = new TestClock();
        try (LocalServer server = new LocalServer(clock, Limits.STANDARD)) {
            browser.open(server.address().toString());
            browser.element("option[value='1h']").click();
            send("later");
            Await.asserted(() -> assertThat(browser.texts("#outcome").get(0)).startsWith("Scheduled for "));

            clock.advance(Duration.ofHours(1));
            server.cache.admin().runDueWork();

            awaitList("later");
            awaitNotice("");
        }
    }

    @Test
    void fitsAPhoneWithTheLongestTopic() {
        String topic = "w".repeat(64);
        try (LocalServer server = new LocalServer(new TestClock(), Limits.STANDARD)) {
            browser.actAsPhone(320);
            browser.open(server.address() + "?topic=" + topic);
            awaitState("Live");
            assertThat(browser.pageWidth()).isEqualTo(320);

            server.client.publish(topic, topic, "Title", topic, "Tags", topic);
            awaitList(topic);
            assertThat(browser.pageWidth()).isEqualTo(320);
            for (String path : List.of("status", "status?page=" + topic, topic)) {
                browser.open(server.address() + path);
                assertThat(browser.pageWidth()).as(path).isEqualTo(320);
            }
        }
    }

    private static void openThrough(FaultProxy proxy) {
        browser.open("http://127.0.0.1:" + proxy.port() + "/");
        awaitState("Live");
    }

    private static void typeTopic(String name) {
        browser.element("#topic").clear();
        browser.element("#topic").sendKeys(name);
    }

    private static String value(String selector) {
        return browser.element(selector).getDomProperty("value");
    }

    private static void awaitNotice(String text) {
        Await.equal(List.of(text), () -> browser.texts("#outcome"));
    }

    private static void send(String text) {
        browser.element("#text").sendKeys(text);
        browser.element("#send").click();
    }

    private static void awaitState(String state) {
        Await.equal(List.of(state), () -> browser.texts("#state"));
    }

    private static void awaitList(String... items) {
        Await.equal(List.of(items), () -> browser.texts("#messages .text, #messages .gap"));
    }
}
