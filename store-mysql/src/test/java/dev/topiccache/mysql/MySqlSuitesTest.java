package dev.topiccache.mysql;

import dev.topiccache.testing.suite.DamageSuite;
import dev.topiccache.testing.suite.ErasureSuite;
import dev.topiccache.testing.suite.FoldingSuite;
import dev.topiccache.testing.suite.OutboxSuite;
import dev.topiccache.testing.suite.ProcessSuite;
import dev.topiccache.testing.suite.SecrecySuite;
import dev.topiccache.testing.suite.TestDatabase;
import dev.topiccache.testing.suite.TransferSuite;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

class MySqlSuitesTest {
    @Nested
    @Tag("slow")
    class Processes extends ProcessSuite {
        @Override
        protected TestDatabase newDatabase() {
            return MySqlTestDatabase.create();
        }
    }

    @Nested
    class Erasing extends ErasureSuite {
        @Override
        protected TestDatabase newDatabase() {
            return MySqlTestDatabase.create();
        }
    }

    @Nested
    class HostTransactions extends OutboxSuite {
        @Override
        protected TestDatabase newDatabase() {
            return MySqlTestDatabase.create();
        }

        @Override
        protected TestDatabase newDatabaseElsewhere() {
            return OtherServer.namesakeOf((MySqlTestDatabase) database);
        }
    }

    @Nested
    class Folding extends FoldingSuite {
        @Override
        protected String setTrap(String condition) {
            return "ALTER TABLE topiccache_topics ADD CONSTRAINT trap CHECK (NOT (" + condition + "))";
        }

        @Override
        protected String removeTrap() {
            return "ALTER TABLE topiccache_topics DROP CONSTRAINT trap";
        }

        @Override
        protected TestDatabase newDatabase() {
            return MySqlTestDatabase.create();
        }
    }

    @Nested
    class Damage extends DamageSuite {
        @Override
        protected TestDatabase newDatabase() {
            return MySqlTestDatabase.create();
        }
    }

    @Nested
    class Transfers extends TransferSuite {
        @Override
        protected TestDatabase newDatabase() {
            return MySqlTestDatabase.create();
        }

        @Override
        protected boolean hostsLockTheStore() {
            return false;
        }
    }

    @Nested
    class Dump extends SecrecySuite {
        @Override
        protected TestDatabase newDatabase() {
            return MySqlTestDatabase.create();
        }

        @Override
        protected String stored(TestDatabase place) {
            return Clients.dump((MySqlTestDatabase) place, "--skip-hex-blob");
        }

        /** A dump holds no dead rows. */
        @Override
        protected void scrub(TestDatabase place) {}
    }
}
