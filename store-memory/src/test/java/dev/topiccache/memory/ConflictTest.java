package dev.topiccache.memory;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.topiccache.Draft;
import dev.topiccache.PublishException;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.BatchingWriter;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.StoreException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Expected sequences, with a store or a writer that does not know of them. */
class ConflictTest {
    @Test
    void aStoreThatCannotJudgeThemRefusesThem() {
        MessageStore store = MemoryStore.create();
        Appender plain = batch -> store.appender().append(batch);
        MessageStore older = (MessageStore) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {MessageStore.class},
                (self, method, arguments) ->
                        method.getName().equals("appender") ? plain : method.invoke(store, arguments));
        try (TopicCache cache = TopicCache.open(older)) {
            PublishException failure = catchThrowableOfType(
                    PublishException.class,
                    () -> cache.publish(Draft.of("t", "m").withExpectedSequence(0)));

            assertThat(failure).hasMessageContainingAll("Not stored", "cannot check an expected sequence");
            assertThat(failure.conflict()).isFalse();
            assertThat(cache.publish("t", "plain").sequence()).isEqualTo(1);
        }
    }

    @Test
    void aHostsWriterThatWrapsTheSinksRefusalReportsAConflict() {
        List<BatchingWriter.Sink> sinks = new ArrayList<>();
        try (TopicCache cache = TopicCache.builder(MemoryStore.create())
                .batchingWriter(sink -> {
                    sinks.add(sink);
                    return (BatchingWriter) Proxy.newProxyInstance(
                            getClass().getClassLoader(),
                            new Class<?>[] {BatchingWriter.class},
                            (self, method, arguments) -> method.getReturnType() == int.class ? 0 : null);
                })
                .open()) {
            List<Draft> batch =
                    List.of(Draft.of("t", "beside"), Draft.of("t", "m").withExpectedSequence(0));
            StoreException refusal = catchThrowableOfType(
                    StoreException.class, () -> sinks.get(0).append(batch, Appender.NO_DOUBT));

            assertThat(refusal.kind()).isEqualTo(StoreException.Kind.REFUSED);
            assertThat(new PublishException(PublishException.Outcome.NOT_STORED, "refused", refusal).conflict())
                    .isTrue();
            assertThat(cache.latest("t")).isEmpty();
        }
    }
}
