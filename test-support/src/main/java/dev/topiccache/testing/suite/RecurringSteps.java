package dev.topiccache.testing.suite;

import dev.topiccache.spi.Body;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.RecurringTable;
import dev.topiccache.spi.WaitingTable;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The calls that run the statements of recurring schedules, for {@link EveryStep}. */
final class RecurringSteps {
    private static final Body BODY = new Body(null, new byte[] {1}, null);

    private RecurringSteps() {}

    static Map<String, EveryStep.Action> of(MessageStore store) {
        RecurringTable table = store.recurring().orElseThrow();
        long version = store.settings().read().version();
        Map<String, EveryStep.Action> steps = new LinkedHashMap<>();
        steps.put(
                "make a recurring schedule",
                () -> table.put(version, null, RecurringTable.Entry.of("daily", content("template", null), "rule", 1)));
        steps.put("list recurring schedules", () -> table.list("", 10, 1 << 20));
        steps.put("count recurring schedules", table::count);
        steps.put("advance recurring schedules", () -> {
            WaitingTable.NewRow occurrence = new WaitingTable.NewRow(content("occurrence", "daily"), 1, false, false);
            table.advance(
                    version,
                    table.due(10, 1 << 20).stream()
                            .map(entry -> new RecurringTable.Step(entry, SampleRows.FUTURE, occurrence))
                            .toList());
        });
        steps.put("stop a recurring schedule", () -> table.delete("daily"));
        return steps;
    }

    private static WaitingTable.Content content(String id, @Nullable String scheduleKey) {
        return new WaitingTable.Content(id, "hot", BODY, 0, null, scheduleKey);
    }
}
