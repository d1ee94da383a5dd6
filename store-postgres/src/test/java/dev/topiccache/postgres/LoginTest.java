package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.topiccache.TopicCache;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.StoreException;
import dev.topiccache.testing.suite.NodeFixture;
import java.sql.SQLException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Which refusals pass, by the store's own table and by the host's. */
class LoginTest extends NodeFixture {
    private final PostgresSchema schema = PostgresSchema.create();
    private final PlainPool pool = closing(new PlainPool(schema.sql(), connection -> {}));
    private final PostgresStore.Builder builder =
            PostgresStore.builder(pool.dataSource()).schema(schema.name());

    private StoreException.Kind kindAfter(MessageStore store, String method, String state) {
        pool.failOnce(method, new SQLException("refused", state));
        return catchThrowableOfType(StoreException.class, store.log()::state).kind();
    }

    @Test
    void whileConnectingOnlyAWrongLoginIsPermanent() {
        MessageStore store = closing(builder.open());

        assertThat(Stream.of("XX000", "55000", "F0000", "P0001", "28000", "28P01", "3D000", "08004", "42501")
                        .filter(state -> kindAfter(store, "getConnection", state) != StoreException.Kind.TRANSIENT))
                .containsExactly("28000", "28P01", "3D000", "08004", "42501");
        assertThat(kindAfter(store, "prepareStatement", "XX000")).isEqualTo(StoreException.Kind.PERMANENT);
    }

    @Test
    void aHostAddsFailuresThatPass() {
        MessageStore store = builder.retryOn(failure -> failure.getSQLState().equals("28P01"))
                .retryOn(failure -> failure.getSQLState().equals("XX000"))
                .open();
        TopicCache cache = manualNode(store);

        assertThat(kindAfter(store, "getConnection", "28P01")).isEqualTo(StoreException.Kind.TRANSIENT);
        assertThat(kindAfter(store, "prepareStatement", "XX000")).isEqualTo(StoreException.Kind.TRANSIENT);
        assertThat(kindAfter(store, "prepareStatement", "XX001")).isEqualTo(StoreException.Kind.PERMANENT);
        cache.publish("t", "before");
        pool.failOnce("getResultSet", new SQLException("after the commit", "XX000"));
        cache.publish("t", "once");
        assertThat(texts(cache)).containsExactly("before", "once");
    }

    @Test
    void aTestOfTheHostsThatThrowsHidesNothing() {
        MessageStore store = closing(builder.retryOn(failure -> {
                    throw new IllegalStateException();
                })
                .open());

        assertThat(kindAfter(store, "getConnection", "28P01")).isEqualTo(StoreException.Kind.PERMANENT);
    }
}
