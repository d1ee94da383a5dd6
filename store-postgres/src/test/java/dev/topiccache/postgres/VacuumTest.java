package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class VacuumTest {
    private static final long MIB = 1 << 20;

    private final List<String> vacuums = new ArrayList<>();
    private String storedAndFileBytes = "";
    private final Vacuum vacuum = new Vacuum(
            new StoreSchema("s"),
            query -> storedAndFileBytes,
            command -> vacuums.add(command.contains("TRUNCATE true") ? "truncating" : "plain"));

    private void pass(long removedMib, long storedMib, long fileMib) {
        storedAndFileBytes = storedMib * MIB + " " + fileMib * MIB;
        vacuum.afterRemoving(removedMib * MIB);
    }

    @Test
    void aSteadyLoadIsVacuumedAfterEachFifthAndNeverTakesTheTablesLock() {
        for (int removed = 0; removed <= 50; removed += 5) {
            pass(removed, 100, 200);
            pass(removed, 100, 200);
        }

        assertThat(vacuums).containsExactly("plain", "plain");
    }

    @Test
    void aPurgeCutsTheFileShortAlsoAfterItsLastFewRows() {
        pass(99, 1, 100);
        pass(100, 0, 100);
        for (int idle = 0; idle < 3; idle++) {
            pass(100, 0, 100);
        }

        assertThat(vacuums).containsExactly("truncating", "truncating");
    }
}
