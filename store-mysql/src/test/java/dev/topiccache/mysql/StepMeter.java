package dev.topiccache.mysql;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.testing.suite.Reachable;
import dev.topiccache.testing.suite.StatisticsSuite;
import dev.topiccache.testing.suite.StatisticsSuite.Reading;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Assigns the entries of a {@link SlowLog} to steps, and traces their texts back to the store's statements. */
final class StepMeter implements StatisticsSuite.Meter {
    private static final String VALUE = "(?:x'[0-9a-f]*+'|-?\\d++|null|true|false)";
    private static final Pattern REPEATED = Pattern.compile("(?s)/\\*each:([^:]*):(.*?)\\*/(.*?)/\\*end\\*/");
    private static final int SHOWN = 3000;

    private record Template(String text, Pattern written) {}

    private final SlowLog log;
    private final MessageStore store;
    private final List<Map.Entry<String, SlowLog.Entry>> byStep = new ArrayList<>();
    private final Set<String> run = new HashSet<>();
    private String step = "";

    StepMeter(SlowLog log, MessageStore store) {
        this.log = log;
        this.store = store;
        log.skip();
    }

    @Override
    public void begin(String next) {
        log.take().forEach(entry -> byStep.add(Map.entry(step, entry)));
        step = next;
    }

    @Override
    public List<Reading> finish() {
        begin("");
        // A store renders some statements only when it first needs them.
        List<Template> templates = Reachable.from(store, Sql.class).stream()
                .map(sql -> new Template(sql.text(), withAnyValues(sql.text())))
                .toList();
        return byStep.stream()
                .map(entry -> reading(entry.getKey(), entry.getValue(), templates))
                .toList();
    }

    private Reading reading(String ofStep, SlowLog.Entry entry, List<Template> templates) {
        String text = entry.statement();
        List<String> fitting = templates.stream()
                .filter(template -> template.written.matcher(text).matches())
                .map(Template::text)
                .toList();
        String shown = text.substring(0, Math.min(text.length(), SHOWN));
        run.addAll(fitting);
        run.add(shown);
        // The others are calls, and a few statements that no field holds.
        String name = fitting.stream().sorted().findFirst().orElse(shown.split("[(=]", 2)[0]);
        return new Reading(ofStep, name, entry.rowsRead(), entry.account() + shown);
    }

    @Override
    public Set<String> statementsRun() {
        return run;
    }

    /** Matches whatever {@link StatementText} can make of a statement. */
    private static Pattern withAnyValues(String template) {
        StringBuilder pattern = new StringBuilder();
        int at = 0;
        for (Matcher each = REPEATED.matcher(template); each.find(); at = each.end()) {
            pattern.append(plain(template.substring(at, each.start())))
                    .append("(?:%1$s(?:%2$s%1$s)*+|%3$s)"
                            .formatted(plain(each.group(3)), plain(each.group(1)), plain(each.group(2))));
        }
        return Pattern.compile(pattern + plain(template.substring(at)));
    }

    private static String plain(String piece) {
        return Pattern.quote(piece).replace("?", "\\E" + VALUE + "\\Q").replace(Sql.SCHEMA, "\\E\\w+\\Q");
    }
}
