package dev.topiccache.testkit;

import dev.topiccache.postgres.PostgresStore;
import dev.topiccache.testing.TestPostgres;
import org.junit.jupiter.api.Nested;

/**
 * Runs parts of the contract on PostgreSQL's own clock, as a host does; the other runs give the store a clock. It is in
 * the contract's package because the parts are not public.
 *
 * <p>A test that reads or moves the test's clock cannot run here. Overriding it without {@code @Test} leaves it out.
 */
class ServerClockContractTest {
    private static Storage newStorage() {
        TestPostgres server = TestPostgres.shared();
        String schema = server.newSchema();
        return unusedClock -> PostgresStore.builder(server.url()).schema(schema).open();
    }

    @Nested
    class Publishing extends PublishingContract {
        Publishing() {
            super(ServerClockContractTest::newStorage);
        }

        @Override
        void aMessageComesBackAsItWasDrafted() {}

        @Override
        void theTimeOfPublishingNeverFallsWhenTheClockDoes() {}
    }

    @Nested
    class Subscribing extends SubscribingContract {
        Subscribing() {
            super(ServerClockContractTest::newStorage);
        }

        @Override
        void everyFormOfSinceGoesOnLive() {}

        @Override
        void aMessageThatExpiresInTheBufferIsAGap() {}
    }
}
