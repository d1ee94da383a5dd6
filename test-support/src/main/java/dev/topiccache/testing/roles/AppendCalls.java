package dev.topiccache.testing.roles;

import dev.topiccache.spi.Appender;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.Conditions;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.Transfer;
import dev.topiccache.spi.WaitingTable;
import java.util.ArrayList;
import java.util.Arrays;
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
        if (in.oneIn(4)) {
            return appendWithConditions(in, keysOneIn);
        }
        boolean fires = in.oneIn(3);
        Appender.MirrorAdvance mirror = in.oneIn(5) ? advance(in) : null;
        List<Appender.NewMessage> messages = mirror != null && in.oneIn(4)
                ? List.of()
                : withoutRepeats(
                        in.upTo(5, () -> fires && !in.oneIn(4) ? fired(in) : published(in, keysOneIn, fires)),
                        Appender.NewMessage::id,
                        Appender.NewMessage::topic,
                        Appender.NewMessage::idempotencyKey);
        Appender.Batch batch = batch(in, messages, mirror);
        if (mirror == null || in.oneIn(4)) {
            return StoreCall.of(
                    "append", batch, (store, given) -> store.appender().append(given));
        }
        List<String> routes =
                messages.stream().map(message -> "route " + in.below(100)).toList();
        return StoreCall.asking("append", store -> store.appender().append(batch, routes), batch, routes);
    }

    private static Appender.Batch batch(
            Inputs in, List<Appender.NewMessage> messages, Appender.@Nullable MirrorAdvance mirror) {
        // Core sees the mode in the settings, so it only ever sends an old version to a store that takes no writes.
        SettingsTable.Settings settings = in.reference().settings().read();
        long version = settings.mode().takesWrites() ? in.settingsVersion() : settings.version() - 1;
        return new Appender.Batch(version, messages, in.span(), doubt(in), mirror);
    }

    private static StoreCall appendWithConditions(Inputs in, int keysOneIn) {
        List<Appender.NewMessage> messages = withoutRepeats(
                in.upTo(8, () -> published(in, keysOneIn, false)),
                Appender.NewMessage::id,
                Appender.NewMessage::topic,
                Appender.NewMessage::idempotencyKey);
        int[] groups = new int[messages.size()];
        long[] expected = new long[groups.length];
        boolean[] compacted = new boolean[groups.length];
        String compactedTopic = in.topic();
        for (int i = 0; i < groups.length; i++) {
            String topic = messages.get(i).topic();
            groups[i] = i == 0 ? 0 : groups[i - 1] + in.below(2);
            expected[i] = in.oneIn(3) ? Conditions.ANY : likelySequence(in, topic, i);
            compacted[i] = topic.equals(compactedTopic);
        }
        Appender.Batch batch = batch(in, messages, null);
        Conditions conditions = new Conditions(groups, expected, compacted);
        return StoreCall.asking(
                "append",
                store -> store.appender().append(batch, conditions),
                batch,
                Arrays.toString(groups),
                expected,
                Arrays.toString(compacted));
    }

    /** Nothing, a topic's newest message with or without the expired ones, or one of the batch's earlier messages. */
    private static long likelySequence(Inputs in, String topic, int index) {
        long expiringAfter = in.oneOf(Long.MIN_VALUE, in.now());
        long newest = in.messages().stream()
                .filter(row -> row.topic().equals(topic) && row.expiresAt() > expiringAfter)
                .mapToLong(LogReader.Row::sequence)
                .max()
                .orElse(0);
        return in.oneOf(0L, newest, newest, in.head() + in.below(index + 1));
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
                in.oneIn(4) ? new Body(new byte[] {0}, new byte[0], null) : in.body(),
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
