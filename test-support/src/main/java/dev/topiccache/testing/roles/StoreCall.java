package dev.topiccache.testing.roles;

import dev.topiccache.spi.MessageStore;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;

/** A call with its arguments chosen, which is made on each of the two stores. */
record StoreCall(String name, List<?> arguments, Function<ComparedStore, ?> action) {
    static StoreCall asking(String name, Function<MessageStore, ?> action, Object... arguments) {
        return new StoreCall(name, List.of(arguments), compared -> action.apply(compared.store()));
    }

    static StoreCall telling(String name, Consumer<MessageStore> action, Object... arguments) {
        return new StoreCall(name, List.of(arguments), compared -> {
            action.accept(compared.store());
            return "done";
        });
    }

    static <A> StoreCall of(String name, A argument, BiFunction<MessageStore, A, ?> action) {
        return asking(name, store -> action.apply(store, argument), argument);
    }

    /** The same call after everything is folded, since a store may count new messages as late as it likes. */
    StoreCall whenFolded() {
        return new StoreCall(name, arguments, compared -> {
            fold(compared.store());
            return action.apply(compared);
        });
    }

    static void fold(MessageStore store) {
        long head = store.log().state().head();
        repeatUntil(() -> store.catalog().fold() >= head);
    }

    /** Repeats a bounded step, as a store chooses how much one does. */
    static void repeatUntil(BooleanSupplier done) {
        for (int steps = 0; !done.getAsBoolean(); steps++) {
            if (steps == 10_000) {
                throw new IllegalStateException("the steps make no progress");
            }
        }
    }
}
