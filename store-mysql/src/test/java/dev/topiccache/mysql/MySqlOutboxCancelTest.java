package dev.topiccache.mysql;

import dev.topiccache.testing.suite.ServerOutboxCancelSuite;
import dev.topiccache.testing.suite.TestDatabase;

class MySqlOutboxCancelTest extends ServerOutboxCancelSuite {
    @Override
    protected TestDatabase newDatabase() {
        return MySqlTestDatabase.create();
    }
}
