package dev.topiccache.mysql;

import dev.topiccache.testing.suite.OutboxAckSuite;
import dev.topiccache.testing.suite.ServerOutboxAckSuite;
import dev.topiccache.testing.suite.TestDatabase;
import java.sql.Connection;
import java.sql.SQLException;

class MySqlOutboxAckTest extends ServerOutboxAckSuite {
    @Override
    protected TestDatabase newDatabase() {
        return MySqlTestDatabase.create();
    }

    @Override
    protected OutboxAckSuite elsewhere() {
        return new MySqlOutboxAckTest();
    }

    /** A connection to the same server reaches every database. */
    @Override
    protected Connection connectElsewhere(OutboxAckSuite other) throws SQLException {
        return OtherServer.SERVER.sql().connect();
    }
}
