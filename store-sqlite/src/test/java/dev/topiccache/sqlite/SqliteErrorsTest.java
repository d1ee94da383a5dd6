package dev.topiccache.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.testing.suite.NodeFixture;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Clock;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SqliteErrorsTest extends NodeFixture {
    @TempDir
    Path folder;

    @Test
    void aFullDatabaseUndoesTheStepAndTheSameStatementWorksOnceThereIsRoom() throws SQLException {
        StoreFile place = StoreFile.in(folder);
        SqliteFile file = new SqliteFile(place.path(), Clock.systemUTC());
        SqliteSession writer = file.openWriter(SqliteFile.MIGRATIONS, false);
        SqliteDatabase database = new SqliteDatabase(file, writer, 1);
        closing(database::close);
        writer.script("CREATE TABLE filler (bytes blob)");
        Runnable step = () -> database.write(Database.Intent.WRITE, session -> {
            writer.execute("INSERT INTO filler VALUES ('small')");
            writer.execute("INSERT INTO filler VALUES (zeroblob(100000))");
            return true;
        });
        step.run();
        writer.text("PRAGMA max_page_count = 1");

        StoreException failure = catchThrowableOfType(StoreException.class, step::run);
        assertThat(failure).hasMessageContaining("disk is full");
        assertThat(failure.kind()).isEqualTo(StoreException.Kind.TRANSIENT);

        writer.text("PRAGMA max_page_count = 100000");
        step.run();
        assertThat(place.sql().rows("SELECT length(bytes) FROM filler")).containsExactly("5", "100000", "5", "100000");
    }

    @Test
    void aFullHeapInTheDriverIsRetried() {
        SQLException full = new SQLException("Out of memory");
        assertThat(SqliteErrors.translate(full, Path.of("t.db"), false).kind())
                .isEqualTo(StoreException.Kind.TRANSIENT);
        assertThat(SqliteErrors.translate(full, Path.of("t.db"), true).kind()).isEqualTo(StoreException.Kind.IN_DOUBT);
    }
}
