package dev.topiccache.internal.transfer;

import dev.topiccache.Progress;
import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.read.Folding;
import dev.topiccache.internal.run.ProgressReport;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.run.SizeLimit;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Transfer;
import dev.topiccache.spi.Transfer.Item;
import dev.topiccache.spi.Transfer.Section;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Copies sections from one store to another in bounded steps, and reads them back to compare. */
final class Copier {
    private static final SizeLimit STEP = new SizeLimit(4000, 4 << 20);

    private final MessageStore source;
    private final MessageStore destination;
    private final long version;
    private final Retrier retrier;
    private final Consumer<Progress> listener;

    /** Makes a copier whose writes hold only while the destination's settings have a version. */
    Copier(MessageStore source, MessageStore destination, long version, Retrier retrier, Consumer<Progress> listener) {
        this.source = source;
        this.destination = destination;
        this.version = version;
        this.retrier = retrier;
        this.listener = listener;
    }

    /** Copies the topics anew. The destination must have no message yet. */
    void copyTopics() {
        retrier.run(() -> destination.transfer().clear(version, Section.TOPICS));
        copy(Section.TOPICS, null, page -> false, new ProgressReport("copying topics", 0, 0));
    }

    /** Copies the messages that the destination lacks, at least through a sequence, and returns its new head. */
    long copyMessages(long through, ProgressReport start) {
        long head = retrier.call(destination.log()::state).head();
        return head >= through
                ? head
                : positionOf(
                        copy(Section.MESSAGES, afterSequence(head), page -> positionOf(last(page)) >= through, start));
    }

    /**
     * Copies since when each topic is remembered, which neither its messages nor its watermark need show. The messages
     * must be copied through a head from after the source stopped removing; a topic that began later shows it itself.
     */
    void copyRememberedFrom() {
        retrier.run(() -> Folding.totals(destination.catalog()));
        List<Item> remembered = read(destination, Section.TOPICS, null);
        while (!remembered.isEmpty()) {
            copyRememberedFrom(remembered.stream()
                    .map(item -> ((Transfer.TopicItem) item).watermark().topic())
                    .toList());
            remembered = read(destination, Section.TOPICS, last(remembered));
        }
        List<String> holding = topicsAfter("");
        while (!holding.isEmpty()) {
            copyRememberedFrom(holding);
            holding = topicsAfter(holding.get(holding.size() - 1));
        }
    }

    private List<String> topicsAfter(String name) {
        OutboxWait.checkNotInterrupted();
        return retrier.call(() -> destination.catalog().topics("", name, STEP.messages())).stream()
                .map(Catalog.TopicRow::name)
                .toList();
    }

    private void copyRememberedFrom(List<String> topics) {
        Map<String, Long> missing =
                new HashMap<>(retrier.call(() -> source.catalog().rememberedFrom(topics)));
        retrier.call(() -> destination.catalog().rememberedFrom(topics)).forEach(missing::remove);
        if (!missing.isEmpty()) {
            retrier.run(() -> destination.transfer().writeRememberedFrom(version, missing));
        }
    }

    /** Copies the idempotency keys that lapse after one time, at least through another. */
    void copyIdempotencyKeys(long after, long through, String phase) {
        copy(
                Section.KEYS,
                new Transfer.KeyItem("", "", "", Long.MAX_VALUE, 0, after),
                // A live source may never have an empty page.
                page -> page.size() < STEP.messages() || ((Transfer.KeyItem) last(page)).lapsesAt() > through,
                new ProgressReport(phase, 0, 0));
    }

    /** Replaces a section that changes in place, and checks it. The source must hold still. */
    void replace(Section section, ProgressReport start) {
        retrier.run(() -> destination.transfer().clear(version, section));
        copy(section, null, page -> false, start);
        verify(section, null, Long.MAX_VALUE, start);
    }

    /** Compares the messages after one sequence, through one that the destination has or else to the end of both. */
    void verifyMessages(long after, long through, ProgressReport start) {
        verify(Section.MESSAGES, afterSequence(after), through, start);
    }

