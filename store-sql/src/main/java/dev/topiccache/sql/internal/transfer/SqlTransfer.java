package dev.topiccache.sql.internal.transfer;

import dev.topiccache.spi.Body;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.StoreException;
import dev.topiccache.spi.Transfer;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.MessageValues;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.SqlSettings;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Moves and rewrites the contents of a SQL store. Few hosts do, so its statements are rendered at first use. */
public final class SqlTransfer implements Transfer {
    private final SqlBuilder q;
    private final Database database;
    private final SqlSettings settings;
    private final Catalog catalog;
    private volatile @Nullable TransferStatements rendered;

    public SqlTransfer(SqlBuilder q, Database database, SqlSettings settings, Catalog catalog) {
        this.q = q;
        this.database = database;
        this.settings = settings;
        this.catalog = catalog;
    }

    private TransferStatements statements() {
        TransferStatements statements = rendered;
        if (statements == null) {
            statements = new TransferStatements(q);
            rendered = statements;
        }
        return statements;
    }

    private SectionTable<?> table(Section section) {
        return statements().table(section);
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
        Sql update = statements().writeRoutes;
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
            deleteAll(version, statements().deleteSomeSegments);
            deleteAll(version, statements().deleteSomeChunks);
            at(version, Database.Intent.MAINTAIN, session -> session.update(statements().resetCounts));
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
        Sql set = statements().setCounters;
        at(version, Database.Intent.MAINTAIN, session -> {
            database.setLastGenerated(session, "waiting", "position", counters.lastPosition());
            database.setLastGenerated(session, "letters", "letter", counters.lastLetterId());
            return session.update(
                    set,
                    counters.head(),
                    counters.headTime(),
                    counters.published(),
                    counters.removals(),
                    counters.removedThrough(),
                    counters.forgottenThrough(),
                    counters.forgottenTime());
        });
    }

    @Override
    public void rewrite(long version, Section section, Map<Long, Body> bodies) {
        Sql update = statements().rewrite(section);
        List<Map.Entry<Long, Body>> rows = List.copyOf(bodies.entrySet());
        at(version, Database.Intent.REMOVE, session -> {
            session.update(statements().raiseRemovals);
            return session.updateRows(
                    update,
                    MessageValues.numbers(rows, Map.Entry::getKey),
                    MessageValues.texts(rows, row -> row.getValue().keyId()),
                    MessageValues.blobs(rows, row -> row.getValue().headers()),
                    MessageValues.blobs(rows, row -> row.getValue().payload()));
        });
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
