package dev.topiccache.sql.internal.consumers;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.spi.ConsumerTable.Pending;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.LongStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

class PendingRowTest {
    /** Items in no order. Most are alike, and the others differ from those in one thing. */
    @Provide
    Arbitrary<List<Pending>> items() {
        return Combinators.combine(
                        Arbitraries.longs().between(-5, 60).filter(item -> item != 0),
                        Arbitraries.longs(),
                        Arbitraries.integers().between(0, 15))
                .as((item, expiresAt, kind) -> new Pending(
                        item,
                        kind == 1 ? 2 : 1,
                        kind == 2 ? 20 : 10,
                        expiresAt,
                        kind == 3 ? 0 : 7,
                        kind == 4 ? "failed" : ""))
                .list()
                .uniqueElements(Pending::item)
                .ofMaxSize(25);
    }

    @Property(seed = "1", tries = 200)
    void aRowIsEachRunOfSequencesThatDifferOnlyInExpiry(@ForAll("items") List<Pending> items) {
        List<List<Pending>> runs = new ArrayList<>();
        Pending previous = null;
        for (Pending item :
                items.stream().sorted(Comparator.comparingLong(Pending::item)).toList()) {
            if (previous == null || previous.item() < 0 || !shared(previous).equals(shared(item))) {
                runs.add(new ArrayList<>());
            }
            runs.get(runs.size() - 1).add(item);
            previous = item;
        }

        assertThat(PendingRow.pack(items)).extracting(PendingRow::items).isEqualTo(runs);
    }

    private static List<Object> shared(Pending item) {
        return List.of(item.attempts(), item.availableAt(), item.lease(), item.lastError());
    }

    @Property(seed = "1", tries = 200)
    void aRowComesBackFromItsColumns(@ForAll("items") List<Pending> items) {
        for (PendingRow row : PendingRow.pack(items)) {
            Pending first = row.first();
            Pending columns = new Pending(
                    row.highestItem(),
                    first.attempts(),
                    first.availableAt(),
                    row.earliestExpiry(),
                    first.lease(),
                    first.lastError());

            assertThat(PendingRow.unpack(columns, row.members())).isEqualTo(row);
            assertThat(row.highestItem())
                    .isEqualTo(Collections.max(
                            row.items().stream().map(Pending::item).toList()));
            assertThat(row.earliestExpiry())
                    .isEqualTo(Collections.min(
                            row.items().stream().map(Pending::expiresAt).toList()));
        }
    }

    @Example
    void aRowHoldsAtMostAHundredItems() {
        List<Pending> items =
                LongStream.rangeClosed(1, 201).mapToObj(PendingRowTest::item).toList();

        assertThat(PendingRow.pack(items)).extracting(PendingRow::highestItem).containsExactly(100L, 200L, 201L);
    }

    @Example
    void storesEachItemAndItsExpiryInEightBytesEach() {
        assertThat(HexFormat.of().formatHex(new PendingRow(List.of(item(1), item(3))).members()))
                .isEqualTo("0000000000000001" + "0000000000000101" + "0000000000000003" + "0000000000000103");
        assertThat(new PendingRow(List.of(item(1))).members()).isNull();
    }

    @Property(seed = "1")
    void surroundsOnlyWhatLiesBetweenItsEnds(@ForAll @IntRange(min = 1, max = 9) int other) {
        PendingRow row = new PendingRow(List.of(item(3), item(6)));

        assertThat(row.surroundsAny(List.of(item(20), item(other)))).isEqualTo(other == 4 || other == 5);
    }

    private static Pending item(long sequence) {
        return new Pending(sequence, 1, 10, 256 + sequence, 7, "");
    }
}
