package dev.topiccache.examples.manual;

import dev.topiccache.CancelResult;
import dev.topiccache.Draft;
import dev.topiccache.Recurrence;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.TopicCache;
import dev.topiccache.memory.MemoryStore;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.sql.Outbox;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneId;
import javax.sql.DataSource;

/** The snippets of docs/schedules.md. */
final class SchedulesPage {
    private SchedulesPage() {}

    interface Mailer {
        void send(String id, String text);
    }

    static CancelResult remind(TopicCache cache) {
        Draft reminder = Draft.of("users.7", "Your cart is waiting").withScheduleKey("cart");
        cache.schedules().add(reminder, Duration.ofHours(2));

        CancelResult result = cache.schedules().cancel("users.7", "cart");
        return result;
    }

    static TopicCache dispatching(MessageStore store, Mailer mailer) {
        TopicCache cache = TopicCache.builder(store)
                .dispatcher(message -> mailer.send(message.id(), message.text()))
                .open();
        return cache;
    }

    static void retrySetAside(TopicCache cache) {
        for (ScheduledMessage aside : cache.schedules().listSetAside(100, null).items()) {
            System.out.println(aside.id() + ": " + aside.lastError().orElseThrow());
            cache.schedules().retry(aside.id());
        }
    }

    static void pay(TopicCache cache, DataSource dataSource) throws SQLException {
        Outbox outbox = Outbox.of(cache);
        try (Connection connection = dataSource.getConnection();
                Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            statement.executeUpdate("UPDATE orders SET state = 'paid' WHERE id = 42");
            outbox.publish(connection, Draft.of("orders.42", "paid"));
            outbox.schedule(connection, Draft.of("orders.42", "ask for a review"), Duration.ofDays(7));
            connection.commit();
        }
    }

    static void payInATest(Clock clock) throws SQLException {
        MemoryStore store = MemoryStore.builder().clock(clock).open();
        try (TopicCache cache = TopicCache.builder(store).manualDueWork().open();
                Connection connection = store.dataSource().getConnection()) {
            connection.setAutoCommit(false);
            Outbox.of(cache).publish(connection, Draft.of("orders.42", "paid"));
            connection.commit();
            cache.admin().runDueWork(); // The message is in the log now.
        }
    }

    static void sendDigests(TopicCache cache) {
        Recurrence mornings = Recurrence.cron("0 8 * * MON-FRI", ZoneId.of("Europe/Berlin"));
        cache.schedules().repeat("digest", Draft.of("jobs.digest", "send"), mornings);
    }
}
