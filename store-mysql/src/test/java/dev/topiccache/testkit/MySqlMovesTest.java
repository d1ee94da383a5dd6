package dev.topiccache.testkit;

import dev.topiccache.memory.MemoryStore;
import dev.topiccache.mysql.MySqlStorage;
import dev.topiccache.postgres.PostgresStore;
import dev.topiccache.sqlite.SqliteStore;
import dev.topiccache.testing.TestPostgres;
import java.nio.file.Path;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;

/** Moves to and from each other kind of store. It is in the contract's package because the part is not public. */
@Tag("slow")
class MySqlMovesTest {
    @TempDir
    static Path folder;

    private static Storage memory() {
        AtomicReference<MemoryStore> latest = new AtomicReference<>();
        return clock -> latest.updateAndGet(
                store -> store == null ? MemoryStore.builder().clock(clock).open() : store.connect());
    }

    private static Storage sqlite() {
        Path file = folder.resolve(UUID.randomUUID() + ".db");
        return clock -> SqliteStore.builder(file).clock(clock).open();
    }

    private static Storage postgres() {
        TestPostgres server = TestPostgres.shared();
        String schema = server.newSchema();
        return clock ->
                PostgresStore.builder(server.url()).schema(schema).clock(clock).open();
    }

    @Nested
    class FromMemory extends MovingContract {
        FromMemory() {
            super(MySqlMovesTest::memory, MySqlStorage::new);
        }
    }

    @Nested
    class ToMemory extends MovingContract {
        ToMemory() {
            super(MySqlStorage::new, MySqlMovesTest::memory);
        }
    }

    @Nested
    class FromSqlite extends MovingContract {
        FromSqlite() {
            super(MySqlMovesTest::sqlite, MySqlStorage::new);
        }
    }

    @Nested
    class ToSqlite extends MovingContract {
        ToSqlite() {
            super(MySqlStorage::new, MySqlMovesTest::sqlite);
        }
    }

    @Nested
    class FromPostgres extends MovingContract {
        FromPostgres() {
            super(MySqlMovesTest::postgres, MySqlStorage::new);
        }
    }

    @Nested
    class ToPostgres extends MovingContract {
        ToPostgres() {
            super(MySqlStorage::new, MySqlMovesTest::postgres);
        }
    }
}
