package dev.topiccache.testing.roles;

import static dev.topiccache.testing.roles.StoreCall.asking;
import static dev.topiccache.testing.roles.StoreCall.telling;

import dev.topiccache.ScheduledMessage;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.SettingsTable.Mode;
import dev.topiccache.spi.Transfer;
import dev.topiccache.spi.Transfer.Section;
import dev.topiccache.spi.WaitingTable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.LongStream;

/** Generates calls that change the settings, and that read, rewrite or move everything in a store. */
final class TransferCalls {
    private TransferCalls() {}

    static StoreCall settings(Inputs in) {
        long version = in.settingsVersion();
        Map<String, String> values = in.oneOf(Map.of(), Map.of("a", "1"), Map.of("a", "", "b.c", "x=y\n\"z\""));
        boolean open = in.isOpen();
        Mode mode = open ? in.oneOf(Mode.values()) : Mode.OPEN;
        return switch (open || in.oneIn(4) ? in.below(6) : 0) {
            case 0 ->
                telling(
                        "switchMode",
                        store -> store.transfer().switchMode(version, mode, values),
                        version,
                        mode,
                        values);
            case 1, 2 -> telling("replace", store -> store.settings().replace(version, values), version, values);
            default -> asking("settings.read", store -> store.settings().read());
        };
    }

    static StoreCall transfer(Inputs in) {
        if (in.oneIn(2)) {
            return rewrite(in);
        }
        // The items of the other two sections have numbers that differ between stores.
        Section section = in.oneOf(
                Section.MESSAGES,
                Section.KEYS,
                Section.WAITING,
                Section.CONSUMERS,
                Section.PENDING,
                Section.LETTERS,
                Section.MIRRORS);
        Optional<Transfer.Item> after =
                in.anyOf(in.stored(section, Transfer.Item.class)).filter(any -> !in.oneIn(4));
        int maxRows = in.maxRows();
        long maxBytes = in.maxBytes();
        return asking(
                "transfer.read",
                store -> store.transfer().read(section, after.orElse(null), maxRows, maxBytes),
                section,
                after,
                maxRows,
                maxBytes);
    }

    private static StoreCall rewrite(Inputs in) {
        Section section = in.oneOf(Section.MESSAGES, Section.WAITING, Section.LETTERS);
        List<Transfer.Sealed> items = in.stored(section, Transfer.Sealed.class);
        Map<Long, Body> bodies = new HashMap<>();
        for (long key :
                in.upTo(3, () -> in.anyOf(items).map(Transfer.Sealed::key).orElse(1L) + in.below(2))) {
            bodies.put(key, in.body());
        }
        long version = in.settingsVersion();
        return new StoreCall("rewrite", List.of(version, section, bodies), compared -> {
            compared.store().transfer().rewrite(version, section, bodies);
            compared.noteRemovals();
            return "done";
        });
    }

    static StoreCall readEverything(Inputs unused) {
        return new StoreCall("read everything", List.of(), TransferCalls::contents).whenFolded();
    }

    private static List<Object> contents(ComparedStore compared) {
        MessageStore store = compared.store();
        List<Object> contents = new ArrayList<>();
        contents.addAll(compared.withoutOptional(read(store, Section.EPOCHS).stream()
                .map(item -> ((Transfer.EpochItem) item).epoch())
                .toList()));
        Arrays.stream(Section.values())
                .filter(section -> section != Section.EPOCHS)
                .forEach(section -> contents.addAll(read(store, section)));
        contents.add(routes(store));
        contents.add(store.transfer().counters());
        contents.add(store.catalog().totals());
        contents.addAll(store.catalog().topics("", "", 100));
        contents.add(store.waiting().outlook());
        contents.add(store.settings().read());
        return contents;
    }

    private static List<Transfer.Item> read(MessageStore store, Section section) {
        int maxRows = section == Section.TOPICS || section == Section.EPOCHS ? 4 : 200;
        List<Transfer.Item> items = new ArrayList<>();
        StoreCall.repeatUntil(() -> {
            Transfer.Item last = items.isEmpty() ? null : items.get(items.size() - 1);
            List<Transfer.Item> page = store.transfer().read(section, last, maxRows, 1 << 20);
            items.addAll(page);
            return page.size() < maxRows;
        });
        return items;
    }

    private static Map<Long, String> routes(MessageStore store) {
        long[] sequences = read(store, Section.MESSAGES).stream()
                .mapToLong(item -> ((Transfer.Sealed) item).key())
                .toArray();
        Map<Long, String> routes = new HashMap<>(store.log().routesAt(sequences));
        routes.values().removeIf(String::isEmpty);
        return routes;
    }

    /**
     * Moves everything into a new store of the same kind, which takes the calls that follow. The move also brings what no
     * other call can: rows from an outbox, and a head just below a power of two, where a store may start a new part of
     * its log.
     */
    static StoreCall move(Inputs in) {
        long head = in.oneOf(1L << 14, 1L << 21) - in.below(20);
        long lastPosition = in.reference().transfer().counters().lastPosition();
        List<Transfer.Item> outbox = LongStream.rangeClosed(1, 8)
                .<Transfer.Item>mapToObj(i -> outboxRow(in, lastPosition + i))
                .toList();
        return new StoreCall("move", List.of(head, outbox), compared -> {
                    MessageStore destination = compared.openAnother();
                    long empty = destination.settings().read().version();
                    destination.transfer().switchMode(empty, Mode.DESTINATION, Map.of());
                    // The first copy is only there to be cleared.
                    copy(compared.store(), destination, empty + 1);
                    copy(compared.store(), destination, empty + 1);
                    destination.transfer().write(empty + 1, Section.WAITING, outbox);
                    Transfer.Counters old = compared.store().transfer().counters();
                    Transfer.Counters counters = new Transfer.Counters(
                            head,
                            old.headTime(),
                            old.published(),
                            old.removals(),
                            old.removedThrough(),
                            old.forgottenThrough(),
                            old.forgottenTime(),
                            lastPosition + outbox.size(),
                            old.lastLetterId() + 5);
                    destination.transfer().setCounters(empty + 1, counters);
                    destination.transfer().switchMode(empty + 1, Mode.OPEN, Map.of());
                    compared.continueOn(destination);
                    List<Object> moved = contents(compared);
                    // Core settles before it does anything else with waiting rows.
                    WaitingCalls.settle(destination);
                    return List.of(moved, contents(compared));
                })
                .whenFolded();
    }

    private static Transfer.WaitingItem outboxRow(Inputs in, long position) {
        long due = in.oneIn(2) ? WaitingTable.AT_ONCE : in.time();
        boolean scheduled = due != WaitingTable.AT_ONCE;
        WaitingTable.Content content = new WaitingTable.Content(
                in.newId(), in.topic(), in.body(), 0, scheduled ? null : in.keyOneIn(4), in.keyOneIn(2));
        return new Transfer.WaitingItem(
                new WaitingTable.Row(position, content, due, ScheduledMessage.State.WAITING, 0, null),
                scheduled && in.oneIn(2),
                due,
                0,
                scheduled && content.scheduleKey() != null);
    }

    private static void copy(MessageStore source, MessageStore destination, long version) {
        Transfer transfer = destination.transfer();
        for (Section section : Section.values()) {
            transfer.clear(version, section);
        }
        for (Section section : Section.values()) {
            List<Transfer.Item> items = read(source, section);
            if (!items.isEmpty()) {
                transfer.write(version, section, items);
            }
        }
        transfer.writeRoutes(version, routes(source));
        StoreCall.fold(destination);
    }
}
