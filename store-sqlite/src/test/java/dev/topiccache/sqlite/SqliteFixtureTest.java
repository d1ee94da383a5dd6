package dev.topiccache.sqlite;

import dev.topiccache.testing.suite.FixtureSuite;
import dev.topiccache.testing.suite.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.io.TempDir;

class SqliteFixtureTest {
    @TempDir
    static Path copies;

    @Nested
    class Format1 extends Fixture {
        Format1() {
            super(1);
        }
    }

    @Nested
    class Format2 extends Fixture {
        Format2() {
            super(2);
        }
    }

    abstract static class Fixture extends FixtureSuite {
        Fixture(int format) {
            super(format);
        }

        @Override
        protected StoreFile newDatabase() {
            return StoreFile.in(copies);
        }

        @Override
        protected void dump(TestDatabase place, Path folder) throws IOException {
            Path file = folder.resolve("store.db");
            Files.deleteIfExists(file);
            place.sql().execute("VACUUM INTO '" + file + "'");
        }

        @Override
        protected TestDatabase restore(Path folder) throws IOException {
            StoreFile copy = newDatabase();
            Files.copy(folder.resolve("store.db"), copy.path());
            return copy;
        }
    }
}