    /** Reads one row of a section from each store. */
    void touch(Section section) {
        for (MessageStore store : List.of(source, destination)) {
            retrier.run(() -> store.transfer().read(section, null, 1, 1));
        }
    }

    /** Returns the last item that was copied, or {@code after}. */
    private @Nullable Item copy(
            Section section, @Nullable Item after, Predicate<List<Item>> isLastPage, ProgressReport start) {
        Item reached = after;
        long done = start.done();
        while (true) {
            List<Item> page = read(source, section, reached);
            if (page.isEmpty()) {
                return reached;
            }
            write(section, reached, page);
            reached = last(page);
            done += page.size();
            listener.accept(new ProgressReport(start.phase(), done, start.total()));
            if (isLastPage.test(page)) {
                return reached;
            }
        }
    }

    private void write(Section section, @Nullable Item after, List<Item> page) {
        if (section == Section.KEYS || section == Section.TOPICS) {
            // These can be written twice. They change in a live source, so they are checked against what was read.
            retrier.run(() -> destination.transfer().write(version, section, page));
            readBack(section, after, page);
            return;
        }
        AtomicBoolean tried = new AtomicBoolean();
        retrier.run(() -> {
            // An attempt whose answer was lost may have written them.
            if (!tried.getAndSet(true)
                    || !destination.transfer().read(section, after, 1, 1).equals(page.subList(0, 1))) {
                destination.transfer().write(version, section, page);
            }
        });
        if (section == Section.MESSAGES) {
            retrier.run(() -> Folding.totals(destination.catalog()));
        }
    }

    private void readBack(Section section, @Nullable Item after, List<Item> written) {
        Set<Item> missing = new HashSet<>(written);
        Item reached = after;
        while (!missing.isEmpty()) {
            List<Item> copies = read(destination, section, reached);
            if (copies.isEmpty()) {
                throw differ(section);
            }
            copies.forEach(missing::remove);
            reached = last(copies);
        }
    }

    private void verify(Section section, @Nullable Item after, long throughPosition, ProgressReport start) {
        Item reached = after;
        long done = start.done();
        while (positionOf(reached) < throughPosition) {
            List<Item> copies = read(destination, section, reached);
            List<Item> originals = read(source, section, reached);
            if (copies.isEmpty() && originals.isEmpty()) {
                return;
            }
            int both = Math.min(copies.size(), originals.size());
            if (both == 0 || !copies.subList(0, both).equals(originals.subList(0, both))) {
                throw differ(section);
            }
            if (section == Section.MESSAGES) {
                copyRoutes(copies.subList(0, both));
            }
            reached = copies.get(both - 1);
            done += both;
            listener.accept(new ProgressReport(start.phase(), done, start.total()));
        }
    }

    /** This is part of verifying, which a run after a crash repeats for every message that may lack its route. */
    private void copyRoutes(List<Item> messages) {
        long[] sequences = messages.stream().mapToLong(Copier::positionOf).toArray();
        Map<Long, String> routes = new HashMap<>(retrier.call(() -> source.log().routesAt(sequences)));
        routes.values().removeIf(String::isEmpty);
        if (!routes.isEmpty()) {
            retrier.run(() -> destination.transfer().writeRoutes(version, routes));
        }
    }

    private List<Item> read(MessageStore store, Section section, @Nullable Item after) {
        OutboxWait.checkNotInterrupted();
        return retrier.call(() -> store.transfer().read(section, after, STEP.messages(), STEP.bytes()));
    }

    private static Item afterSequence(long sequence) {
        return new Transfer.MessageItem(
                new LogReader.Row(sequence, "", "", 0, 0, new Body(null, new byte[0], null)), 0);
    }

    private static long positionOf(@Nullable Item item) {
        return item instanceof Transfer.Sealed row ? row.key() : 0;
    }

    private static Item last(List<Item> page) {
        return page.get(page.size() - 1);
    }

    private static TopicCacheException differ(Section section) {
        return new TopicCacheException("the destination's " + section.name().toLowerCase(Locale.ROOT)
                + " differ from the source's. Abandon the move, and run it again");
    }
}
