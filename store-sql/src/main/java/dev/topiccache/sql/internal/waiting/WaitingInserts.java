package dev.topiccache.sql.internal.waiting;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.unindexed;

import dev.topiccache.spi.Appender;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.MessageValues;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.LogTables;
import dev.topiccache.sql.internal.log.Originals;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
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

    private final Database database;
    private final Originals originals;
    private final WaitingReplacements replacements;
    private final Sql insert;
    private final Sql waitingIds;
    private final Sql waitingKey;
    private final Sql now;

    WaitingInserts(SqlBuilder q, Database database, Originals originals, WaitingReplacements replacements) {
        WaitingColumns w = new WaitingColumns(q, null);
        LogTables.SettingsRow s = new LogTables.SettingsRow(q);
        this.database = database;
        this.originals = originals;
        this.replacements = replacements;
        List<Field<?>> values = List.of(
                w.id,
                w.topic,
                w.keyId,
                w.headers,
                w.payload,
                w.ttl,
                w.idempotencyKey,
                w.scheduleKey,
                w.dueAt,
                w.dispatch);
        List<Field<?>> columns = new ArrayList<>(values);
        columns.addAll(List.of(w.availableAt, w.unsettled));
        List<String> parameters = new ArrayList<>(List.of(SqlBuilder.names(values)));
        parameters.addAll(List.of("store", "version"));
        insert = q.render(
                q.dsl.insertInto(w.table, columns)
                        .select(DSL.select(given(values))
                                .select(
                                        given(w.dueAt),
                                        DSL.when(given(w.scheduleKey).isNull(), ZERO)
                                                .otherwise(ONE))
                                .from(q.rows(values))
                                .where(SqlBuilder.exists(DSL.selectOne()
                                        .from(s.table)
                                        .where(s.storeId.eq(number("store")), s.version.le(number("version")))))),
                parameters.toArray(String[]::new));
        List<Field<?>> facts = WaitingResults.columnsWithoutBody(w);
        waitingIds = q.render(q.dsl.select(facts).from(w.table).where(q.in(w.id, "ids")), "ids");
        waitingKey = q.render(
                q.dsl.select(facts)
                        .from(w.table)
                        .where(
                                w.idempotencyKey.eq(text("key")),
                                unindexed(w.topic).eq(text("topic")))
                        .and(unindexed(w.state).ne(WaitingColumns.SET_ASIDE))
                        .limit(ONE),
                "topic",
                "key");
        now = q.render(q.dsl.select(q.now));
    }

    /** The message that another repeats, with its row unless it is in the log. */
    record Original(WaitingTable.Added added, WaitingTable.@Nullable Row waiting) {
        static Original read(ResultSet result) throws SQLException {
            WaitingTable.Row row = WaitingResults.read(result);
            return new Original(new WaitingTable.Added(row.content().id(), row.dueAt()), row);
        }

        static Original of(Appender.Duplicate stored) {
            return new Original(
                    new WaitingTable.Added(
                            stored.id(), Micros.of(stored.marker().time())),
                    null);
        }
    }

    List<WaitingTable.Added> add(
            Session session,
            SettingsTable.Settings settings,
            List<WaitingTable.NewRow> rows,
            WaitingTable.RepeatListener repeats)
            throws SQLException {
        boolean keyed = rows.stream()
                .map(WaitingTable.NewRow::content)
                .anyMatch(content -> content.scheduleKey() != null || content.idempotencyKey() != null);
        if (keyed) {
            database.lockScheduleKeys(session);
        }
        // The waiting table is asked before the log, as a row only ever moves that way.
        String[] ids = MessageValues.texts(rows, row -> row.content().id());
        Map<String, Original> known = new HashMap<>();
        session.list(waitingIds, Original::read, (Object) ids).forEach(found -> known.put(found.added.id(), found));
        originals.byId(session, ids).forEach((id, stored) -> known.putIfAbsent(id, Original.of(stored)));

        long time = now(session);
        List<WaitingTable.Added> added = new ArrayList<>();
        List<WaitingTable.NewRow> fresh = new ArrayList<>();
        for (WaitingTable.NewRow row : rows) {
            WaitingTable.Content content = row.content();
            Original original = known.get(content.id());
            if (original == null) {
                original = keyHolder(session, content).orElse(null);
            }
            if (original == null) {
                fresh.add(row);
                added.add(new WaitingTable.Added(content.id(), row.dueAt(time)));
            } else {
                repeats.repeated(added.size(), original.waiting);
                added.add(original.added);
            }
        }
        insertInParts(session, settings, fresh, time);
        while (keyed && replacements.settleSome(session)) {
            // Outbox rows that were committed earlier are settled first, as their positions are lower.
        }
        return added;
    }

    /** Finds the message that holds another's idempotency key. A row that is set aside holds none. */
    Optional<Original> keyHolder(Session session, WaitingTable.Content content) throws SQLException {
        String key = content.idempotencyKey();
        if (key == null) {
            return Optional.empty();
        }
        Optional<Original> waiting = session.first(waitingKey, Original::read, content.topic(), key);
        return waiting.isPresent()
                ? waiting
                : originals.byKey(session, content.topic(), key).map(Original::of);
    }

    private void insertInParts(
            Session session, SettingsTable.Settings settings, List<WaitingTable.NewRow> rows, long time)
            throws SQLException {
        for (int from = 0, to = 0; from < rows.size(); from = to) {
            for (long bytes = 0; to < rows.size() && bytes < STATEMENT_BYTES; to++) {
                bytes += rows.get(to).content().body().length();
            }
            insert(session, settings, rows.subList(from, to), time);
        }
    }

    long now(Session session) throws SQLException {
        return session.number(now);
    }

    /** Inserts rows, and returns how many: none if the session sees another store, or newer settings. */
    int insert(Session session, SettingsTable.Settings settings, List<WaitingTable.NewRow> rows, long time)
            throws SQLException {
        return session.updateRows(
                insert,
                MessageValues.texts(rows, row -> row.content().id()),
                MessageValues.texts(rows, row -> row.content().topic()),
                MessageValues.texts(rows, row -> row.content().body().keyId()),
                MessageValues.blobs(rows, row -> row.content().body().headers()),
                MessageValues.blobs(rows, row -> row.content().body().payload()),
                MessageValues.numbers(rows, row -> row.content().ttl()),
                MessageValues.texts(rows, row -> row.content().idempotencyKey()),
                MessageValues.texts(rows, row -> row.content().scheduleKey()),
                MessageValues.numbers(rows, row -> row.dueAt(time)),
                MessageValues.numbers(rows, row -> row.dispatch() ? 1 : 0),
                settings.storeId(),
                settings.version());
    }
}
