package dev.topiccache.internal.consume;

import dev.topiccache.Message;
import dev.topiccache.Page;
import dev.topiccache.PendingDelivery;
import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.internal.read.LogEntry;
import dev.topiccache.internal.read.LogView;
import dev.topiccache.internal.read.PageSource;
import dev.topiccache.internal.read.StoredLog;
import dev.topiccache.internal.read.TopicNote;
import dev.topiccache.internal.text.PageTokens;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.Micros;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Lists a consumer's unacknowledged deliveries with their messages, within a page's bytes. */
final class PendingPages {
    private final ConsumerContext context;
    private final StoredLog log;

    PendingPages(ConsumerContext context) {
        this.context = context;
        this.log = context.cursors().log();
    }

    Page<PendingDelivery> page(String name, int pageSize, @Nullable String pageToken) {
        String list = "pending deliveries of \"" + ConsumerContext.checkedName(name) + "\"";
        PageTokens.checkedSize(pageSize);
        long after = Long.parseLong(PageTokens.decode(list, pageToken, Long.toString(Long.MIN_VALUE)));
        return context.retrier().call(() -> {
            ConsumerTable.Status status = context.status(name);
            LogView view = log.view();
            LiveItems live = new LiveItems(context, status, view);
            List<ConsumerTable.Pending> found = live.first(after, pageSize + 1);
            List<ConsumerTable.Pending> wanted = found.subList(0, Math.min(pageSize, found.size()));
            Map<Long, LogEntry> entries = new HashMap<>();
            long reached = readMessages(wanted, view, entries);
            List<PendingDelivery> items = new ArrayList<>();
            for (ConsumerTable.Pending pending : wanted) {
                LogEntry entry = entries.get(pending.item());
                if (entry != null) {
                    items.add(new Listed(pending, entry, view.state().now()));
                }
            }
            boolean more = found.stream().anyMatch(pending -> pending.item() > reached);
            return new Page<>(items, live.tally().items, more ? PageTokens.encode(list, Long.toString(reached)) : null);
        });
    }

    /** Reads the items' messages until a page is full, and returns the item up to which it has read. */
    private long readMessages(List<ConsumerTable.Pending> items, LogView view, Map<Long, LogEntry> entries) {
        BodyCodec codec = context.settings().policy().codec();
        long room = context.options().page.bytes();
        long reached = Long.MIN_VALUE;
        for (int i = 0; i < items.size() && items.get(i).item() < 0 && room > 0; i++) {
            reached = items.get(i).item();
            LogEntry entry = context.store()
                    .deadLetters()
                    .find(-reached)
                    .map(letter -> new LogEntry(letter.message(), letter.epoch(), codec))
                    .orElse(null);
            if (entry != null) {
                entries.put(reached, entry);
                room -= entry.length();
            }
        }
        long[] sequences = LiveItems.sequences(items);
        if (sequences.length == 0 || room <= 0) {
            return reached;
        }
        PageSource.Fetched fetched = log.readAt(view, sequences, room);
        fetched.entries().forEach(entry -> entries.put(entry.sequence(), entry));
        return Math.min(fetched.reached(), sequences[sequences.length - 1]);
    }

    private record Listed(ConsumerTable.Pending pending, LogEntry entry, long now) implements PendingDelivery {
        @Override
        public Message message() {
            return entry.message();
        }

        @Override
        public int attempts() {
            return pending.attempts();
        }

        @Override
        public boolean leased() {
            return pending.lease() > 0 && pending.availableAt() > now;
        }

        @Override
        public String lastError() {
            return pending.lease() > 0 && !leased() ? "its lease lapsed" : TopicNote.errorOf(pending);
        }

        @Override
        public Instant nextTry() {
            return Micros.toInstant(pending.availableAt());
        }

        @Override
        public String toString() {
            return "PendingDelivery[id=" + entry.id() + ", attempts=" + attempts() + ", nextTry=" + nextTry() + "]";
        }
    }
}
