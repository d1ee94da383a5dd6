package dev.topiccache.sql.internal.log;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;

import dev.topiccache.spi.EpochTable;
import dev.topiccache.spi.LogReader;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.Unions;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import org.jooq.Field;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/** Merges the epochs of a SQL store. Merges take turns on the totals row, as removals do. */
public final class SqlEpochs implements EpochTable {
    private static final Field<Long> NEXT_MESSAGE = LogTables.computed("next_message");

    /** An epoch, and the first message that is stored in it or after it. */
    private record Listed(LogReader.Epoch epoch, long nextMessage) {}

    private final Database database;
    private final EpochStatements sql;

    public SqlEpochs(SqlBuilder q, Database database) {
        this.database = database;
        this.sql = q.once(EpochStatements.class, EpochStatements::new);
    }

    @Override
    public Set<Long> emptyEpochs(long before) {
        List<Listed> epochs = database.read(session -> list(session, 0, before));
        Set<Long> empty = new HashSet<>();
        for (int i = 0; i + 1 < epochs.size(); i++) {
            if (epochs.get(i).nextMessage >= epochs.get(i + 1).epoch.firstSequence()) {
                empty.add(epochs.get(i).epoch.firstSequence());
            }
        }
        return empty;
    }

    @Override
    public void merge(LogReader.Epoch replacement, LogReader.Epoch next) {
        long first = replacement.firstSequence();
        long end = next.firstSequence();
        database.write(Database.Intent.REMOVE, session -> {
            session.call(sql.lock).number();
            if (list(session, first, first).stream().noneMatch(listed -> listed.nextMessage >= end)
                    || list(session, end, end).stream().noneMatch(listed -> listed.epoch.equals(next))) {
                return 0;
            }
            session.call(sql.delete).with("low", first).with("high", end - 1).update();
            return session.call(sql.insert)
                    .with("first", first)
                    .with("id", replacement.id())
                    .update();
        });
    }

    private List<Listed> list(Session session, long low, long high) throws SQLException {
        List<Listed> epochs = session.call(sql.list)
                .with("low", low)
                .with("high", high)
                .list(row -> new Listed(
                        new LogReader.Epoch(row.number(sql.e.id), row.number(sql.e.firstSequence)),
                        row.number(NEXT_MESSAGE)));
        Sql nextMessages = sql.nextMessages;
        if (nextMessages == null || epochs.isEmpty()) {
            return epochs;
        }
        long[] starts = epochs.stream()
                .mapToLong(listed -> listed.epoch.firstSequence())
                .toArray();
        NavigableSet<Long> next = new TreeSet<>(Unions.firstAtOrAbove(
                starts,
                some -> session.call(nextMessages).with("starts", some),
                ResultRow::onlyNumber,
                Long::longValue));
        next.add(Long.MAX_VALUE);
        return epochs.stream()
                .map(listed -> new Listed(
                        listed.epoch, next.tailSet(listed.epoch.firstSequence()).first()))
                .toList();
    }

    private static final class EpochStatements {
        final LogTables.Epochs e;
        final Sql lock;
        final Sql list;
        /** Finds what {@link #list} leaves out, where that cannot seek for it. */
        final @Nullable Sql nextMessages;

        final Sql delete;
        final Sql insert;

        EpochStatements(SqlBuilder q) {
            e = new LogTables.Epochs(q);
            LogTables.Messages m = new LogTables.Messages(q);
            LogTables.TotalsRow t = new LogTables.TotalsRow(q);
            lock = q.render(q.locking(q.dsl.select(t.removals).from(t.table)));
            Field<Long> nextMessage = q.seeksFromOuterRows()
                    ? SqlBuilder.lowest(m.byPrimaryKey(), m.sequence, m.sequence.ge(e.firstSequence), SqlBuilder.NEVER)
                    : SqlBuilder.NEVER;
            nextMessages = q.seeksFromOuterRows()
                    ? null
                    : q.render(q.forEachMember(DSL.select(m.sequence)
                            .from(m.byPrimaryKey())
                            .where(m.sequence.ge(number("starts")))
                            .orderBy(m.sequence)
                            .limit(SqlBuilder.ONE)));
            list = q.render(q.dsl.select(e.id, e.firstSequence, nextMessage.as(NEXT_MESSAGE))
                    .from(e.table)
                    .where(e.firstSequence.between(number("low"), number("high")))
                    .orderBy(e.firstSequence));
            delete = q.render(q.dsl.deleteFrom(e.table).where(e.firstSequence.between(number("low"), number("high"))));
            insert = q.render(q.dsl.insertInto(e.table, e.firstSequence, e.id).values(number("first"), number("id")));
        }
    }
}
