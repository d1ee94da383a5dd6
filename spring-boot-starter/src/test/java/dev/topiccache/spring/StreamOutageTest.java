package dev.topiccache.spring;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.testing.PostgresCluster;
import dev.topiccache.testkit.Await;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;

@Tag("slow")
@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class StreamOutageTest {
    /** A browser connects again after an event stream has ended, but not after any other status or type. */
    @ParameterizedTest
    @ValueSource(strings = {"servlet", "reactive"})
    void aNewClientIsMadeToTryAgainWhileTheDatabaseIsDown(String stack) {
        try (PostgresCluster database = PostgresCluster.create();
                ConfigurableApplicationContext application = Shop.start(
                        "spring.datasource.url=" + database.url(),
                        "spring.flyway.enabled=false",
                        "spring.main.web-application-type=" + stack,
                        "spring.autoconfigure.exclude=" + Shop.JPA + "," + Shop.REACTIVE_TOMCAT,
                        "topiccache.listeners.enabled=false",
                        "topiccache.operation-timeout=1s",
                        // A keepalive would send the status before the failure is known.
                        "topiccache.sse.keepalive=1h")) {
            Browser browser = new Browser(application);

            database.stop();
            try (Browser.Events events = browser.events("/events/news", null)) {
                assertThat(events.response.statusCode()).isEqualTo(200);
                assertThat(events.response.headers().firstValue("Content-Type").orElseThrow())
                        .startsWith("text/event-stream");
                assertThat(events.next()).isEqualTo("end");
            }

            database.start();
            Await.equal("live caught up", () -> {
                try (Browser.Events events = browser.events("/events/news", null)) {
                    return events.next();
                }
            });
        }
    }
}
