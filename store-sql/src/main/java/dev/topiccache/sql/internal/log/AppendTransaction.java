package dev.topiccache.sql.internal.log;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.Topics;
import dev.topiccache.spi.AppendPlan;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.Appender.NewMessage;
import dev.topiccache.spi.Conditions;
import dev.topiccache.spi.LogReader;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jooq.impl.DSL;

/** The statements of an append: it reads what an {@link AppendPlan} needs, and writes what the plan says. */
public final class AppendTransaction {
    /** Inserts a plan's messages into the log, in the way that is fastest on one database. */
    @FunctionalInterface
    public interface MessageInsert {
        void insert(Session session, AppendPlan plan) throws SQLException;
    }

    /** Deletes a waiting row that has a claim and is not set aside, and returns whether there was one. */
    @FunctionalInterface
    public interface WaitingTake {
        boolean take(Session session, long position, long claim) throws SQLException;
    }

    /** Replaces the waiting rows that have a topic and a schedule key. */
    @FunctionalInterface
    public interface WaitingReplace {
        void replace(Session session, String topic, String scheduleKey) throws SQLException;
    }

    private static final int MAX_SUMMARIES = 4096;

    private final AppendStatements sql;
    private final LogScans scans;
    private final StateQuery state;
    private final Originals originals;
    private final SqlMirrors mirrors;
    private final MessageInsert messages;
    private final WaitingTake taking;
    private final WaitingReplace replacing;

    public AppendTransaction(
            SqlBuilder q, Database database, MessageInsert messages, WaitingTake taking, WaitingReplace replacing) {
        this.sql = q.once(AppendStatements.class, AppendStatements::new);
        this.state = new StateQuery(q, database);
        this.scans = new LogScans(q);
        this.originals = Originals.of(q);
        this.mirrors = new SqlMirrors(q, database);
        this.messages = messages;
        this.taking = taking;
        this.replacing = replacing;
    }

    /**
     * Appends a batch. The session's transaction must exclude all other appends and any change of the settings. The
     * store's mode needs no check, as a change of mode gives the settings a new version.
     *
     * @param lookUpIds false to leave a repeated id to the log's unique index, which then fails the transaction
     * @param mayHaveLostData see {@link AppendPlan#of}
     */
    public Appender.Appended run(
            Session session,
            Appender.Batch batch,
            List<String> routes,
            Conditions conditions,
            boolean lookUpIds,
            boolean mayHaveLostData)
            throws SQLException {
        LogReader.State before = state.read(session);
        // A repeated id counts before a condition or a repeated idempotency key, so a batch with those cannot leave it
        // to the index.
        Map<String, Appender.Duplicate> byId = lookUpIds
                        || !conditions.isEmpty()
                        || batch.messages().stream().anyMatch(message -> message.idempotencyKey() != null)
                ? originals.byId(
                        session, batch.messages().stream().map(NewMessage::id).toList())
                : Map.of();
        AppendPlan plan =
                AppendPlan.of(batch, conditions, before, mayHaveLostData, new SqlLookups(session, byId, before.head()));

        Appender.MirrorAdvance mirror = batch.mirror();
        if (mirror != null) {
            session.call(sql.advanceMirror)
                    .with("name", mirror.name())
                    .with("position", mirror.next())
                    .update();
        }
        Optional<LogReader.Epoch> epoch = plan.newEpoch();
        if (epoch.isPresent()) {
            session.call(sql.openEpoch)
                    .with("first", epoch.get().firstSequence())
                    .with("id", epoch.get().id())
                    .update();
        }
        messages.insert(session, plan);
        applyIdempotencyAndScheduleKeys(session, plan);
        List<String> keptRoutes = plan.withoutSkipped(routes);
        for (int i = 0; i < keptRoutes.size(); i++) {
            session.call(sql.setRoute)
                    .with("sequence", plan.sequence(i))
                    .with("route", keptRoutes.get(i))
                    .update();
        }
        return plan.result();
    }

