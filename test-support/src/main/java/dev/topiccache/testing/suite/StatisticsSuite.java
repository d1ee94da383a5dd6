package dev.topiccache.testing.suite;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;

/**
 * No plan depends on statistics. Each test leaves the planner with other beliefs, fills the tables, and runs
 * {@link EveryStep}. A step must keep to its budget, and no statement may read much more than it does when the
 * statistics are true.
 *
 * <p>A new statement fails {@link #theStepsRunEveryStatement} until a step runs it. That finds the statements in a
 * store's fields, so keep each in one.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@SuppressWarnings("NullAway.Init")
public abstract class StatisticsSuite {
    /** Covers a few dead rows and a level more in an index. */
    private static final long SLACK = 30;

    /**
     * What a step's statement read, in rows or in what takes as long.
     *
     * @param statement its text, or empty if the database counts only whole steps
     */
    public record Reading(String step, String statement, long rows, String plan) {}

    /** The database's own account of one store's work. */
    public interface Meter {
        /** Says which step the work from here on belongs to. */
        void begin(String step) throws SQLException;

        List<Reading> finish() throws SQLException;

        /** Once finished, the texts of all statements that have run, with a {@code ?} for each parameter. */
        Set<String> statementsRun();
    }

    private record Run(List<Reading> readings, List<String> faults, List<String> neverRun) {}

    private Run underTrueStatistics;

    protected abstract TestDatabase newDatabase();

    protected abstract Meter meter(TestDatabase database, MessageStore store) throws SQLException;

    /** The statements that the database itself keeps for the store, or a telling part of each. */
    protected abstract List<String> storedStatements(TestDatabase database);

    /** Tells whether this database never has a use for one of the shared statements. */
    protected abstract boolean isNeverNeeded(String statement);

    /** Empties the tables and keeps their statistics, leaving no dead rows to be read. */
    protected abstract void empty(TestDatabase database, SampleRows rows);

    protected void analyze(TestDatabase database) {
        database.sql()
                .execute(database.tables().stream()
                        .map(table -> "ANALYZE " + table)
                        .toArray(String[]::new));
    }

    @BeforeAll
    final void runUnderTrueStatistics() throws SQLException {
        TestDatabase database = newStore();
        SampleRows rows = new SampleRows(database);
        rows.fillLarge();
        // There is an era for each two million messages.
        assertThat(rows.growingTables())
                .filteredOn(table -> database.sql().number("SELECT count(*) FROM " + table) < SampleRows.LARGE)
                .as("tables that SampleRows leaves small")
                .containsExactly("topiccache_eras");
        analyze(database);
        try (MessageStore store = database.open()) {
            underTrueStatistics = run(database, store);
        }
    }

    @Test
    final void theStepsRunEveryStatement() {
        assertThat(underTrueStatistics.neverRun).isEmpty();
    }

    @Test
    final void statisticsOfFullTables() {
        assertThat(underTrueStatistics.faults).isEmpty();
    }

    @Test
    final void noStatistics() throws SQLException {
        check(newStore(), rows -> {});
    }

    @Test
    final void statisticsOfTablesThatWereEmptied() throws SQLException {
        TestDatabase database = newStore();
        check(database, rows -> {
            rows.fillTiny();
            rows.delete();
            analyze(database);
        });
    }

    @Test
    final void statisticsOfTinyTables() throws SQLException {
        TestDatabase database = newStore();
        check(database, rows -> {
            rows.fillTiny();
            analyze(database);
            rows.delete();
        });
    }

    @Test
    final void statisticsOfTablesFullOfARareValue() throws SQLException {
        checkAfterCopiesOf(1);
    }

    @Test
    final void statisticsOfTablesFullOfACommonValue() throws SQLException {
        checkAfterCopiesOf(6000);
    }

    private void checkAfterCopiesOf(int row) throws SQLException {
        TestDatabase database = newStore();
        check(database, rows -> {
            rows.fillWithCopiesOf(row);
            analyze(database);
            empty(database, rows);
        });
    }

    @Test
    final void plansKeptFromWhenTheTablesWereTiny() throws SQLException {
        TestDatabase database = newStore();
        SampleRows rows = new SampleRows(database);
        rows.fillTiny();
        analyze(database);
        try (MessageStore store = database.open()) {
            for (EveryStep.Step step : EveryStep.of(store, database.sql())) {
                // This one step would make the tables large.
                if (!step.name().startsWith("fold in slices")) {
                    step.action().run();
                }
            }
            rows.delete();
            rows.fillLarge();
            compare(run(database, store));
        }
    }

    @Test
    final void aConsumersCallsCostTheSameWithTenTimesTheBacklog() throws SQLException {
        ConsumerCosts.check(this);
    }

    /** Returns a place with a store's tables. */
    protected final TestDatabase newStore() {
        TestDatabase database = newDatabase();
        database.open().close();
        return database;
    }

    /** Takes what misleads the planner, which must leave the tables empty. */
    protected final void check(TestDatabase database, Consumer<SampleRows> history) throws SQLException {
        history.accept(new SampleRows(database));
        try (MessageStore store = database.open()) {
            checkOpen(database, store, rows -> {});
        }
    }

    /** Like {@link #check}, for what happens while a store is open. */
    protected final void checkOpen(TestDatabase database, MessageStore store, Consumer<SampleRows> history)
            throws SQLException {
        SampleRows rows = new SampleRows(database);
        history.accept(rows);
        rows.fillLarge();
        compare(run(database, store));
    }

    private Run run(TestDatabase database, MessageStore store) throws SQLException {
        List<EveryStep.Step> steps = EveryStep.of(store, database.sql());
        List<String> faults = new ArrayList<>();
        Meter meter = meter(database, store);
        for (EveryStep.Step step : steps) {
            meter.begin(step.name());
            try {
                step.action().run();
            } catch (StoreException e) {
                faults.add(step.name() + " failed: " + e.getMessage());
            }
        }
        List<Reading> readings = meter.finish();
        for (EveryStep.Step step : steps) {
            List<Reading> own = readings.stream()
                    .filter(reading -> reading.step.equals(step.name()))
                    .sorted(Comparator.comparingLong(Reading::rows).reversed())
                    .toList();
            long rows = own.stream().mapToLong(Reading::rows).sum();
            if (rows > step.budget()) {
                faults.add(describe(own.get(0), rows, "its budget is " + step.budget()));
            }
        }
        return new Run(readings, faults, neverRun(database, store, meter.statementsRun()));
    }

    private List<String> neverRun(TestDatabase database, MessageStore store, Set<String> statementsRun) {
        List<String> declared = Reachable.from(store, Sql.class).stream()
                .map(Sql::text)
                .filter(text -> text.contains("topiccache_") && !isNeverNeeded(text))
                .toList();
        assertThat(declared).as("the statements in the store's fields").hasSizeGreaterThan(140);
        List<String> run = statementsRun.stream().map(StatisticsSuite::oneLine).toList();
        List<String> missing = new ArrayList<>(declared);
        missing.removeIf(text -> run.contains(oneLine(text)));
        Stream<String> missingParts = storedStatements(database).stream()
                .filter(part -> run.stream().noneMatch(text -> text.contains(oneLine(part))));
        return Stream.concat(missing.stream(), missingParts).distinct().toList();
    }

    private void compare(Run run) {
        List<String> faults = new ArrayList<>(run.faults);
        Map<List<String>, Reading> best = byStatement(underTrueStatistics);
        byStatement(run).forEach((key, reading) -> {
            Reading usual = best.get(key);
            if (usual != null && reading.rows > 2 * usual.rows + SLACK) {
                faults.add(describe(reading, reading.rows, usual.rows + " under true statistics"));
            }
        });
        assertThat(faults).isEmpty();
    }

    private static Map<List<String>, Reading> byStatement(Run run) {
        return run.readings.stream()
                .collect(Collectors.toMap(
                        // Each store has a schema of its own.
                        reading -> List.of(reading.step, reading.statement.replaceAll("test_\\w+", "")),
                        reading -> reading,
                        (a, b) -> new Reading(a.step, a.statement, a.rows + b.rows, a.rows >= b.rows ? a.plan : b.plan),
                        LinkedHashMap::new));
    }

    private static String describe(Reading reading, long rows, String bound) {
        return "%n'%s' read %d rows; %s%n%s%n%s".formatted(reading.step, rows, bound, reading.statement, reading.plan);
    }

    /** It leaves out the schema, which a store fills in as it runs a statement. */
    private static String oneLine(String text) {
        return text.strip().replaceAll("\\s+", " ").replaceAll("\"[^\"]+\"\\.(?=\"?topiccache_)", "");
    }
}
