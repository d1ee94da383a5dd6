package dev.topiccache.internal.consume;

import dev.topiccache.ConsumerOptions;
import dev.topiccache.Consumers;
import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.run.WarningLog;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.spi.ConsumerActivity;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Micros;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Records in the store that this node uses consumers with an inactivity limit, for {@link InactiveConsumers}. A setting
 * says whether the store has ever had such a consumer. Until then, neither class asks the store for anything. Its value
 * is the time to within an hour, by which any node can tell that the clock has gone back.
 */
public final class UseMarks {
    private static final String SETTING = "consumers.inactivity";
    private static final long LONGEST_INTERVAL = Micros.of(Duration.ofSeconds(1));
    private static final long CLOCK_TOLERANCE = Micros.of(Duration.ofHours(1));
    private static final long LONGEST_LEAD = Micros.of(Duration.ofSeconds(10));

    /** The times for which a mark stands, so that no other is needed. */
    private record Covered(long from, long until) {
        boolean includes(long time) {
            return time >= from && time < until;
        }
    }

    private final MessageStore store;
    private final SharedSettings settings;
    private final Optional<ConsumerActivity> role;
    private final Map<String, Covered> covered = new ConcurrentHashMap<>();
    // The times of the uses that are yet to be marked.
    private final Map<String, Long> deferred = new ConcurrentHashMap<>();
    private final WarningLog warning = new WarningLog(Consumers.class);

    UseMarks(MessageStore store, SharedSettings settings) {
        this.store = store;
        this.settings = settings;
        this.role = store.consumerActivity();
    }

    /** Makes the store ready for a consumer with these options. */
    void prepareFor(ConsumerOptions options) {
        if (options.inactivityLimit().isPresent() && activity().isEmpty()) {
            if (role.isEmpty()) {
                throw new TopicCacheException("an inactivity limit needs a store that has the role ConsumerActivity");
            }
            settings.update(values -> values.putIfAbsent(SETTING, Long.toString(store.now())));
        }
    }

    /** Returns the store's role, if it has had a consumer with a limit and takes writes. */
    Optional<ConsumerActivity> activity() {
        Policy policy = settings.policy();
        return policy.settings().values().containsKey(SETTING) && !policy.sealed() ? role : Optional.empty();
    }

    /** Keeps the setting's time up to date. If the clock has gone far back from it, it first runs a repair. */
    void followClock(Runnable repair) {
        Policy policy = settings.policy();
        String stored = policy.settings().values().getOrDefault(SETTING, "");
        long step = store.now() - (stored.isEmpty() ? 0 : Long.parseLong(stored));
        if (Math.abs(step) > CLOCK_TOLERANCE && !policy.removalsPaused()) {
            if (step < 0) {
                repair.run();
            }
            settings.update(values -> values.replace(SETTING, stored, Long.toString(store.now())));
        }
    }

    /** Marks a consumer that was just opened or changed, and has it checked anew, as its limit may be a shorter one. */
    void defined(String name, ConsumerOptions options) {
        if (options.inactivityLimit().isPresent()) {
            deferred.remove(name);
            role.ifPresent(activity -> activity.markUsed(Map.of(name, store.now()), true));
        }
    }

    /** Marks a consumer after a fetch or a settling, about once a second. A failure must not undo those, so it is logged. */
    void used(String name) {
        if (activity().isPresent()) {
            try {
                deferred.remove(name);
                mark(name, store.now());
            } catch (RuntimeException e) {
                warning.log("The use of consumer \"" + name + "\" could not be recorded", e);
            }
        }
    }

    /** Notes a use inside a host's transaction, whose thread must not wait for the store, for {@link #markDeferred}. */
    void defer(String name) {
        if (activity().isPresent()) {
            deferred.put(name, store.now());
        }
    }

    void markDeferred() {
        deferred.forEach((name, time) -> {
            mark(name, time);
            deferred.remove(name, time);
        });
    }

    private void mark(String name, long time) {
        if (isCovered(name, time)) {
            return;
        }
        // Another node may have given it a limit.
        Optional<Duration> limit = store.consumers()
                .find(name)
                .flatMap(status -> ConsumerDefinition.parse(status.row().definition())
                        .options()
                        .inactivityLimit());
        if (limit.isPresent()) {
            activity().ifPresent(activity -> activity.markUsed(Map.of(name, time), false));
        }
        long interval = Math.min(
                LONGEST_INTERVAL, limit.map(found -> Micros.of(found) / 100).orElse(LONGEST_INTERVAL));
        covered.put(name, new Covered(time, time + interval));
    }

    /** Marks up to 1,000 consumers that have a worker or a waiting fetch. Their marks lie a little ahead, so are rare. */
    void inUse(Map<String, Duration> limits) {
        long now = store.now();
        Map<String, Long> times = new HashMap<>();
        limits.forEach((name, limit) -> {
            long until = now + Math.min(LONGEST_LEAD, Micros.of(limit) / 10);
            Covered last = covered.get(name);
            // A mark that reaches further than a new one was made for a longer limit.
            if (last == null || !last.includes(now) || last.until > until) {
                times.put(name, until);
            }
        });
        if (!times.isEmpty()) {
            activity().ifPresent(activity -> activity.markUsed(times, false));
            times.forEach((name, time) -> covered.put(name, new Covered(now, time)));
        }
    }

    private boolean isCovered(String name, long now) {
        Covered last = covered.get(name);
        return last != null && last.includes(now);
    }

    void forgetOldMarks() {
        long now = store.now();
        covered.values().removeIf(last -> !last.includes(now));
    }
}
