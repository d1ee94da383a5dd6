package dev.topiccache.internal.read;

import dev.topiccache.Message;
import dev.topiccache.Topics;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.internal.text.Checks;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.StoreException;
import java.util.Optional;

/** Reads one topic's value from the primary: its newest message that has not expired, unless that is a tombstone. */
public final class LatestValue {
    private static final int MAX_READS = 20;

    private final StoredLog log;
    private final SharedSettings settings;
    private final Retrier retrier;

    public LatestValue(StoredLog log, SharedSettings settings, Retrier retrier) {
        this.log = log;
        this.settings = settings;
        this.retrier = retrier;
    }

    public Optional<Message> of(String topic) {
        Checks.topic(topic);
        return retrier.call(() -> newest(topic)).map(LogEntry::message).filter(message -> !message.isTombstone());
    }

    private Optional<LogEntry> newest(String topic) {
        LogView view = log.view();
        long after = 0;
        for (int reads = 0; reads < MAX_READS; reads++) {
            Found found = search(topic, view, after);
            LogView next = found.after;
            if (!next.continues(view)) {
                throw StoredLog.historyChanged();
            }
            // Finding nothing proves nothing if a newer message may have replaced the value during the search.
            if (found.entry.isPresent()
                    || next.head() == view.head()
                    || next.state().removals() == view.state().removals()) {
                return found.entry;
            }
            after = view.head();
            view = next;
        }
        throw new StoreException(StoreException.Kind.TRANSIENT, "the log changed during each read of a value", null);
    }

    /** Searches backward from a view's head to a sequence. */
    private Found search(String topic, LogView view, long after) {
        Topics topics = Topics.of(topic);
        long now = view.state().now();
        LogView last = view;
        long through = view.head();
        while (through > after) {
            PageSource.Fetched page =
                    log.readPrimary(view, new LogReader.Scan(topics, after, through, true, 1, Long.MAX_VALUE));
            last = page.after();
            through = page.reached();
            for (LogEntry entry : page.entries()) {
                if (entry.expiresAt() > now) {
                    return new Found(Optional.of(entry), last);
                }
                through = isCompacted(topic, view) ? after : newestUnexpired(topics, after, through, now);
                last = log.view();
            }
        }
        return new Found(Optional.empty(), last);
    }

    private boolean isCompacted(String topic, LogView view) {
        return settings.at(view.state().settingsVersion()).isCompacted(topic);
    }

    /** Passes over expired messages without reading their bodies. Returns {@code after} if all have expired. */
    private long newestUnexpired(Topics topics, long after, long through, long now) {
        long[] found = {after};
        log.forEachSummary(topics, after, through, true, 1, summary -> {
            found[0] = summary.expiresAt() > now ? summary.sequence() : after;
            return found[0] == after;
        });
        return found[0];
    }

    private record Found(Optional<LogEntry> entry, LogView after) {}
}
