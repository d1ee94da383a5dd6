package dev.topiccache.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.Draft;
import dev.topiccache.KeyRing;
import dev.topiccache.Message;
import dev.topiccache.Page;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicInfo;
import dev.topiccache.Topics;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ReadOnlyTest {
    @TempDir
    Path folder;

    private Path file() {
        return folder.resolve("topics.db");
    }

    private TopicCache.Builder writer() {
        return TopicCache.builder(SqliteStore.open(file())).manualDueWork();
    }

    private TopicCache.Builder reader() {
        return TopicCache.builder(SqliteStore.builder(file()).readOnly().open());
    }

    @Test
    void countsWhatIsNotFoldedAsFoldingDoes() {
        try (TopicCache writer = writer().open()) {
            List.of("a.1", "a.5", "b", "c").forEach(topic -> writer.publish(topic, "folded"));
            writer.admin().stats();
            writer.publishAll(IntStream.range(0, 2500)
                    .mapToObj(i ->
                            Draft.of(i % 3 == 0 ? "b" : "a." + i % 7, "m" + i).withHeader("h", "v"))
                    .toList());
            try (TopicCache reader = reader().open()) {
                List<Object> unfolded = counts(reader);

                assertThat(reader.admin().stats().messages()).isEqualTo(2504);
                assertThat(unfolded).isEqualTo(counts(writer));
                writer.publish("d", "later");
                assertThat(counts(reader)).isEqualTo(counts(writer)).isNotEqualTo(unfolded);
            }
        }
    }

    private static List<Object> counts(TopicCache cache) {
        List<Object> counts = new ArrayList<>(List.of(cache.admin().stats()));
        for (String prefix : List.of("", "a.", "b")) {
            String token = null;
            do {
                Page<TopicInfo> page = cache.admin().topics(prefix, 2, token);
                counts.add(page.total());
                counts.addAll(page.items());
                token = page.nextToken().orElse(null);
            } while (token != null);
        }
        cache.replay(Topics.matching("a.*", "b"), Since.lastPerTopic()).forEach(message -> counts.add(message.id()));
        return counts;
    }

    @Test
    void refusesWritesAndLeavesTheFileAsItWas() throws IOException {
        try (TopicCache writer = writer().open()) {
            writer.publish("t", "a");
        }
        byte[] before = Files.readAllBytes(file());

        try (TopicCache reader =
                reader().keyRing(KeyRing.of("new", new byte[32])).open()) {
            assertThat(reader.latest("t").map(Message::text)).contains("a");
            assertThat(reader.admin().describe().keyIds()).isEmpty();
        }
        try (TopicCache reader = reader().open()) {
            assertThatThrownBy(() -> reader.publish("t", "b")).hasMessageContaining("opened read-only");
            assertThatThrownBy(() -> reader.admin().purge(Topics.all())).hasMessageContaining("opened read-only");
            assertThat(reader.admin().health().writable()).isFalse();
            assertThat(reader.admin().health().jobs())
                    .allMatch(job -> job.lastError().isEmpty());
        }

        assertThat(file()).hasBinaryContent(before);
        assertThat(folder.toFile().list()).containsExactly("topics.db");
    }

    @Test
    void createsNoFile() {
        assertThatThrownBy(this::reader).hasMessageContaining("does not exist");
        assertThat(folder).isEmptyDirectory();
    }

    @Test
    void aFileThatIsReadWithoutLocksFailsOnceAWriterComes() {
        writer().open().close();
        FileIdentity identity = new FileIdentity(file(), FileAccess.READ_AT_REST);
        identity.checkStillAtRest();

        try (TopicCache writer = writer().open()) {
            assertThatThrownBy(identity::checkStillAtRest).hasMessageContaining("another process began to use it");
        }
    }
}
