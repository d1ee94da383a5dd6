package dev.topiccache.mysql;

import dev.topiccache.testing.MySqlProcess;
import dev.topiccache.testing.suite.FixtureSuite;
import dev.topiccache.testing.suite.TestDatabase;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.jupiter.api.Nested;

/** Each kind of server has its own fixtures, as it keeps only its own reading of a procedure. */
class MySqlFixtureTest {
    @Nested
    class Format2 extends Fixture {
        Format2() {
            super(2);
        }
    }

    abstract static class Fixture extends FixtureSuite {
        Fixture(int format) {
            super(format, Path.of("src/test/resources", MySqlProcess.isMariaDb() ? "mariadb" : "mysql"));
        }

        @Override
        protected MySqlTestDatabase newDatabase() {
            return MySqlTestDatabase.create();
        }

        @Override
        protected Set<String> tablesThatAreEmptyBetweenTransactions() {
            return Set.of("topiccache_holds", "topiccache_uploads");
        }

        /** Leaves out the login, and the comments that name the server. */
        @Override
        protected void dump(TestDatabase place, Path folder) throws IOException {
            String script =
                    Clients.dump((MySqlTestDatabase) place, "--routines", "--skip-comments", "--skip-extended-insert");
            Files.writeString(folder.resolve("store.sql"), script.replaceAll(" DEFINER=\\S+", "") + "\n");
        }

        @Override
        protected TestDatabase restore(Path folder) {
            MySqlTestDatabase copy = newDatabase();
            Clients.load(copy, folder.resolve("store.sql"));
            return copy;
        }
    }
}
