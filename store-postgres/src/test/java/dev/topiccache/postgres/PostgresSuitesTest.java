package dev.topiccache.postgres;

import dev.topiccache.sql.internal.jdbc.Migrations;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testing.suite.DamageSuite;
import dev.topiccache.testing.suite.ErasureSuite;
import dev.topiccache.testing.suite.FoldingSuite;
import dev.topiccache.testing.suite.MigrationFiles;
import dev.topiccache.testing.suite.MigrationSuite;
import dev.topiccache.testing.suite.OutboxSuite;
import dev.topiccache.testing.suite.ProcessSuite;
import dev.topiccache.testing.suite.SpaceSuite;
import dev.topiccache.testing.suite.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;

class PostgresSuitesTest {
    @Nested
    @Tag("slow")
    class Processes extends ProcessSuite {
        @Override
        protected TestDatabase newDatabase() {
            return PostgresSchema.create();
        }
    }

    @Nested
    class Migrating extends MigrationSuite.AllOrNothing {
        @Override
        protected void migrateWith(TestDatabase place, String... laterScripts) throws SQLException {
            List<String> scripts = new ArrayList<>(MigrationFiles.of(PostgresStore.class, "postgres"));
            scripts.addAll(List.of(laterScripts));
            try (Connection connection = place.sql().connect()) {
                PostgresSession session =
                        new PostgresSession(connection, new PostgresSession.Style("", null, false, true));
                PostgresServer.prepare(session, null, new Migrations(scripts), false);
            }
        }

        @Override
        protected TestDatabase newDatabase() {
            return PostgresSchema.create();
        }
    }

    @Nested
    class Erasing extends ErasureSuite {
        @Override
        protected TestDatabase newDatabase() {
            return PostgresSchema.create();
        }
    }

    @Nested
    class HostTransactions extends OutboxSuite {
        @Override
        protected TestDatabase newDatabase() {
            return PostgresSchema.create();
        }

        @Override
        protected TestDatabase newDatabaseElsewhere() {
            return PostgresSchema.createIn(TestPostgres.shared().newDatabase());
        }
    }

    @Nested
    class Folding extends FoldingSuite {
        @Override
        protected TestDatabase newDatabase() {
            return PostgresSchema.create();
        }
    }

    @Nested
    class Damage extends DamageSuite {
        @Override
        protected TestDatabase newDatabase() {
            return PostgresSchema.create();
        }
    }

    @Nested
    @Tag("slow")
    class Space extends SpaceSuite {
        @Override
        protected TestDatabase newDatabase() {
            return PostgresSchema.createIn(Observed.SERVER.database());
        }
    }
}
