package dev.topiccache.sql.internal.log;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.scalar;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.RecentRemovals;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** Reads the log of a SQL store, or of its replica. */
public final class SqlLog implements LogReader {
    private final Database database;
    private final LogStatements sql;
    private final StateQuery state;
    private final LogScans scans;
    private final WatermarkQueries watermarks;

    public SqlLog(Database database) {
        SqlBuilder q = SqlBuilder.of(database.dialect());
        this.database = database;
        this.sql = q.once(LogStatements.class, LogStatements::new);
        this.state = new StateQuery(q, database);
        this.scans = new LogScans(q);
        this.watermarks = q.once(WatermarkQueries.class, WatermarkQueries::new);
    }

    @Override
    public State state() {
        return database.read(state::read);
    }

    @Override
    public List<Epoch> epochs() {
        return database.read(session ->
                session.call(sql.epochs).list(row -> new Epoch(row.number(sql.e.id), row.number(sql.e.firstSequence))));
    }

    @Override
    public Slice<Row> rows(Scan scan) {
        return database.read(session -> scans.rows(session, scan, Call::forEach));
    }

    @Override
    public RowsAndState rowsAndState(Scan scan) {
        return database.read(session -> {
            List<State> after = new ArrayList<>(1);
            Slice<Row> rows = scans.rows(
                    session,
                    scan,
                    (page, visitor) ->
                            page.forEachThen(visitor, state.call(session), row -> after.add(state.map(row))));
            return new RowsAndState(rows, after.isEmpty() ? state.read(session) : after.get(after.size() - 1));
        });
    }

    @Override
    public Optional<Slice<Row>> rowsGiven(Function<State, Optional<Scan>> plan) {
        return database.read(session -> {
            Optional<Scan> scan = plan.apply(state.read(session));
            return scan.isEmpty() ? Optional.empty() : Optional.of(scans.rows(session, scan.get(), Call::forEach));
        });
    }

    @Override
    public Optional<Row> findGiven(String id, ToLongFunction<State> through) {
        return database.read(session -> {
            long highest = through.applyAsLong(state.read(session));
            return highest == 0 ? Optional.empty() : find(session, id).filter(row -> row.sequence() <= highest);
        });
    }

    @Override
    public Slice<Row> rowsAt(long[] sequences, long maxBytes) {
        return database.read(session -> scans.rowsAt(session, sequences, maxBytes));
    }

    @Override
    public Slice<Key> keys(Scan scan) {
        return database.read(session -> scans.summaries(session, scan));
    }

    @Override
    public List<Key> keysAt(long[] sequences) {
        return database.read(session ->
                session.call(sql.summariesAt).with("sequences", sequences).list(sql.m::summary));
    }

    @Override
    public Map<Long, String> routesAt(long[] sequences) {
        return database
                .read(session -> session.call(sql.routesAt)
                        .with("sequences", sequences)
                        .list(row -> Map.entry(row.number(sql.m.sequence), row.text(sql.m.route))))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    @Override
    public Optional<Row> find(String id) {
        return database.read(session -> find(session, id));
    }

    private Optional<Row> find(Session session, String id) throws SQLException {
        return session.call(sql.find).with("id", id).first(sql.m::row);
    }

    @Override
    public long sequenceBefore(long time) {
        return database.read(session -> sql.times.sequenceBefore(session, time));
    }

    @Override
    public long unexpiredThrough(long after, long now) {
        long chunk = (after + 1) >> LogTables.CHUNK_BITS;
        return Math.max(
                after,
                database.read(session -> session.call(sql.unexpiredThrough)
                        .with("chunk", chunk)
                        .with("time", now)
                        .number()));
    }

    @Override
    public List<Watermark> watermarks(WatermarkFilter filter, int limit) {
        return database.read(session -> watermarks.find(session, filter, limit));
    }

    @Override
    public RecentRemovals recentRemovals() {
        return new RecentRemovals(
                database.read(session -> session.call(sql.recentRemovals).one(ResultRow::onlyText)));
    }

    private static final class LogStatements {
        final LogTables.Messages m;
        final LogTables.Epochs e;
        final Sql epochs;
        final Sql summariesAt;
        final Sql routesAt;
        final Sql find;
        final TimeSearch times;
        final Sql unexpiredThrough;
        final Sql recentRemovals;

        LogStatements(SqlBuilder q) {
            m = new LogTables.Messages(q);
            e = new LogTables.Epochs(q);
            LogTables.Chunks c = new LogTables.Chunks(q);
            LogTables.TotalsRow t = new LogTables.TotalsRow(q);
            epochs = q.render(q.dsl.select(e.id, e.firstSequence).from(e.table).orderBy(e.firstSequence));
            recentRemovals =
                    q.render(q.dsl.select(t.recentRemovals).from(t.table).where(t.byKey));
            summariesAt = q.render(q.dsl.select(m.summaryColumns)
                    .from(m.byPrimaryKey())
                    .where(q.in(m.sequence, "sequences"))
                    .orderBy(m.sequence));
            routesAt = q.render(
                    q.dsl.select(m.sequence, m.route).from(m.byPrimaryKey()).where(q.in(m.sequence, "sequences")));
            find = q.render(q.dsl.select(m.rowColumns).from(m.table).where(m.id.eq(text("id"))));
            times = new TimeSearch(q);
            Field<Long> beforeDueChunk = scalar(
                    DSL.select(DSL.min(c.chunk
                                    .times(DSL.inline(1L << LogTables.CHUNK_BITS))
                                    .minus(SqlBuilder.ONE)))
                            .from(c.byIndex("expiry"))
                            .where(c.nextExpiry.le(number("time")))
                            .and(c.chunk.plus(SqlBuilder.ZERO).ge(number("chunk"))),
                    t.folded);
            unexpiredThrough =
                    q.render(q.dsl.select(beforeDueChunk).from(t.table).where(t.byKey));
        }
    }
}
