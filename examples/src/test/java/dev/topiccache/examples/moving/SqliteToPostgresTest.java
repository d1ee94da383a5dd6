package dev.topiccache.examples.moving;

import dev.topiccache.postgres.PostgresStore;
import dev.topiccache.sqlite.SqliteStore;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testkit.Storage;
import dev.topiccache.testkit.StorePairContract;
import java.nio.file.Path;
import java.util.UUID;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** It is here because no library module knows both stores. */
@Tag("slow")
class SqliteToPostgresTest extends StorePairContract {
    @TempDir
    static Path folder;

    @Override
    protected Storage newSource() {
        Path file = folder.resolve(UUID.randomUUID() + ".db");
        return clock -> SqliteStore.builder(file).clock(clock).open();
    }

    @Override
    protected Storage newDestination() {
        TestPostgres server = TestPostgres.shared();
        String schema = server.newSchema();
        return clock ->
                PostgresStore.builder(server.url()).schema(schema).clock(clock).open();
    }

    @Override
    protected boolean requiresEveryRole() {
        return true;
    }
}
