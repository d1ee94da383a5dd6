package dev.topiccache.testkit;

import dev.topiccache.mysql.MySqlStore;
import dev.topiccache.testing.TestMySql;
import org.junit.jupiter.api.Nested;

/**
 * Runs parts of the contract on the server's own clock, as a host does; the other runs give the store a clock. It is in
 * the contract's package because the parts are not public.
 *
 * <p>A test that reads or moves the test's clock cannot run here. Overriding it without {@code @Test} leaves it out.
 */
class MySqlClockContractTest {
    private static Storage newStorage() {
        String url = TestMySql.shared().newDatabase().url();
        return unusedClock -> MySqlStore.builder(url).open();
    }

    @Nested
    class Publishing extends PublishingContract {
        Publishing() {
            super(MySqlClockContractTest::newStorage);
        }

        @Override
        void aMessageComesBackAsItWasDrafted() {}

        @Override
        void theTimeOfPublishingNeverFallsWhenTheClockDoes() {}
    }

    @Nested
    class Subscribing extends SubscribingContract {
        Subscribing() {
            super(MySqlClockContractTest::newStorage);
        }

        @Override
        void everyFormOfSinceGoesOnLive() {}

        @Override
        void aMessageThatExpiresInTheBufferIsAGap() {}
    }
}
