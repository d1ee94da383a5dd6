package dev.topiccache.mysql;

import dev.topiccache.testing.suite.SpaceSuite;
import dev.topiccache.testing.suite.TestDatabase;
import org.junit.jupiter.api.Tag;

@Tag("slow")
class MySqlSpaceTest extends SpaceSuite {
    @Override
    protected TestDatabase newDatabase() {
        return MySqlTestDatabase.create();
    }
}
