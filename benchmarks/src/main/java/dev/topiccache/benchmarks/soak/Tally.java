package dev.topiccache.benchmarks.soak;

import dev.topiccache.benchmarks.soak.check.Work;
import dev.topiccache.benchmarks.soak.history.Event;
import dev.topiccache.benchmarks.soak.history.Event.Kind;
import dev.topiccache.benchmarks.soak.history.Reader;
import java.util.EnumMap;
import java.util.Map;
import java.util.regex.Pattern;

/** How far one node has come, for the driver to wait on. Thread-safe. */
final class Tally {
    // A PostgreSQL server that has restarted writes its "init file" for the first connection, and gives no reason if it
    // cannot. On a full disk, every publish then fails with those words alone.
    private static final Pattern NO_SPACE =
            Pattern.compile("(?i)disk|no space|file too large|could not write init file");

    private final Map<Kind, Long> counts = new EnumMap<>(Kind.class);
    private final Map<Reader, Event> lastRead = new EnumMap<>(Reader.class);
    private final Map<Work, Long> work = new EnumMap<>(Work.class);
    private Event lastTenantRead = Event.now(Kind.TENANT_READ, "", "", 0, "");
    private long events;
    private long diskFailures;

    synchronized void add(Event event) {
        events++;
        counts.merge(event.kind(), 1L, Long::sum);
        for (Work kind : Work.values()) {
            if (kind.isShownBy(event)) {
                work.merge(kind, 1L, Long::sum);
            }
        }
        if (event.kind() == Kind.READ) {
            lastRead.put(Reader.valueOf(event.actor()), event);
        } else if (event.kind() == Kind.TENANT_READ) {
            lastTenantRead = event;
        } else if ((event.kind() == Kind.NOT_STORED || event.kind() == Kind.UNKNOWN)
                && NO_SPACE.matcher(event.detail()).find()) {
            diskFailures++;
        }
    }

    synchronized long count(Kind kind) {
        return counts.getOrDefault(kind, 0L);
    }

    synchronized long count(Work kind) {
        return work.getOrDefault(kind, 0L);
    }

    synchronized long events() {
        return events;
    }

    synchronized long diskFailures() {
        return diskFailures;
    }

    /** The sequence of the reader's last message, or 0. */
    synchronized long position(Reader reader) {
        Event last = lastRead.get(reader);
        return last == null ? 0 : last.number();
    }

    /** Before the first, its sequence is 0 and its marker empty. */
    synchronized Event lastTenantRead() {
        return lastTenantRead;
    }

    synchronized String savedMarker(Reader reader, String ifNone) {
        Event last = lastRead.get(reader);
        return last == null ? ifNone : last.detail();
    }
}
