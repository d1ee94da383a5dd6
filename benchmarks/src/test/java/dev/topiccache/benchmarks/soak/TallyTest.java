package dev.topiccache.benchmarks.soak;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.benchmarks.soak.history.Event;
import dev.topiccache.benchmarks.soak.history.Event.Kind;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TallyTest {
    @ParameterizedTest
    @CsvSource({
        "PostgreSQL: could not extend file: No space left on device (SQLSTATE 53100), 1",
        "PostgreSQL: could not write init file (SQLSTATE XX000), 1",
        "PostgreSQL: the database system is not yet accepting connections (SQLSTATE 57P03), 0"
    })
    void aFullDiskIsKnownByTheServersWords(String failure, long counted) {
        Tally tally = new Tally();

        tally.add(Event.now(Kind.NOT_STORED, "", "", 0, failure));

        assertThat(tally.diskFailures()).isEqualTo(counted);
    }
}
