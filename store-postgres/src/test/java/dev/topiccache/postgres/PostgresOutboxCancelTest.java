package dev.topiccache.postgres;

import dev.topiccache.testing.suite.ServerOutboxCancelSuite;
import dev.topiccache.testing.suite.TestDatabase;

class PostgresOutboxCancelTest extends ServerOutboxCancelSuite {
    @Override
    protected TestDatabase newDatabase() {
        return PostgresSchema.create();
    }
}
