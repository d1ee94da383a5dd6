package dev.topiccache.internal.read;

import dev.topiccache.Topics;
import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.StoreException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Predicate;

/**
 * Reads the store's log, from the replica where that is safe, and returns states as views and rows as entries. No call
 * retries.
 */
public final class StoredLog implements PageSource {
    private static final int SUMMARIES_PER_READ = 4096;

    private final MessageStore store;
    private final LogReader primary;
    private final ReplicaRoute replica;
    private final SharedSettings settings;
    private volatile List<LogReader.Epoch> epochs = List.of();
    private volatile long knownHead;

    public StoredLog(MessageStore store, SharedSettings settings) {
        this.store = store;
        this.primary = store.log();
        this.replica = new ReplicaRoute(store.replica().orElse(null));
        this.settings = settings;
    }

    public LogReader primary() {
        return primary;
    }

    public long now() {
        return store.now();
    }

    /** Returns the settings as of the newest view, or later. */
    public Policy policy() {
        return settings.policy();
    }

    /** Returns when readers stop getting a message. In a work queue that is only when a sweep removes it. */
    public long readableUntil(String topic, long expiresAt) {
        return settings.policy().isKeptUntilAcknowledged(topic) ? Long.MAX_VALUE : expiresAt;
    }

    /** Returns a sequence that the head has reached. */
    public long knownHead() {
        return knownHead;
    }

    public void noteHead(long head) {
        knownHead = head;
    }

    public LogView view() {
        return viewOf(primary.state());
    }

    /** Adds the epochs to a state. They are cached, and read again only when the state names another newest epoch. */
    public LogView viewOf(LogReader.State state) {
        knownHead = state.head();
        settings.at(state.settingsVersion());
        List<LogReader.Epoch> known = epochs;
        if (!known.isEmpty() && known.get(known.size() - 1).id() == state.epoch()) {
            return new LogView(state, known);
        }
        known = reloadEpochs();
        for (int end = known.size(); end > 0; end--) {
            if (known.get(end - 1).id() == state.epoch()) {
                return new LogView(state, known.subList(0, end));
            }
        }
        throw historyChanged();
    }

    /** Reads all epochs. A node that has an older list goes on correctly after a merge, as that list is still true. */
    List<LogReader.Epoch> reloadEpochs() {
        List<LogReader.Epoch> read = List.copyOf(primary.epochs());
        epochs = read;
        return read;
    }

    public static StoreException historyChanged() {
        return new StoreException(StoreException.Kind.TRANSIENT, "the store's history changed during a read", null);
    }

    @Override
    public Fetched read(LogView view, LogReader.Scan scan) {
        BodyCodec codec = settings.policy().codec();
        return replica.rows(view, scan)
                .map(rows -> fetched(rows, view, codec, view()))
                .orElseGet(() -> readPrimary(view, scan));
    }

    public Fetched readPrimary(LogView view, LogReader.Scan scan) {
        BodyCodec codec = settings.policy().codec();
        LogReader.RowsAndState read = primary.rowsAndState(scan);
        return fetched(read.rows(), view, codec, viewOf(read.state()));
    }

    public Fetched readAt(LogView view, long[] sequences, long maxBytes) {
        BodyCodec codec = settings.policy().codec();
        LogReader.Slice<LogReader.Row> rows = primary.rowsAt(sequences, maxBytes);
        return fetched(rows, view, codec, view());
    }

    // Callers take the codec before they read. A rotation that ends during the read forbids plain rows, and its codec
    // would reject those that were just read.
    private static Fetched fetched(LogReader.Slice<LogReader.Row> rows, LogView view, BodyCodec codec, LogView after) {
        List<LogEntry> entries = new ArrayList<>(rows.items().size());
        for (LogReader.Row row : rows.items()) {
            entries.add(new LogEntry(row, view, codec));
        }
        return new Fetched(entries, rows.reached(), after);
    }

    @Override
    public boolean anyGone(LogReader.WatermarkFilter filter) {
        return !primary.watermarks(filter, 1).isEmpty();
    }

    /** Finds an unexpired message that is within a view, with one lookup on the replica and at most one more. */
    public Optional<LogEntry> find(LogView view, String id) {
        BodyCodec codec = settings.policy().codec();
        return replica.find(view, id)
                .or(() -> primary.find(id))
                .filter(row -> row.sequence() <= view.head()
                        && readableUntil(row.topic(), row.expiresAt())
                                > view.state().now())
                .map(row -> new LogEntry(row, view, codec));
    }

    public OptionalLong replicaLag(LogView view) {
        return replica.lag(view);
    }

    /**
     * Passes the summary of each message in a range to {@code more}, until that returns false. A summary, {@link
     * LogReader.Key}, is a message without its body.
     *
     * @param expected about how many it will take, which sizes the first read
     */
    public void forEachSummary(
            Topics topics, long after, long through, boolean backward, long expected, Predicate<LogReader.Key> more) {
        int rows = (int) Math.max(1, Math.min(expected, SUMMARIES_PER_READ));
        long low = after;
        long high = through;
        while (low < high) {
            LogReader.Slice<LogReader.Key> summaries =
                    primary.keys(new LogReader.Scan(topics, low, high, backward, rows, Long.MAX_VALUE));
            for (LogReader.Key summary : summaries.items()) {
                if (!more.test(summary)) {
                    return;
                }
            }
            low = backward ? low : summaries.reached();
            high = backward ? summaries.reached() : high;
            rows = Math.min(rows * 4, SUMMARIES_PER_READ);
        }
    }
}
