package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import dev.topiccache.Marker;
import dev.topiccache.StoreDescription;
import dev.topiccache.TopicCache;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;

/** What a store says of itself. */
abstract class DescribingContract extends Concern {
    DescribingContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void everyNodeDescribesTheSameStoreAndItsHead() {
        TopicCache cache = node();
        TopicCache other = node();
        Marker head = cache.publish("t", "a").marker();

        StoreDescription store = other.admin().describe();

        assertEquals(cache.admin().describe(), store);
        assertEquals(head.sequence(), store.head());
        assertEquals(head.epoch(), store.epoch());
        assertEquals(StoreDescription.Mode.OPEN, store.mode());
        assertEquals(Optional.empty(), store.currentKeyId());
        assertFalse(store.place().isBlank());

        recreateStorage();
        assertNotEquals(store.id(), node().admin().describe().id());
    }

    @Test
    void namesTheKeysThatAnotherNodeHasBrought() {
        TopicCache cache = node(options -> options.keyRing(Keys.ring("old")));
        cache.publish("t", "a");
        node(options -> options.keyRing(Keys.ring("new", "old")));

        StoreDescription store = cache.admin().describe();

        assertEquals(Optional.of("new"), store.currentKeyId());
        assertEquals(Set.of("old", "new"), store.keyIds());
    }
}
