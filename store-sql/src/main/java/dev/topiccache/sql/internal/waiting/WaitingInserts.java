package dev.topiccache.sql.internal.waiting;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.LogTables;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/**
 * Adds waiting rows. Nothing in the table is unique but the position, so an insert never waits for another
 * transaction.
 */
final class WaitingInserts {
    // A driver copies all of a statement's arguments, some of them more than once.
    private static final long STATEMENT_BYTES = 4 << 20;

    private final WaitingColumns w;
    private final WaitingOriginals originals;
    private final WaitingRoom room;
    private final @Nullable Sql check;
    private final Sql insert;
    private final Sql latest;
    private final Sql takeBack;
    private final Sql now;

    private WaitingInserts(SqlBuilder q) {
        LogTables.SettingsRow s = new LogTables.SettingsRow(q);
        w = new WaitingColumns(q, null);
        originals = WaitingOriginals.of(q);
        room = new WaitingRoom(q);
        List<Field<?>> values = SqlBuilder.concat(w.contentColumns, List.of(w.dueAt, w.dispatch));
        Condition current = SqlBuilder.exists(
                DSL.selectOne().from(s.table).where(s.storeId.eq(number("store")), s.version.le(number("version"))));
        // Within the insert, the check would lock the settings until the host commits.
        check = q.dialect.locksWhatItPasses() ? q.render(q.dsl.selectOne().where(current)) : null;
        Field<Long> unsettled = DSL.when(given(w.scheduleKey).isNull(), ZERO).otherwise(ONE);
        insert = q.render(q.changes.insertWithNewKeys(
                w,
                SqlBuilder.concat(values, List.of(w.availableAt, w.unsettled)),
                SqlBuilder.concat(given(values), List.of(given(w.dueAt), unsettled)),
                values,
                check == null ? current : DSL.noCondition()));
        latest = q.render(q.dsl.select(DSL.max(w.position.plus(ZERO)))
                .from(w.byIndex("id"))
                .where(w.id.eq(text("id"))));
        takeBack = q.render(q.dsl.deleteFrom(w.table).where(w.position.eq(number("position"))));
        now = q.render(q.dsl.select(q.now));
    }

    static WaitingInserts of(SqlBuilder q) {
        return q.once(WaitingInserts.class, WaitingInserts::new);
    }

    /** Finds for each row the message that it repeats, if there is one. */
    List<Optional<WaitingOriginals.Repeated>> originalsOf(Session session, List<WaitingTable.NewRow> rows)
            throws SQLException {
        Map<String, WaitingOriginals.Repeated> known = originals.byId(
                session, rows.stream().map(row -> row.content().id()).toList());
        List<Optional<WaitingOriginals.Repeated>> found = new ArrayList<>();
        for (WaitingTable.NewRow row : rows) {
            WaitingTable.Content content = row.content();
            found.add(
                    known.containsKey(content.id())
                            ? Optional.of(known.get(content.id()))
                            : originals.byIdempotencyKey(session, content.topic(), content.idempotencyKey()));
        }
        return found;
    }

    /** Inserts the rows for which {@link #originalsOf} has found nothing, if there is room for them all. */
    List<WaitingTable.Added> add(
            Session session,
            SettingsTable.Settings settings,
            List<WaitingTable.NewRow> rows,
            List<Optional<WaitingOriginals.Repeated>> found,
            WaitingTable.RepeatListener repeats)
            throws SQLException {
        long time = now(session);
        List<WaitingTable.Added> added = new ArrayList<>();
        List<WaitingTable.NewRow> fresh = new ArrayList<>();
        for (WaitingTable.NewRow row : rows) {
            WaitingTable.Content content = row.content();
            WaitingOriginals.Repeated original = found.get(added.size()).orElse(null);
            if (original == null) {
                fresh.add(row);
                added.add(new WaitingTable.Added(content.id(), row.dueAt(time)));
            } else {
                repeats.repeated(added.size(), original.waiting());
                added.add(original.added());
            }
        }
        room.checkSchedules(session, settings, fresh);
        insertInParts(session, settings, fresh, time);
        return added;
    }

    void insertInParts(Session session, SettingsTable.Settings settings, List<WaitingTable.NewRow> rows, long time)
            throws SQLException {
        for (int from = 0, to = 0; from < rows.size(); from = to) {
            for (long bytes = 0; to < rows.size() && bytes < STATEMENT_BYTES; to++) {
                bytes += rows.get(to).content().body().length();
            }
            insert(session, settings, rows.subList(from, to), time);
        }
    }

    long now(Session session) throws SQLException {
        return session.call(now).number();
    }

    /** Inserts rows, and returns how many: none if the session sees another store, or newer settings. */
    int insert(Session session, SettingsTable.Settings settings, List<WaitingTable.NewRow> rows, long time)
            throws SQLException {
        return insert(session, settings, rows, time, row -> WaitingColumns.dispatch(row.dispatch()));
    }

    /** Inserts a host's request to cancel, as {@link #insert} does a message. */
    int insertCancelRequest(Session session, SettingsTable.Settings settings, WaitingTable.Content request)
            throws SQLException {
        List<WaitingTable.NewRow> rows = List.of(new WaitingTable.NewRow(request, WaitingTable.AT_ONCE, false, false));
        return insert(session, settings, rows, 0, row -> WaitingColumns.REPLACED);
    }

    private int insert(
            Session session,
            SettingsTable.Settings settings,
            List<WaitingTable.NewRow> rows,
            long time,
            ToLongFunction<WaitingTable.NewRow> dispatch)
            throws SQLException {
        Call checking = session.call(check == null ? insert : check)
                .with("store", settings.storeId())
                .with("version", settings.version());
        if (check != null && checking.numbers().length == 0) {
            return 0;
        }
        Call.Rows<WaitingTable.NewRow> call = (check == null ? checking : session.call(insert))
                .rows(rows)
                .number(w.dueAt, row -> row.dueAt(time))
                .number(w.dispatch, dispatch);
        w.bindContents(call.part(WaitingTable.NewRow::content));
        return call.update();
    }

    /** Deletes the latest row with an id. */
    void takeBack(Session session, String id) throws SQLException {
        long position = session.call(latest).with("id", id).number();
        session.call(takeBack).with("position", position).update();
    }
}
