package dev.topiccache.internal.live;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.internal.read.LogEntry;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.LogReader;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class PageBudgetTest {
    private final PageBudget budget = new PageBudget(10_000);
    private final List<String> woken = new ArrayList<>();

    @Test
    void wholePagesLeaveHalfForSingleMessages() {
        assertThat(claim("a").holdPage(4000)).isTrue();
        assertThat(claim("b").holdPage(2000)).isFalse();
        assertThat(claim("b").holdOrWait(costing(6000))).isTrue();
        assertThat(budget.used()).isEqualTo(10_000);
    }

    @Test
    void aMessageThatManyHoldCountsOnceUntilTheLastLetsGo() {
        LogEntry shared = costing(9000);
        List<PageBudget.Reservation> claims = List.of(claim("a"), claim("b"), claim("c"));
        assertThat(claims).allMatch(claim -> claim.holdOrWait(shared));

        claims.get(0).release();
        claims.get(0).release();
        claims.get(1).release();
        assertThat(budget.used()).isEqualTo(9000);
        claims.get(2).release();
        assertThat(budget.used()).isZero();
    }

    @Test
    void roomGoesToThoseWhoWaitedInTheirOrder() {
        PageBudget.Reservation holder = claim("holder");
        PageBudget.Reservation large = claim("large");
        assertThat(holder.holdOrWait(costing(6000))).isTrue();
        assertThat(large.holdOrWait(costing(20_000))).isFalse();
        assertThat(claim("small").holdOrWait(costing(1000))).isFalse();

        holder.release();
        assertThat(woken).containsExactly("large");
        assertThat(holder.holdOrWait(costing(6000))).isFalse();
        assertThat(large.holdOrWait(costing(20_000))).isTrue();
        assertThat(budget.used()).isEqualTo(20_000);

        large.release();
        assertThat(woken).containsExactly("large", "small", "holder");
        assertThat(budget.used()).isEqualTo(7000);
    }

    @Test
    void oneThatLeavesTheLineLetsTheNextThrough() {
        assertThat(claim("holder").holdOrWait(costing(6000))).isTrue();
        PageBudget.Reservation leaving = claim("leaving");
        assertThat(leaving.holdOrWait(costing(6000))).isFalse();
        assertThat(claim("next").holdOrWait(costing(1000))).isFalse();

        leaving.release();

        assertThat(woken).containsExactly("next");
        assertThat(budget.anyWaits()).isFalse();
    }

    private PageBudget.Reservation claim(String name) {
        return budget.newClaim(() -> woken.add(name));
    }

    private static LogEntry costing(int bytes) {
        Body body = new Body(null, new byte[bytes - (int) TailBuffer.cost(0)], null);
        return new LogEntry(new LogReader.Row(1, "id", "t", 0, 0, body), 1, null);
    }
}
