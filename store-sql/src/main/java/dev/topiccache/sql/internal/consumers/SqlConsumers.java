package dev.topiccache.sql.internal.consumers;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.HostAcks;
import dev.topiccache.spi.Limits;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.SqlSettings;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The consumers of a SQL store. Every change of one starts by locking its row. */
public final class SqlConsumers implements ConsumerTable {
    private final Database database;
    private final ConsumerStatements sql;
    private final ConsumerChanges changes;
    private final HostAcks hostAcks;
    private final SqlSettings settings;

    public SqlConsumers(SqlBuilder q, Database database, HostAcks hostAcks) {
        this.hostAcks = hostAcks;
        this.database = database;
        this.sql = q.once(ConsumerStatements.class, ConsumerStatements::new);
        this.changes = ConsumerChanges.of(q);
        this.settings = new SqlSettings(q, database);
    }

    @Override
    public boolean create(Row row) {
        return database.write(Database.Intent.WRITE, session -> {
            Limits limits = Limits.read(settings.read(session).values());
            boolean bounded = limits.of(Limits.Kind.CONSUMERS).isPresent();
            if (bounded) {
                // Creations must take turns to count each other. They are too rare to need a lock of their own.
                database.lockScheduleKeys(session);
            }
            boolean created =
                    sql.c.bindRows(session.call(sql.create).rows(List.of(row))).update() == 1;
            if (created && bounded) {
                limits.checkRoom(Limits.Kind.CONSUMERS, session.call(sql.count).number() - 1, 1);
            }
            return created;
        });
    }

    @Override
    public Optional<Status> find(String name) {
        return statuses(session -> session.call(sql.find).with("name", name)).stream()
                .findFirst();
    }

    @Override
    public List<Status> findAll(List<String> names) {
        return statuses(session -> session.call(sql.findAll).withTexts("names", names));
    }

    @Override
    public List<Status> list(String after, int limit) {
        return statuses(session -> session.call(sql.list).with("after", after).with("limit", limit));
    }

    /** Reads statuses that count no item whose acknowledgement a host had committed before this call. */
    private List<Status> statuses(Function<Session, Call> query) {
        List<String> unsettled = new ArrayList<>();
        List<Status> found = database.read(session -> query.apply(session).list(row -> {
            if (row.flag(sql.unsettled)) {
                unsettled.add(row.text(sql.c.name));
            }
            return sql.status(row);
        }));
        if (database.readOnly()) {
            // Such items count as unacknowledged until a node that writes has settled them.
            return found;
        }
        unsettled.forEach(hostAcks::settle);
        return unsettled.isEmpty()
                ? found
                : database.read(session -> query.apply(session).list(sql::status));
    }

    @Override
    public long count() {
        return database.read(session -> session.call(sql.count).number());
    }

    @Override
    public List<Pending> pending(String name, long availableBy, int limit) {
        List<PendingRow> rows = database.read(session -> session.call(sql.pending)
                .with("name", name)
                .with("time", availableBy)
                .with("limit", limit)
                .page(sql.p::row, row -> row.items().size(), limit));
        return rows.stream().flatMap(row -> row.items().stream()).limit(limit).toList();
    }

    @Override
    public List<Pending> pendingAfter(String name, long afterItem, int limit) {
        return database.read(session -> {
            List<Pending> items = new ArrayList<>();
            session.call(sql.pendingAfter)
                    .with("name", name)
                    .with("after", afterItem)
                    .with("limit", limit)
                    .forEach(row -> {
                        sql.p.row(row).items().stream()
                                .filter(item -> item.item() > afterItem)
                                .forEach(items::add);
                        return items.size() < limit;
                    });
            return items.stream().limit(limit).toList();
        });
    }

    @Override
    public List<Pending> due(String name, long availableBy, int limit) {
        return database.read(session -> {
            // An item that is parked between the two queries is found twice, and the later state counts.
            Map<Long, Pending> found = new HashMap<>();
            Function<Sql, Call> query = statement -> session.call(statement)
                    .with("name", name)
                    .with("time", availableBy)
                    .with("limit", limit);
            Call.Visitor collect = row -> {
                sql.p.row(row).items().forEach(item -> found.put(item.item(), item));
                return true;
            };
            query.apply(sql.dueOut).forEachThen(collect, query.apply(sql.dueParked), collect);
            return found.values().stream()
                    .sorted(Pending.BY_AVAILABILITY)
                    .limit(limit)
                    .toList();
        });
    }

    @Override
    public Set<Long> apply(Change change) {
        return database.write(Database.Intent.WRITE, session -> changes.apply(session, change));
    }

    @Override
    public boolean redefine(String name, String definition, String expected, @Nullable String progress) {
        return database.write(Database.Intent.WRITE, session -> {
            int found = session.call(sql.redefine)
                    .with("name", name)
                    .with("definition", definition)
                    .with("expected", expected)
                    .with("progress", Objects.requireNonNullElse(progress, ""))
                    .update();
            if (found == 1 && progress != null) {
                session.call(sql.forgetItems).with("name", name).update();
            }
            if (found == 1) {
                changes.recount(session, name);
            }
            return found == 1;
        });
    }

    @Override
    public boolean delete(String name) {
        // Otherwise a redriven letter that a host has acknowledged would be a dead letter again.
        hostAcks.settle(name);
        return database.write(Database.Intent.WRITE, session -> delete(session, name));
    }

    boolean delete(Session session, String name) throws SQLException {
        boolean found = session.call(sql.delete).with("name", name).update() == 1;
        if (found) {
            session.call(sql.forgetItems).with("name", name).update();
            session.call(sql.buryRedriven).with("name", name).update();
        }
        return found;
    }
}
