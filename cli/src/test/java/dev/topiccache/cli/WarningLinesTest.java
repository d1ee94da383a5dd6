package dev.topiccache.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.testing.ChildJvm;
import dev.topiccache.testing.PostgresCluster;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class WarningLinesTest {
    @Test
    void aFailureThatIsRetriedTakesOneLine() {
        try (PostgresCluster database = PostgresCluster.create()) {
            Map<String, String> environment = Map.of("TOPICCACHE_STORE", database.url());
            Run.of(environment, "migrate").ok();
            Run.of(environment, "publish", "t", "before").ok();
            try (ChildJvm follower = ChildJvm.of(TopicCacheCommand.class)
                    .environment("TOPICCACHE_STORE", database.url())
                    .start("read", "t", "--since", "all", "--follow", "--json")) {
                follower.awaitLine("\"before\"");

                database.stop();
                follower.awaitLine("will try again");
                database.start();
                Run.of(environment, "publish", "t", "after").ok();

                follower.awaitLine("\"after\"");
                assertThat(follower.lines()).allMatch(line -> line.startsWith("{") || line.startsWith("warning: "));
            }
        }
    }
}
