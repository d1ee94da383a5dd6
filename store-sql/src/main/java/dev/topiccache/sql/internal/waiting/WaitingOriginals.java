package dev.topiccache.sql.internal.waiting;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.spi.Appender;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.Originals;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Finds the messages that new waiting ones would repeat. It asks the waiting table before the log, as a message only
 * ever moves that way.
 */
final class WaitingOriginals {
    /** The message that another repeats, with its row unless it is in the log. */
    record Repeated(WaitingTable.Added added, WaitingTable.@Nullable Row waiting) {
        static Repeated of(WaitingTable.Row row) {
            return new Repeated(new WaitingTable.Added(row.content().id(), row.dueAt()), row);
        }

        static Repeated of(Appender.Duplicate stored) {
            return new Repeated(
                    new WaitingTable.Added(
                            stored.id(), Micros.of(stored.marker().time())),
                    null);
        }
    }

    private final WaitingColumns w;
    private final Originals inLog;
    private final Sql byIds;
    private final Sql byIdempotencyKey;

    private WaitingOriginals(SqlBuilder q) {
        w = new WaitingColumns(q, null);
        inLog = Originals.of(q);
        byIds = q.render(
                q.dsl.select(w.rowColumnsWithoutBody()).from(w.byIndex("id")).where(q.in(w.id, "ids")));
        byIdempotencyKey = q.render(q.dsl.select(w.rowColumnsWithoutBody())
                .from(w.byIndex("key"))
                .where(w.holdsIdempotencyKey(text("topic"), text("idempotency_key")))
                .limit(ONE));
    }

    static WaitingOriginals of(SqlBuilder q) {
        return q.once(WaitingOriginals.class, WaitingOriginals::new);
    }

    Map<String, Repeated> byId(Session session, List<String> ids) throws SQLException {
        Map<String, Repeated> found = new HashMap<>();
        for (WaitingTable.Row row : session.call(byIds).withTexts("ids", ids).list(w::row)) {
            found.put(row.content().id(), Repeated.of(row));
        }
        inLog.byId(session, ids).forEach((id, stored) -> found.putIfAbsent(id, Repeated.of(stored)));
        return found;
    }

    /** Finds the message that holds an idempotency key. */
    Optional<Repeated> byIdempotencyKey(Session session, String topic, @Nullable String idempotencyKey)
            throws SQLException {
        if (idempotencyKey == null) {
            return Optional.empty();
        }
        Optional<WaitingTable.Row> waiting = session.call(byIdempotencyKey)
                .with("topic", topic)
                .with("idempotency_key", idempotencyKey)
                .first(w::row);
        return waiting.isPresent()
                ? waiting.map(Repeated::of)
                : inLog.byKey(session, topic, idempotencyKey).map(Repeated::of);
    }
}
