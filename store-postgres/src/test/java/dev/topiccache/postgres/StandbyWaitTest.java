package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.topiccache.Draft;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.StoreException;
import dev.topiccache.testing.PostgresCluster;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A commit whose wait for a synchronous standby is cut short is never acknowledged. */
@Tag("slow")
class StandbyWaitTest extends NodeFixture {
    // The standby never comes, and only the sessions that ask for it wait.
    private static final PostgresCluster SERVER =
            PostgresCluster.create("synchronous_standby_names = absent", "synchronous_commit = local");
    private static final Duration TIMEOUT = Duration.ofSeconds(1);

    private final PostgresSchema schema = PostgresSchema.createIn(SERVER.database());
    private final String waiting = SERVER.url()
            + "&loginTimeout=30&connectTimeout=30&socketTimeout=30"
            + "&options=-c%20synchronous_commit=on%20-c%20client_min_messages=error%20-c%20statement_timeout=300";

    @AfterAll
    static void stopServer() {
        SERVER.close();
    }

    private MessageStore open(boolean foreignDriver) throws ReflectiveOperationException {
        schema.migrateByHand();
        PostgresStore.Builder builder = foreignDriver
                ? PostgresStore.builder(closing(new ForeignDriver()).dataSource(waiting))
                : PostgresStore.builder(waiting);
        return closing(builder.schema(schema.name()).networkTimeout(TIMEOUT).open());
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aPublishIsUnknownThoughItsRetryFindsTheMessage(boolean foreignDriver) throws ReflectiveOperationException {
        TopicCache cache =
                node(open(foreignDriver), builder -> builder.manualDueWork().publishTimeout(Duration.ofSeconds(3)));

        Future<Receipt> receipt = cache.publishAsync(Draft.of("t", "m"));

        assertThat(Await.failure(PublishException.class, receipt).outcome())
                .isEqualTo(PublishException.Outcome.UNKNOWN);
    }

    @Test
    void anAppendThroughTheSmallProcedureIsInDoubt() {
        schema.migrateByHand();
        MessageStore store = closing(PostgresStore.builder(waiting.replace("commit=on", "commit=local"))
                .schema(schema.name())
                .networkTimeout(TIMEOUT)
                .open());
        Consumer<String> append = id -> store.appender()
                .append(new Appender.Batch(
                        store.settings().read().version(),
                        List.of(new Appender.NewMessage(
                                id, "t", new Body(null, new byte[0], null), 0, 1, 1, null, null, 0, 0)),
                        1,
                        Appender.NO_DOUBT,
                        null));
        append.accept("opens an epoch");
        schema.sql().execute("""
                CREATE FUNCTION wait() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                    PERFORM set_config('synchronous_commit', 'on', true) WHERE current_query() LIKE '%append_one%';
                    RETURN NULL;
                END $$""", "CREATE TRIGGER wait AFTER INSERT ON topiccache_messages EXECUTE FUNCTION wait()");

        assertInDoubt(() -> append.accept("waits"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anotherWriteIsInDoubtAndSoIsARetryThatChangesNothing(boolean foreignDriver)
            throws ReflectiveOperationException {
        MessageStore store = open(foreignDriver);
        long version = store.settings().read().version();

        assertInDoubt(() -> store.transfer().switchMode(version, SettingsTable.Mode.OPEN, Map.of("k", "v")));
        Await.equal(version + 1, () -> store.settings().read().version());

        assertInDoubt(store::checkWritable);
        Await.equal(
                0L, () -> SERVER.sql().number("SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'SyncRep'"));
    }

    private static void assertInDoubt(ThrowingCallable write) {
        assertThat(catchThrowableOfType(StoreException.class, write))
                .extracting(StoreException::kind)
                .isEqualTo(StoreException.Kind.IN_DOUBT);
    }
}
