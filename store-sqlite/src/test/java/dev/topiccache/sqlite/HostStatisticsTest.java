package dev.topiccache.sqlite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.TopicCache;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.suite.NodeFixture;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What becomes of the statistics that a host gathers in a shared file. */
class HostStatisticsTest extends NodeFixture {
    private static final String[] ANALYZE_AND_CHANGE_SCHEMA = {
        "CREATE TABLE orders (id)", "INSERT INTO orders VALUES (1)", "ANALYZE"
    };

    private StoreFile file;
    private MessageStore store;

    @BeforeEach
    void open(@TempDir Path folder) {
        file = StoreFile.in(folder);
        try (TopicCache cache = manualNode(file.open())) {
            cache.publish("t", "m");
        }
        store = closing(file.open());
        assertThat(store.log().state().head()).isEqualTo(1);
        file.sql().execute(ANALYZE_AND_CHANGE_SCHEMA);
        assertThat(analyzed()).contains("topiccache_messages");
    }

    @Test
    void aReadDeletesOursAndLeavesTheHosts() {
        assertThat(store.log().state().head()).isEqualTo(1);

        assertThat(analyzed()).containsExactly("orders");
    }

    @Test
    void aWriteDeletesOursAndLeavesTheHosts() {
        assertThat(store.mirrors().delete("none")).isFalse();

        assertThat(analyzed()).containsExactly("orders");
    }

    @Test
    void aReadGoesAheadWhileTheHostHoldsTheWriteLock() throws SQLException {
        try (Connection host = file.sql().connect()) {
            Sql.execute(host, "BEGIN IMMEDIATE");

            assertThat(store.log().state().head()).isEqualTo(1);
        }
    }

    private List<String> analyzed() {
        return file.sql().rows("SELECT tbl FROM sqlite_stat1 UNION SELECT tbl FROM sqlite_stat4");
    }
}
