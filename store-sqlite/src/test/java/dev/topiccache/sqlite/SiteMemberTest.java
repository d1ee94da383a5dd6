package dev.topiccache.sqlite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.TopicCache;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testing.suite.Reachable;
import java.io.IOException;
import java.nio.file.Path;
import java.sql.SQLException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The test takes the place of the site's thread, and so decides what happens between two looks. */
class SiteMemberTest extends NodeFixture {
    private static final Instant NOW = Instant.parse("2026-01-01T00:00:00Z");

    private long lookAt = System.nanoTime();

    private void look(SiteMember member) {
        lookAt += Duration.ofHours(1).toNanos();
        long unused = member.look(lookAt, 0, 0);
    }

    /** A commit is written to the log, then flushed, and only then visible. A look can come during the flush. */
    @Test
    void aCommitIsSeenThatBecomesVisibleWithoutChangingTheStamp(@TempDir Path folder) throws IOException, SQLException {
        StoreFile file = StoreFile.in(folder);
        TopicCache writer = manualNode(file.open());
        MessageStore store = closing(file.open());
        SqliteDatabase database = Reachable.from(store, SqliteDatabase.class).get(0);
        Clock stopped = Clock.fixed(NOW, ZoneOffset.UTC);
        SiteMember member = new SiteMember("tc_a", file.path(), stopped, database, database.openReader(), it -> {});
        List<Long> heads = new ArrayList<>();
        member.start(new HeadWatch(
                database, Reachable.from(store, SqliteAppender.class).get(0), heads::add));
        try {
            numbered("m", 5).forEach(text -> writer.publish("t", text));
            // The next commit overwrites the start of the log, so its size stays the same.
            file.sql().execute("PRAGMA wal_checkpoint(RESTART)");
            FileStamp before = stampWrittenNow(file);
            look(member);
            look(member);

            writer.publish("t", "flushed late");
            assertThat(stampWrittenNow(file)).isEqualTo(before);
            look(member);

            assertThat(heads).containsExactly(5L, 6L);
        } finally {
            member.close();
        }
    }

    private static FileStamp stampWrittenNow(StoreFile file) throws IOException {
        assertThat(file.wal().toFile().setLastModified(NOW.toEpochMilli())).isTrue();
        return FileStamp.of(file.path());
    }
}
