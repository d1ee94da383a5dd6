package dev.topiccache.sql.internal;

import static dev.topiccache.sql.internal.Queries.ZERO;
import static dev.topiccache.sql.internal.Queries.given;

import dev.topiccache.spi.Body;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.StoreException;
import dev.topiccache.spi.Transfer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jooq.Field;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/** Moves and rewrites the contents of a SQL store. Few hosts do, so its statements are rendered at first use. */
final class SqlTransfer implements Transfer {
    private final Queries q;
    private final Database database;
    private final SqlSettings settings;
    private final Catalog catalog;
    private final Sections sections;
    private final Map<Section, SectionTable<?>> tables = new ConcurrentHashMap<>();

    SqlTransfer(Queries q, Database database, SqlSettings settings, Catalog catalog) {
        this.q = q;
        this.database = database;
        this.settings = settings;
        this.catalog = catalog;
        this.sections = new Sections(q);
    }

    private SectionTable<?> table(Section section) {
        return tables.computeIfAbsent(section, sections::of);
    }

    @Override
    public void switchMode(long version, SettingsTable.Mode mode, Map<String, String> values) {
        database.write(Database.Intent.SWITCH_MODE, session -> settings.replace(session, version, mode, values));
    }

    @Override
    public void checkRights(boolean asDestination) {
        database.checkRightsToMove(asDestination);
    }

    @Override
    public Set<String> openOutboxTransactions() {
        return database.openOutboxTransactions();
    }

    @Override
    public List<Item> read(Section section, @Nullable Item after, int maxRows, long maxBytes) {
        SectionTable<?> table = table(section);
        return database.read(session -> table.read(session, after, maxRows, maxBytes));
    }

    @Override
    public void write(long version, Section section, List<Item> items) {
        SectionTable<?> table = table(section);
        at(version, Database.Intent.MAINTAIN, session -> table.write(session, items));
    }

    @Override
    public void writeRoutes(long version, Map<Long, String> routes) {
        Tables.Messages m = new Tables.Messages(q);
        List<Field<?>> columns = List.of(m.sequence, m.route);
        Sql update = q.render(
                q.dsl.update(m.table)
                        .set(m.route, given(m.route))
                        .from(q.rows(columns))
                        .where(q.keyIs(List.of(m.sequence), List.of(given(m.sequence)))),
                Queries.names(columns));
        List<Map.Entry<Long, String>> rows = List.copyOf(routes.entrySet());
        at(
                version,
                Database.Intent.MAINTAIN,
                session -> session.updateRows(
                        update,
                        MessageValues.numbers(rows, Map.Entry::getKey),
                        MessageValues.texts(rows, Map.Entry::getValue)));
    }

    @Override
    public void clear(long version, Section section) {
        deleteAll(version, table(section).deleteSome());
        if (section == Section.MESSAGES) {
            Tables.Segments s = new Tables.Segments(q);
            Tables.Chunks c = new Tables.Chunks(q);
            Tables.TotalsRow t = new Tables.TotalsRow(q);
            deleteAll(version, sections.deleteSome(s, s.era, s.topic, s.segment));
            deleteAll(version, sections.deleteSome(c, c.chunk));
            Sql reset = q.render(q.dsl.update(t.table)
                    .set(t.foldingThrough, ZERO)
                    .set(t.foldingAfter, DSL.inline(""))
                    .set(t.messages, ZERO)
                    .set(t.bytes, ZERO)
                    .set(t.topics, ZERO));
            at(version, Database.Intent.MAINTAIN, session -> session.update(reset));
            setCounters(version, new Counters(0, 0, 0, 0, 0, 0, 0, 0, 0));
        }
    }

    private void deleteAll(long version, Sql deleteSome) {
        int deleted;
        do {
            deleted = at(version, Database.Intent.MAINTAIN, session -> session.update(deleteSome));
        } while (deleted > 0);
    }

    @Override
    public Counters counters() {
        Catalog.Totals totals = catalog.totals();
        LogReader.State state = totals.state();
        return database.read(session -> new Counters(
                state.head(),
                state.headTime(),
                totals.published(),
                state.removals(),
                state.removedThrough(),
                state.forgottenThrough(),
                state.forgottenTime(),
                database.lastGenerated(session, "waiting", "position"),
                database.lastGenerated(session, "letters", "letter")));
    }

    @Override
    public void setCounters(long version, Counters counters) {
        Tables.TotalsRow t = new Tables.TotalsRow(q);
        Map<Field<Long>, Long> values = Map.of(
                t.folded, counters.head(),
                t.foldedTime, counters.headTime(),
                t.published, counters.published(),
                t.removals, counters.removals(),
                t.removedThrough, counters.removedThrough(),
                t.forgottenThrough, counters.forgottenThrough(),
                t.forgottenTime, counters.forgottenTime());
        Sql set = q.render(q.dsl.update(t.table).set(values));
        at(version, Database.Intent.MAINTAIN, session -> {
            database.setLastGenerated(session, "waiting", "position", counters.lastPosition());
            database.setLastGenerated(session, "letters", "letter", counters.lastLetterId());
            return session.update(set);
        });
    }

    @Override
    public void rewrite(long version, Section section, Map<Long, Body> bodies) {
        Tables.TotalsRow t = new Tables.TotalsRow(q);
        Sql raise = q.render(q.dsl.update(t.table).set(t.removals, DSL.greatest(t.removals.plus(Queries.ONE), q.now)));
        Sql update = switch (section) {
            case MESSAGES -> rewriting(new Tables.Messages(q), "sequence");
            case WAITING -> rewriting(new Tables.Waiting(q, null), "position");
            default -> rewriting(new ConsumerTables.Letters(q), "letter");
        };
        List<Map.Entry<Long, Body>> rows = List.copyOf(bodies.entrySet());
        at(version, Database.Intent.REMOVE, session -> {
            session.update(raise);
            return session.updateRows(
                    update,
                    MessageValues.numbers(rows, Map.Entry::getKey),
                    MessageValues.texts(rows, row -> row.getValue().keyId()),
                    MessageValues.blobs(rows, row -> row.getValue().headers()),
                    MessageValues.blobs(rows, row -> row.getValue().payload()));
        });
    }

    private Sql rewriting(Tables.WithBody table, String keyColumn) {
        Field<Long> key = table.number(keyColumn);
        List<Field<?>> columns = List.of(key, table.keyId, table.headers, table.payload);
        return q.render(
                q.dsl.update(table.table)
                        .set(table.keyId, given(table.keyId))
                        .set(table.headers, given(table.headers))
                        .set(table.payload, given(table.payload))
                        .from(q.rows(columns))
                        .where(key.eq(given(key))),
                Queries.names(columns));
    }

    /** Runs a transaction, unless the settings have moved on. */
    private int at(long version, Database.Intent intent, Database.Step<Integer> step) {
        return database.write(intent, session -> {
            if (settings.read(session).version() != version) {
                throw StoreException.stale();
            }
            return step.run(session);
        });
    }
}
