package dev.topiccache.internal.schedule;

import dev.topiccache.Health;
import dev.topiccache.internal.run.JobStatus;
import dev.topiccache.internal.run.WarningLog;
import dev.topiccache.spi.RecurringTable;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentNavigableMap;
import java.util.concurrent.ConcurrentSkipListMap;

/** The recurring schedules that this node could not fire, and that have not fired here since. Thread-safe. */
final class RecurringProblems {
    private record Problem(long position, String text) {}

    private final ConcurrentNavigableMap<String, Problem> byName = new ConcurrentSkipListMap<>();
    private final WarningLog warning = new WarningLog(Occurrences.class);

    void report(RecurringTable.Entry entry, String outcome) {
        String text = "Recurring schedule \"" + entry.name() + "\" " + outcome;
        byName.put(entry.name(), new Problem(entry.position(), text));
        warning.log(text);
    }

    void fired(RecurringTable.Entry entry) {
        byName.remove(entry.name());
    }

    /** Forgets schedules that were stopped or replaced, up to the first that is still stored. {@link #job} names that one. */
    void forgetGone(RecurringTable schedules) {
        for (Map.Entry<String, Problem> known : byName.entrySet()) {
            if (schedules
                    .find(known.getKey())
                    .filter(entry -> entry.position() == known.getValue().position)
                    .isPresent()) {
                return;
            }
            byName.remove(known.getKey(), known.getValue());
        }
    }

    /** Returns a failing job while there is any. */
    Optional<Health.Job> job() {
        return Optional.ofNullable(byName.firstEntry())
                .map(first -> new JobStatus(
                                "recurring schedules",
                                Optional.empty(),
                                Optional.empty(),
                                Optional.empty(),
                                false,
                                Duration.ZERO)
                        .failingBecause(first.getValue().text));
    }
}
