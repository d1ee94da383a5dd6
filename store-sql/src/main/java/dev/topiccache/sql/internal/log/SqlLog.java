package dev.topiccache.sql.internal.log;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.scalar;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.spi.LogReader;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** Reads the log of a SQL store, or of its replica. */
public final class SqlLog implements LogReader {
    // A binary search over the primary key. Times never fall as sequences rise, so they need no index.
    private static final String SEARCH = """
            with recursive search(low, high) as (
              select cast(0 as bigint), {0}
              union all
              select case when {1} then (low + high + 1) / 2 else low end,
                     case when {1} then high else (low + high + 1) / 2 - 1 end
              from search where low < high)
            select max(low) from search""";

    private final Database database;
    private final StateQuery state;
    private final LogScans scans;
    private final WatermarkQueries watermarks;
    private final Sql epochs;
    private final Sql keysAt;
    private final Sql routesAt;
    private final Sql find;
    private final Sql sequenceBefore;
    private final Sql unexpiredThrough;

    public SqlLog(Database database) {
        SqlBuilder q = SqlBuilder.of(database.dialect());
        LogTables.Messages m = new LogTables.Messages(q);
        LogTables.Epochs e = new LogTables.Epochs(q);
        LogTables.Chunks c = new LogTables.Chunks(q);
        LogTables.TotalsRow t = new LogTables.TotalsRow(q);
        this.database = database;
        this.state = new StateQuery(q, database);
        this.scans = new LogScans(q);
        this.watermarks = new WatermarkQueries(q);
        epochs = q.render(q.dsl.select(e.id, e.firstSequence).from(e.table).orderBy(e.firstSequence));
        keysAt = q.render(
                q.dsl.select(m.keyColumns)
                        .from(m.table)
                        .where(q.in(m.sequence, "sequences"))
                        .orderBy(m.sequence),
                "sequences");
        routesAt = q.render(
                q.dsl.select(m.sequence, DSL.coalesce(m.route, DSL.inline("")))
                        .from(m.table)
                        .where(q.in(m.sequence, "sequences")),
                "sequences");
        find = q.render(q.dsl.select(m.rowColumns).from(m.table).where(m.id.eq(text("id"))), "id");
        Condition middleIsEarlier = DSL.field(DSL.select(m.publishedAt)
                        .from(m.table)
                        .where(m.sequence.ge(DSL.field("(low + high + 1) / 2", Long.class)))
                        .orderBy(m.sequence)
                        .limit(SqlBuilder.ONE))
                .lt(number("time"));
        Field<Long> last = scalar(
                DSL.select(m.sequence).from(m.table).orderBy(m.sequence.desc()).limit(SqlBuilder.ONE), SqlBuilder.ZERO);
        sequenceBefore = q.render(DSL.query(SEARCH, last, middleIsEarlier), "time");
        Field<Long> beforeDueChunk = scalar(
                DSL.select(DSL.min(c.chunk
                                .times(DSL.inline(1L << LogTables.CHUNK_BITS))
                                .minus(SqlBuilder.ONE)))
                        .from(c.table)
                        .where(c.nextExpiry.le(number("time")))
                        .and(c.chunk.plus(SqlBuilder.ZERO).ge(number("chunk"))),
                t.folded);
        unexpiredThrough = q.render(q.dsl.select(beforeDueChunk).from(t.table), "chunk", "time");
    }

    @Override
    public State state() {
        return database.read(state::read);
    }

    @Override
    public List<Epoch> epochs() {
        return database.read(session -> session.list(epochs, row -> new Epoch(row.getLong(1), row.getLong(2))));
    }

    @Override
    public Slice<Row> rows(Scan scan) {
        return database.read(session -> scans.rows(session, scan, session::forEach));
    }

    @Override
    public RowsAndState rowsAndState(Scan scan) {
        return database.read(session -> {
            List<State> after = new ArrayList<>(1);
            Slice<Row> rows = scans.rows(
                    session,
                    scan,
                    (sql, visitor, arguments) ->
                            session.forEachThen(sql, visitor, state.sql, row -> after.add(state.map(row)), arguments));
            return new RowsAndState(rows, after.isEmpty() ? state.read(session) : after.get(after.size() - 1));
        });
    }

    @Override
    public Optional<Slice<Row>> rowsGiven(Function<State, Optional<Scan>> plan) {
        return database.read(session -> {
            Optional<Scan> scan = plan.apply(state.read(session));
            return scan.isEmpty() ? Optional.empty() : Optional.of(scans.rows(session, scan.get(), session::forEach));
        });
    }

    @Override
    public Optional<Row> findGiven(String id, ToLongFunction<State> through) {
        return database.read(session -> {
            long highest = through.applyAsLong(state.read(session));
            return highest == 0
                    ? Optional.empty()
                    : session.first(find, LogTables.Messages::row, id).filter(row -> row.sequence() <= highest);
        });
    }

    @Override
    public Slice<Row> rowsAt(long[] sequences, long maxBytes) {
        return database.read(session -> scans.rowsAt(session, sequences, maxBytes));
    }

    @Override
    public Slice<Key> keys(Scan scan) {
        return database.read(session -> scans.keys(session, scan));
    }

    @Override
    public List<Key> keysAt(long[] sequences) {
        return database.read(session -> session.list(keysAt, LogTables.Messages::key, sequences));
    }

    @Override
    public Map<Long, String> routesAt(long[] sequences) {
        return database
                .read(session -> session.list(routesAt, row -> Map.entry(row.getLong(1), row.getString(2)), sequences))
                .stream()
                .collect(Collectors.toMap(Map.Entry::getKey, Map.Entry::getValue));
    }

    @Override
    public Optional<Row> find(String id) {
        return database.read(session -> session.first(find, LogTables.Messages::row, id));
    }

    @Override
    public long sequenceBefore(long time) {
        return database.read(session -> session.number(sequenceBefore, time));
    }

    @Override
    public long unexpiredThrough(long after, long now) {
        long chunk = (after + 1) >> LogTables.CHUNK_BITS;
        return Math.max(after, database.read(session -> session.number(unexpiredThrough, chunk, now)));
    }

    @Override
    public List<Watermark> watermarks(WatermarkFilter filter, int limit) {
        return database.read(session -> watermarks.find(session, filter, limit));
    }
}
