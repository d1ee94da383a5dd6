package dev.topiccache.postgres;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.suite.PatternCostSuite;
import dev.topiccache.testing.suite.TestDatabase;
import org.junit.jupiter.api.Tag;

@Tag("slow")
class PostgresPatternCostTest extends PatternCostSuite {
    @Override
    protected TestDatabase newDatabase() {
        return PostgresSchema.createIn(Observed.SERVER.database());
    }

    @Override
    protected Cost measure(MessageStore store, Runnable work) {
        Cost before = soFar();
        work.run();
        Cost after = soFar();
        return new Cost(
                after.statements() - before.statements(),
                after.rowsSent() - before.rowsSent(),
                after.read() - before.read());
    }

    private static Cost soFar() {
        return new Cost(
                Observed.statements(Observed.SERVER, "topiccache_"),
                Observed.SERVER
                        .sql()
                        .number("SELECT coalesce(sum(rows), 0) FROM pg_stat_statements"
                                + " WHERE query ~ 'topiccache_' AND query !~ 'pg_stat_statements'"),
                Observed.pagesRead(Observed.SERVER));
    }
}
