package dev.topiccache.sqlite;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.Draft;
import dev.topiccache.memory.MemoryStore;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.testing.suite.OutboxCancelSuite;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.sql.Savepoint;
import java.time.Clock;
import java.time.Duration;
import org.junit.jupiter.api.Test;

/** It is in this module because it needs what a host's tests have: a SQL store's {@code Outbox}, and the memory store. */
class MemoryOutboxTest extends OutboxCancelSuite.BesideOtherWriters {
    private final MemoryStore store = MemoryStore.builder().clock(clock).open();

    @Override
    protected MessageStore open(Clock storeClock) {
        return store.connect();
    }

    @Override
    protected Connection connect() throws SQLException {
        return store.dataSource().getConnection();
    }

    @Test
    void messagesAppearWithTheCommitInTheOrderOfTheirInsertion() throws SQLException {
        Connection other = closing(connect());
        outbox.publish(host, Draft.of("t", "first"));
        outbox.schedule(host, Draft.of("t", "later"), HOUR);
        assertThat(firedAfter(Duration.ZERO)).isEmpty();
        assertThat(cache.admin().stats().waiting()).isZero();

        outbox.publish(other, Draft.of("t", "second"));
        host.commit();

        assertThat(firedAfter(Duration.ZERO)).containsExactly("first", "second");
        assertThat(firedAfter(HOUR)).containsExactly("first", "second", "later");
    }

    @Test
    void rollingBackAndClosingLeaveNothing() throws SQLException {
        cache.schedules().add(keyed("not replaced", "a"), HOUR);
        outbox.schedule(host, keyed("rolled back", "a"), HOUR);
        host.rollback();
        outbox.publish(host, Draft.of("t", "kept"));
        Savepoint savepoint = host.setSavepoint();
        outbox.publish(host, Draft.of("t", "undone"));
        Savepoint later = host.setSavepoint("later");
        host.rollback(savepoint);
        assertThatThrownBy(() -> host.rollback(later))
                .isInstanceOf(SQLException.class)
                .hasMessageContaining("savepoint");
        host.setAutoCommit(true);
        host.setAutoCommit(false);
        outbox.publish(host, Draft.of("t", "closed"));
        host.close();

        assertThat(firedAfter(HOUR)).containsExactly("kept", "not replaced");
    }

    @Test
    void keysAndIdsWorkAsOnADatabase() throws SQLException {
        Draft twice = Draft.of("t", "once");
        cache.schedules().add(keyed("replaced", "a"), HOUR);
        cache.schedules().add(keyed("original", "b").withIdempotencyKey("i"), HOUR);

        outbox.schedule(host, keyed("replacement", "a"), HOUR);
        outbox.schedule(host, keyed("repeat", "b").withIdempotencyKey("i"), HOUR);
        outbox.publish(host, twice);
        outbox.publish(host, twice);
        host.commit();

        assertThat(firedAfter(HOUR)).containsExactly("once", "original", "replacement");
    }

    @Test
    void aMoveKnowsOfAnOpenTransaction() throws SQLException {
        outbox.publish(host, Draft.of("t", "m"));
        assertThat(store.transfer().openOutboxTransactions()).hasSize(1);

        host.commit();

        assertThat(store.transfer().openOutboxTransactions()).isEmpty();
    }

    @Test
    void sqlAndAnotherStoresConnectionAreRefused() throws SQLException {
        Connection stranger = closing(MemoryStore.create().dataSource().getConnection());

        assertThatThrownBy(() -> host.prepareStatement("SELECT 1"))
                .isInstanceOf(SQLFeatureNotSupportedException.class)
                .hasMessageContaining("runs no SQL");
        assertThatThrownBy(stranger::commit).isInstanceOf(SQLException.class).hasMessageContaining("auto-commit");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> outbox.publish(stranger, Draft.of("t", "m")))
                .withMessageContaining("not to this cache's database");
    }
}
