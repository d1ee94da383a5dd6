package dev.topiccache.sqlite;

import dev.topiccache.sql.internal.jdbc.Migrations;
import dev.topiccache.testing.suite.DamageSuite;
import dev.topiccache.testing.suite.ErasureSuite;
import dev.topiccache.testing.suite.FoldingSuite;
import dev.topiccache.testing.suite.MigrationFiles;
import dev.topiccache.testing.suite.MigrationSuite;
import dev.topiccache.testing.suite.OutboxSuite;
import dev.topiccache.testing.suite.ProcessSuite;
import dev.topiccache.testing.suite.SpaceSuite;
import dev.topiccache.testing.suite.TestDatabase;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.io.TempDir;

class SqliteSuitesTest {
    @TempDir
    static Path folder;

    @Nested
    class Processes extends ProcessSuite {
        @Override
        protected TestDatabase newDatabase() {
            return StoreFile.in(folder);
        }
    }

    @Nested
    class Migrating extends MigrationSuite.AllOrNothing {
        @Override
        protected void migrateWith(TestDatabase place, String... laterScripts) {
            List<String> scripts = new ArrayList<>(MigrationFiles.of(SqliteStore.class, "sqlite"));
            scripts.addAll(List.of(laterScripts));
            new SqliteFile(Path.of(place.address()), Clock.systemUTC())
                    .openWriter(new Migrations(scripts), false)
                    .close();
        }

        @Override
        protected TestDatabase newDatabase() {
            return StoreFile.in(folder);
        }
    }

    @Nested
    class Erasing extends ErasureSuite {
        @Override
        protected TestDatabase newDatabase() {
            return StoreFile.in(folder);
        }
    }

    @Nested
    class HostTransactions extends OutboxSuite {
        @Override
        protected TestDatabase newDatabase() {
            return StoreFile.in(folder);
        }

        @Override
        protected TestDatabase newDatabaseElsewhere() {
            return newDatabase();
        }
    }

    @Nested
    class Folding extends FoldingSuite {
        @Override
        protected TestDatabase newDatabase() {
            return StoreFile.in(folder);
        }
    }

    @Nested
    class Damage extends DamageSuite {
        @Override
        protected TestDatabase newDatabase() {
            return StoreFile.in(folder);
        }
    }

    @Nested
    class Space extends SpaceSuite {
        @Override
        protected TestDatabase newDatabase() {
            return StoreFile.in(folder);
        }
    }
}
