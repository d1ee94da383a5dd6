package dev.topiccache.postgres;

import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testing.suite.OutboxAckSuite;
import dev.topiccache.testing.suite.ServerOutboxAckSuite;
import dev.topiccache.testing.suite.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;

class PostgresOutboxAckTest extends ServerOutboxAckSuite {
    @Override
    protected TestDatabase newDatabase() {
        return PostgresSchema.create();
    }

    @Override
    protected OutboxAckSuite elsewhere() {
        return new PostgresOutboxAckTest();
    }

    /** A connection to the same database reaches every schema. */
    @Override
    protected Connection connectElsewhere(OutboxAckSuite other) throws SQLException {
        return PostgresSchema.createIn(TestPostgres.shared().newDatabase())
                .sql()
                .connect();
    }
}
