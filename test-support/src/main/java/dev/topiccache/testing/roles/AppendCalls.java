package dev.topiccache.testing.roles;

import dev.topiccache.spi.Appender;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.Transfer;
import dev.topiccache.spi.WaitingTable;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Generates appends, and calls on the mirrors' places that they advance. */
final class AppendCalls {
    private AppendCalls() {}

    static StoreCall append(Inputs in) {
        // A batch without keys or waiting rows can take a store's short path.
        int keysOneIn = in.oneOf(2, 4, Integer.MAX_VALUE);
        boolean fires = in.oneIn(3);
        Appender.MirrorAdvance mirror = in.oneIn(5) ? advance(in) : null;
        List<Appender.NewMessage> messages = mirror != null && in.oneIn(4)
                ? List.of()
                : withoutRepeats(
                        in.upTo(5, () -> fires && !in.oneIn(4) ? fired(in) : published(in, keysOneIn, fires)),
                        Appender.NewMessage::id,
                        Appender.NewMessage::topic,
                        Appender.NewMessage::idempotencyKey);
        // Core sees the mode in the settings, so it only ever sends an old version to a store that takes no writes.
        SettingsTable.Settings settings = in.reference().settings().read();
        long version = settings.mode().takesWrites() ? in.settingsVersion() : settings.version() - 1;
        Appender.Batch batch = new Appender.Batch(version, messages, in.span(), doubt(in), mirror);
        if (mirror == null || in.oneIn(4)) {
            return StoreCall.of(
                    "append", batch, (store, given) -> store.appender().append(given));
        }
        List<String> routes =
                messages.stream().map(message -> "route " + in.below(100)).toList();
        return StoreCall.asking("append", store -> store.appender().append(batch, routes), batch, routes);
    }

    /** Leaves out a message that shares its id, or its topic and idempotency key, with an earlier one. */
    static <T> List<T> withoutRepeats(
            List<T> messages, Function<T, String> id, Function<T, String> topic, Function<T, @Nullable String> key) {
        Set<Object> seen = new HashSet<>();
        List<T> kept = new ArrayList<>();
        for (T message : messages) {
            String itsKey = key.apply(message);
            if (seen.add(id.apply(message)) && (itsKey == null || seen.add(List.of(topic.apply(message), itsKey)))) {
                kept.add(message);
            }
        }
        return kept;
    }

    /** Core never fires a row in a batch that also replaces rows. */
    private static Appender.NewMessage published(Inputs in, int keysOneIn, boolean amongFired) {
        return new Appender.NewMessage(
                in.id(),
                in.topic(),
                in.body(),
                1 + in.below(50),
                in.span(),
                in.oneIn(4) ? in.time() : Long.MAX_VALUE,
                in.keyOneIn(keysOneIn),
                amongFired ? null : in.keyOneIn(keysOneIn),
                0,
                0);
    }

    private static Appender.NewMessage fired(Inputs in) {
        Transfer.WaitingItem row = in.anyOf(in.waitingRows()).orElse(null);
        if (row == null || in.oneIn(10)) {
            long gone = 1_000_000L + in.below(1_000_000);
            return new Appender.NewMessage(
                    in.id(), in.topic(), in.body(), 1, in.span(), Long.MAX_VALUE, null, null, gone, 0);
        }
        WaitingTable.Content content = row.row().content();
        return new Appender.NewMessage(
                content.id(),
                content.topic(),
                content.body(),
                1 + in.below(50),
                in.span(),
                Long.MAX_VALUE,
                content.idempotencyKey(),
                null,
                row.key(),
                in.claimOn(row));
    }

    private static long doubt(Inputs in) {
        long removedThrough = in.reference().log().state().removedThrough();
        return in.oneIn(5)
                ? in.oneOf(Appender.ONLY_REPEATS, Math.max(0, removedThrough - 1), removedThrough, in.head())
                : Appender.NO_DOUBT;
    }

    private static Appender.MirrorAdvance advance(Inputs in) {
        String name = mirror(in);
        String stored = in.reference().mirrors().position(name).orElse("");
        return new Appender.MirrorAdvance(name, in.oneIn(5) ? in.oneOf("", "other") : stored, "at " + in.below(100));
    }

    private static String mirror(Inputs in) {
        return in.oneOf("east", "West");
    }

    static StoreCall mirrors(Inputs in) {
        return in.oneIn(3)
                ? StoreCall.of(
                        "mirrors.delete",
                        mirror(in),
                        (store, name) -> store.mirrors().delete(name))
                : StoreCall.of(
                        "mirrors.position",
                        mirror(in),
                        (store, name) -> store.mirrors().position(name));
    }
}
