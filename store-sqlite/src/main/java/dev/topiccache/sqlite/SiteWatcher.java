package dev.topiccache.sqlite;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;

/** The one thread of a site. It watches the files of all open stores, and closes the connections of idle ones. */
final class SiteWatcher {
    private static final long SHORTEST_STAMP_PAUSE_NANOS = TimeUnit.MILLISECONDS.toNanos(20);
    /** It bounds the stamps to 2,000 a second, however many stores are open. */
    private static final long STAMP_PAUSE_PER_STORE_NANOS = TimeUnit.MICROSECONDS.toNanos(500);
    /** While many files are busy, the thread pauses for this many times as long as it works. */
    private static final int PAUSE_PER_WORK = 4;

    private final List<SiteMember> members;
    private final long quietNanos;
    private final WatcherThread thread;

    /** Takes a list that other threads may change while it is iterated. */
    SiteWatcher(List<SiteMember> members, Duration quiet) {
        this.members = members;
        this.quietNanos = quiet.toNanos();
        this.thread = new WatcherThread("site", this::pass, () -> {});
    }

    void start() {
        thread.start();
    }

    /** Returns how long the next pass can wait. */
    private long pass() {
        long now = System.nanoTime();
        long stampPause = Math.max(SHORTEST_STAMP_PAUSE_NANOS, members.size() * STAMP_PAUSE_PER_STORE_NANOS);
        long pause = stampPause;
        for (SiteMember member : members) {
            pause = Math.min(pause, member.look(now, quietNanos, stampPause));
        }
        long worked = System.nanoTime() - now;
        for (SiteMember member : members) {
            // Closing a file writes its log back, so the watching goes on between one and the next.
            if (member.restIfUnusedSince(now - quietNanos)) {
                return 0;
            }
        }
        return Math.max(pause - worked, Math.min(SHORTEST_STAMP_PAUSE_NANOS, PAUSE_PER_WORK * worked));
    }

    void stop() {
        thread.stop();
    }
}
