package dev.topiccache.internal.write;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class GatheringTest {
    private final Gathering gathering = new Gathering();

    private void release(int callers, long tookNanos) {
        gathering.committed(callers, tookNanos);
        gathering.begin(0);
    }

    @Test
    void thePublishAfterALoneOneNeverWaits() {
        release(1, 1000);
        gathering.arrived();
        assertThat(gathering.nanosLeft(0)).isZero();
    }

    @Test
    void theWaitEndsWhenAllAreBack() {
        release(2, 1000);
        gathering.arrived();
        assertThat(gathering.nanosLeft(100)).isEqualTo(400);
        gathering.arrived();
        assertThat(gathering.nanosLeft(100)).isZero();
    }

    @Test
    void aSlowCommitDoesNotMakeALongWait() {
        release(2, Long.MAX_VALUE);
        assertThat(gathering.nanosLeft(0)).isEqualTo(Gathering.LONGEST_NANOS);
        assertThat(gathering.nanosLeft(Gathering.LONGEST_NANOS)).isZero();
    }

    @Test
    void callersThatDidNotComeBackAreNotAwaitedForAWhile() {
        release(3, 1000);
        gathering.arrived();
        assertThat(gathering.nanosLeft(500)).isZero();

        for (int commits = 0; commits < Gathering.PAUSE_COMMITS; commits++) {
            release(3, 1000);
            assertThat(gathering.nanosLeft(0)).isZero();
        }
        release(3, 1000);
        assertThat(gathering.nanosLeft(0)).isPositive();
    }
}
