package dev.topiccache.sqlite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Continuity;
import dev.topiccache.Draft;
import dev.topiccache.Marker;
import dev.topiccache.Replay;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testkit.TestClock;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A program that opens the file, publishes and ends, once an hour. */
@Tag("slow")
class ManyOpeningsTest {
    @Test
    void theEpochsStopGrowingAndRecentMarkersStayExact(@TempDir Path folder) {
        StoreFile file = StoreFile.in(folder);
        TestClock clock = new TestClock();
        List<Marker> markers = new ArrayList<>();
        for (int run = 0; run < 320; run++) {
            clock.advance(Duration.ofHours(1));
            try (TopicCache cache =
                    TopicCache.builder(file.open(clock)).manualDueWork().open()) {
                markers.add(cache.publish(Draft.of("t", "m").withTtl(Duration.ofHours(10)))
                        .marker());
                cache.admin().runDueWork();
            }
        }

        assertThat(file.sql().number("SELECT count(*) FROM topiccache_epochs")).isEqualTo(258);
        try (TopicCache cache = TopicCache.open(file.open(clock))) {
            assertThat(List.of(63, 64, 308, 309, 319).stream().map(run -> {
                        Replay replay = cache.replay(Topics.all(), markers.get(run));
                        return replay.stream().count() + " " + replay.continuity();
                    }))
                    .containsExactly(
                            "10 " + Continuity.UNCERTAIN,
                            "10 " + Continuity.GAP,
                            "10 " + Continuity.GAP,
                            "10 " + Continuity.COMPLETE,
                            "0 " + Continuity.COMPLETE);
        }
    }
}
