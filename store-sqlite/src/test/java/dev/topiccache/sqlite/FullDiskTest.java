package dev.topiccache.sqlite;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.TopicCache;
import dev.topiccache.TopicInfo;
import dev.topiccache.testing.ChildJvm;
import dev.topiccache.testing.Programs;
import dev.topiccache.testing.suite.NodeFixture;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The system refuses to let the files grow, and then allows it again. */
@Tag("linux")
class FullDiskTest extends NodeFixture {
    @TempDir
    Path folder;

    private static void limitFileSize(ChildJvm child, String bytes) {
        Programs.run(List.of("prlimit", "--pid", Long.toString(child.pid()), "--fsize=" + bytes + ":"));
    }

    private static String publish(ChildJvm child, String topic) {
        child.send(topic);
        return child.awaitLine("outcome: ");
    }

    @Test
    void theBatchFailsWholeAndTheNextCommitsWholeOnceThereIsRoom() {
        StoreFile file = StoreFile.in(folder);
        ChildJvm child = closing(ChildJvm.start(Publisher.class, file.address()));
        assertThat(publish(child, "before")).isEqualTo("outcome: stored through 1500");

        limitFileSize(child, Long.toString(file.wal().toFile().length() + 100_000));
        assertThat(publish(child, "refused")).containsIgnoringCase("disk");
        assertThat(publish(child, "health")).isEqualTo("outcome: writable false");
        limitFileSize(child, "unlimited");
        assertThat(publish(child, "after")).isEqualTo("outcome: stored through 3000");
        assertThat(publish(child, "health")).isEqualTo("outcome: writable true");

        child.kill();
        assertThat(manualNode(file.open()).admin().topics("", 10, null).items())
                .extracting(TopicInfo::name, TopicInfo::messages)
                .containsExactly(tuple("after", 1500L), tuple("before", 1500L));
        assertThat(file.sql().text("PRAGMA integrity_check")).isEqualTo("ok");
    }

    /** Publishes a batch to each topic that it reads, or tells its health. */
    static final class Publisher {
        public static void main(String[] arguments) {
            try (TopicCache cache = TopicCache.builder(new StoreFile(arguments[0]).open())
                    .manualDueWork()
                    .publishTimeout(Duration.ofSeconds(3))
                    .open()) {
                new BufferedReader(new InputStreamReader(System.in, UTF_8))
                        .lines()
                        .forEach(topic -> {
                            if (topic.equals("health")) {
                                System.out.println("outcome: writable "
                                        + cache.admin().health().writable());
                                return;
                            }
                            try {
                                Receipt receipt = last(cache.publishAll(noise(topic, 1500, 500)));
                                System.out.println("outcome: stored through " + receipt.sequence());
                            } catch (PublishException e) {
                                System.out.println("outcome: " + e.getMessage());
                            }
                        });
            }
        }
    }
}
