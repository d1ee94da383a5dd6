package dev.topiccache.postgres;

import dev.topiccache.testing.Programs;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testing.suite.FixtureSuite;
import dev.topiccache.testing.suite.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Nested;

class PostgresFixtureTest {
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
        private static final String SCHEMA = "topiccache_fixture";

        Fixture(int format) {
            super(format);
        }

        @Override
        protected PostgresSchema newDatabase() {
            return PostgresSchema.create();
        }

        /** Leaves out psql's commands, and the settings and comments that vary with pg_dump's version. */
        @Override
        protected void dump(TestDatabase place, Path folder) throws IOException {
            String schema = ((PostgresSchema) place).name();
            String script = Programs.run(List.of(
                    "pg_dump",
                    "--column-inserts",
                    "--encoding=UTF8",
                    "--no-owner",
                    "--no-privileges",
                    "--schema=" + schema,
                    "--dbname=" + TestPostgres.shared().url().substring("jdbc:".length())));
            Files.writeString(
                    folder.resolve("store.sql"),
                    script.replace(schema, SCHEMA)
                                    .replaceAll("(?m)^(--|SET \\w+ = |\\\\(un)?restrict ).*", "")
                                    .replaceAll("\n{3,}", "\n\n")
                                    .strip()
                            + "\n");
        }

        @Override
        protected TestDatabase restore(Path folder) throws IOException {
            PostgresSchema copy = newDatabase();
            String script = Files.readString(folder.resolve("store.sql"));
            copy.sql().execute("DROP SCHEMA " + copy.name(), script.replace(SCHEMA, copy.name()));
            return copy;
        }
    }
}