    private void applyIdempotencyAndScheduleKeys(Session session, AppendPlan plan) throws SQLException {
        for (int i = 0; i < plan.messages().size(); i++) {
            NewMessage message = plan.messages().get(i);
            if (message.idempotencyKey() != null) {
                session.call(sql.useIdempotencyKey)
                        .with("topic", message.topic())
                        .with("key", message.idempotencyKey())
                        .with("id", message.id())
                        .with("sequence", plan.sequence(i))
                        .with("time", plan.time())
                        .with("lapse", plan.keysLapseAt())
                        .update();
            }
            String scheduleKey = message.scheduleKey();
            if (scheduleKey != null) {
                replacing.replace(session, message.topic(), scheduleKey);
            }
        }
    }

    private final class SqlLookups implements AppendPlan.Lookups<SQLException> {
        private final Session session;
        private final Map<String, Appender.Duplicate> byId;
        private final long head;

        SqlLookups(Session session, Map<String, Appender.Duplicate> byId, long head) {
            this.head = head;
            this.session = session;
            this.byId = byId;
        }

        @Override
        public String mirrorPosition(String name) throws SQLException {
            return mirrors.position(session, name).orElse("");
        }

        @Override
        public boolean takeWaitingRow(NewMessage message) throws SQLException {
            return taking.take(session, message.waitingPosition(), message.claim());
        }

        @Override
        public Optional<Appender.Duplicate> original(NewMessage message) throws SQLException {
            Appender.Duplicate sameId = byId.get(message.id());
            return sameId != null
                    ? Optional.of(sameId)
                    : originals.byKey(session, message.topic(), message.idempotencyKey());
        }

        @Override
        public Optional<LogReader.Row> newest(String topic, long expiringAfter) throws SQLException {
            int rows = 1;
            for (long through = head; through > 0; rows = Math.min(4 * rows, MAX_SUMMARIES)) {
                LogReader.Slice<LogReader.Key> older = scans.summaries(
                        session, new LogReader.Scan(Topics.of(topic), 0, through, true, rows, Long.MAX_VALUE));
                for (LogReader.Key summary : older.items()) {
                    if (summary.expiresAt() > expiringAfter) {
                        return scans.rowsAt(session, new long[] {summary.sequence()}, Long.MAX_VALUE).items().stream()
                                .findFirst();
                    }
                }
                through = older.reached();
            }
            return Optional.empty();
        }
    }

    private static final class AppendStatements {
        final Sql advanceMirror;
        final Sql openEpoch;
        final Sql useIdempotencyKey;
        final Sql setRoute;

        AppendStatements(SqlBuilder q) {
            LogTables.Messages m = new LogTables.Messages(q);
            LogTables.Epochs e = new LogTables.Epochs(q);
            LogTables.UsedKeys k = new LogTables.UsedKeys(q);
            LogTables.MirrorRows r = new LogTables.MirrorRows(q);
            advanceMirror = q.render(q.dsl.insertInto(r.table, r.name, r.position)
                    .values(text("name"), text("position"))
                    .onConflict(r.name)
                    .doUpdate()
                    .set(r.position, DSL.excluded(r.position)));
            openEpoch =
                    q.render(q.dsl.insertInto(e.table, e.firstSequence, e.id).values(number("first"), number("id")));
            // A key that has lapsed may not have been swept yet.
            useIdempotencyKey = q.render(q.dsl.insertInto(
                            k.table, k.topic, k.key, k.id, k.sequence, k.publishedAt, k.lapsesAt)
                    .values(text("topic"), text("key"), text("id"), number("sequence"), number("time"), number("lapse"))
                    .onConflict(k.topic, k.key)
                    .doUpdate()
                    .set(k.id, DSL.excluded(k.id))
                    .set(k.sequence, DSL.excluded(k.sequence))
                    .set(k.publishedAt, DSL.excluded(k.publishedAt))
                    .set(k.lapsesAt, DSL.excluded(k.lapsesAt)));
            setRoute = q.render(
                    q.dsl.update(m.table).set(m.route, text("route")).where(m.sequence.eq(number("sequence"))));
        }
    }
}
