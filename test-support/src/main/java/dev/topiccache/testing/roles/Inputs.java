package dev.topiccache.testing.roles;

import dev.topiccache.Topics;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.RecurringTable;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.Transfer;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.testkit.TestClock;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Draws one call's arguments. There are few names, and times are whole seconds, so that calls often meet each other's
 * rows and land exactly on a boundary. Arguments that must name something are drawn from what the memory store holds.
 */
final class Inputs {
    static final long SECOND = 1_000_000;
    static final long HOUR = 3600 * SECOND;
    // The last two sort one way as UTF-8 and the other way as UTF-16.
    private static final List<String> TOPICS = List.of("a", "a.x", "a.y", "B.x", "a.\uFF21", "a.\uD83D\uDE00");

    private final Random random;
    private final MessageStore reference;
    private final TestClock clock;

    Inputs(Random random, MessageStore reference, TestClock clock) {
        this.random = random;
        this.reference = reference;
        this.clock = clock;
    }

    MessageStore reference() {
        return reference;
    }

    int below(int bound) {
        return random.nextInt(bound);
    }

    boolean oneIn(int times) {
        return below(times) == 0;
    }

    @SafeVarargs
    final <T> T oneOf(T... choices) {
        return choices[below(choices.length)];
    }

    <T> Optional<T> anyOf(List<T> choices) {
        return choices.isEmpty() ? Optional.empty() : Optional.of(choices.get(below(choices.size())));
    }

    /** From one to a number of values. */
    <T> List<T> upTo(int most, Supplier<T> value) {
        return Stream.generate(value).limit(1 + below(most)).toList();
    }

    /** What the memory store holds in a section. */
    <T extends Transfer.Item> List<T> stored(Transfer.Section section, Class<T> type) {
        return reference.transfer().read(section, null, Integer.MAX_VALUE, Long.MAX_VALUE).stream()
                .map(type::cast)
                .toList();
    }

    List<LogReader.Row> messages() {
        return stored(Transfer.Section.MESSAGES, Transfer.MessageItem.class).stream()
                .map(Transfer.MessageItem::row)
                .toList();
    }

    /** Without the recurring schedules, which only their own role names. */
    List<Transfer.WaitingItem> waitingRows() {
        return stored(Transfer.Section.WAITING, Transfer.WaitingItem.class).stream()
                .filter(row -> row.claim() != RecurringTable.CLAIM)
                .toList();
    }

    /** Moves the clock, at times to either side of the longest step back that the log's time waits out. */
    long moveClock() {
        long headTime = reference.log().state().headTime();
        long step = oneIn(6) && headTime > 0
                ? headTime - now() + oneOf(-HOUR, -HOUR - 1, -2 * HOUR, 0L, 0L, HOUR)
                : oneOf(1, 1, 1, 2, 3, 5, -1, -2) * SECOND;
        clock.set(Micros.toInstant(now() + step));
        return step;
    }

    long now() {
        return reference.now();
    }

    long span() {
        return oneOf(1, 1, 2, 3, 5, 20, 10_000) * SECOND;
    }

    /** A time near the present. */
    long time() {
        return now() + (below(9) - 4) * SECOND;
    }

    long head() {
        return reference.log().state().head();
    }

    /** A sequence from 0 to the head, most often that of a stored message or a recent one. */
    long sequence() {
        long recent = Math.max(0, head() - below(12));
        return oneIn(2)
                ? recent
                : anyOf(messages()).map(LogReader.Row::sequence).orElse(0L);
    }

    /** Rising sequences. */
    long[] sequences() {
        return upTo(8, () -> Math.max(1, sequence())).stream()
                .mapToLong(Long::longValue)
                .sorted()
                .distinct()
                .toArray();
    }

    /** The version of the settings, or at times an old one. Which failure comes first is open, so only in an open store. */
    long settingsVersion() {
        return reference.settings().read().version() - (oneIn(15) && isOpen() ? 1 : 0);
    }

    String topic() {
        return TOPICS.get(below(oneIn(2) ? 2 : TOPICS.size()));
    }

    Topics topics() {
        return oneOf(
                Topics.all(),
                Topics.of(topic()),
                Topics.of(topic(), topic(), "unused"),
                Topics.matching("a.*"),
                Topics.matching("*.x", "a"));
    }

    String newId() {
        return "m" + Long.toHexString(random.nextLong() >>> 16);
    }

    /** A new id, or at times that of a message in the log or a waiting one. */
    String id() {
        return switch (below(10)) {
            case 0 -> anyOf(messages()).map(LogReader.Row::id).orElseGet(this::newId);
            case 1 -> waitingId();
            case 2 -> firstOfAnEpoch().orElseGet(this::newId);
            default -> newId();
        };
    }

    private Optional<String> firstOfAnEpoch() {
        long[] firsts = reference.log().epochs().stream()
                .mapToLong(LogReader.Epoch::firstSequence)
                .toArray();
        return anyOf(reference.log().rowsAt(firsts, Long.MAX_VALUE).items()).map(LogReader.Row::id);
    }

    /** Tells whether the store is in no move. */
    boolean isOpen() {
        return reference.settings().read().mode() == SettingsTable.Mode.OPEN;
    }

    String waitingId() {
        return anyOf(waitingRows()).map(Transfer.WaitingItem::messageId).orElseGet(this::newId);
    }

    /** An idempotency key or a schedule key, once in a number of times. */
    @Nullable
    String keyOneIn(int times) {
        return oneIn(times) ? oneOf("k", "k", "K", "k \"2\"") : null;
    }

    /** A node's claim, which is odd. */
    long claim() {
        return oneOf(1L, 3L);
    }

    /** Most often the claim that a row has. */
    long claimOn(Transfer.WaitingItem row) {
        return row.claim() == WaitingTable.REPLACED || oneIn(6) ? oneOf(0L, claim(), claim()) : row.claim();
    }

    Body body() {
        return new Body(oneIn(3) ? bytes(1 + below(3)) : null, bytes(below(5)), oneIn(4) ? "key" + below(2) : null);
    }

    private byte[] bytes(int length) {
        byte[] bytes = new byte[length];
        random.nextBytes(bytes);
        return bytes;
    }

    int maxRows() {
        return oneOf(1, 2, 3, 100);
    }

    long maxBytes() {
        return oneOf(1L, 4L, 9L, 1L << 20, 1L << 20);
    }
}
