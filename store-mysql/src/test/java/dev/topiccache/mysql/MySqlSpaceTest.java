package dev.topiccache.mysql;

import dev.topiccache.testing.MySqlProcess;
import dev.topiccache.testing.TemporaryFolder;
import dev.topiccache.testing.suite.SpaceSuite;
import dev.topiccache.testing.suite.TestDatabase;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;

/** It counts the pages that the tables use. Their files do not shrink. */
@Tag("slow")
class MySqlSpaceTest extends SpaceSuite {
    // A snapshot that another test holds open would keep the server from freeing pages.
    private static final MySqlProcess SERVER = MySqlProcess.createIn(TemporaryFolder.fastestParent());

    @AfterAll
    static void stopServer() {
        SERVER.close();
    }

    @Override
    protected TestDatabase newDatabase() {
        return MySqlTestDatabase.createIn(SERVER.database());
    }
}
