package dev.topiccache.sql.internal.consumers;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.NEVER;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jooq.Condition;
import org.jooq.SelectLimitStep;
import org.jooq.Table;
import org.jooq.impl.DSL;
import org.jspecify.annotations.Nullable;

/** The consumers of a SQL store. Every change of one starts by locking its row. */
public final class SqlConsumers implements ConsumerTable {
    private final Database database;
    private final ConsumerSteps steps;
    private final Sql create;
    private final Sql find;
    private final Sql list;
    private final Sql count;
    private final Sql pending;
    private final Sql redefine;
    private final Sql delete;
    private final Sql forgetItems;
    private final Sql buryRedriven;

    public SqlConsumers(SqlBuilder q, Database database, ConsumerSteps steps) {
        ConsumerTables.Rows c = new ConsumerTables.Rows(q);
        ConsumerTables.Items p = new ConsumerTables.Items(q);
        ConsumerTables.Letters l = new ConsumerTables.Letters(q);
        this.database = database;
        this.steps = steps;
        create = q.render(
                q.dsl.insertInto(c.table, c.name, c.version, c.definition, c.progress)
                        .values(text("name"), number("version"), text("definition"), text("progress"))
                        .onConflictDoNothing(),
                SqlBuilder.names(c.columns));
        find = q.render(statuses(q, c.name.eq(text("name"))), "name");
        list = q.render(statuses(q, c.name.gt(text("after"))).limit(number("limit")), "after", "limit");
        count = q.render(q.dsl.selectCount().from(c.table));
        pending = q.render(
                q.dsl.select(p.columns)
                        .from(p.table)
                        .where(p.consumer.eq(text("name")), p.availableAt.le(number("time")))
                        .and(p.item.ge(DSL.select(c.lowItem).from(c.table).where(c.name.eq(text("name")))))
                        .orderBy(p.item)
                        .limit(number("limit")),
                "name",
                "time",
                "limit");
        redefine = q.render(
                q.dsl.update(c.table)
                        .set(c.version, c.version.plus(ONE))
                        .set(c.definition, text("definition"))
                        .set(c.progress, DSL.coalesce(DSL.nullif(text("progress"), DSL.inline("")), c.progress))
                        .where(c.name.eq(text("name")), c.definition.eq(text("expected"))),
                "name",
                "definition",
                "expected",
                "progress");
        delete = q.render(q.dsl.deleteFrom(c.table).where(c.name.eq(text("name"))), "name");
        forgetItems = q.render(q.dsl.deleteFrom(p.table).where(p.consumer.eq(text("name"))), "name");
        buryRedriven = q.render(
                q.dsl.update(l.table).set(l.redriven, ZERO).where(l.redriven.eq(ONE), l.consumer.eq(text("name"))),
                "name");
    }

    private static SelectLimitStep<?> statuses(SqlBuilder q, Condition chosen) {
        ConsumerTables.Rows c = new ConsumerTables.Rows(q);
        ConsumerTables.Items p = new ConsumerTables.Items(q);
        ConsumerTables.Letters l = new ConsumerTables.Letters(q);
        Table<?> redriven = DSL.selectOne()
                .from(l.table)
                .where(l.redriven.eq(ONE), l.consumer.eq(c.name), l.isNoItem(p))
                .limit(DSL.inline(MAX_REDRIVEN_COUNT))
                .asTable("redriven");
        return q.dsl.select(c.columns)
                .select(
                        SqlBuilder.sum(p.items),
                        SqlBuilder.sum(DSL.when(p.attempts.gt(ONE), p.items)),
                        DSL.coalesce(DSL.min(DSL.when(p.item.gt(ZERO), p.firstItem)), NEVER),
                        DSL.coalesce(DSL.min(p.availableAt), NEVER),
                        DSL.coalesce(DSL.min(p.expiresAt), NEVER),
                        DSL.field(DSL.selectCount().from(redriven)))
                .from(c.table.leftJoin(p.table).on(q.keyIs(List.of(p.consumer), List.of(c.name)), p.item.ge(c.lowItem)))
                .where(chosen)
                .groupBy(c.name)
                .orderBy(c.name);
    }

    private static Status status(ResultSet row) throws SQLException {
        return new Status(
                ConsumerTables.Rows.read(row),
                row.getLong(5),
                row.getLong(6),
                row.getLong(7),
                row.getLong(8),
                row.getLong(9),
                row.getLong(10));
    }

    @Override
    public boolean create(Row row) {
        return database.write(
                Database.Intent.WRITE,
                session -> session.update(create, row.name(), row.version(), row.definition(), row.progress()) == 1);
    }

    @Override
    public Optional<Status> find(String name) {
        return database.read(session -> session.first(find, SqlConsumers::status, name));
    }

    @Override
    public List<Status> list(String after, int limit) {
        return database.read(session -> session.list(list, SqlConsumers::status, after, limit));
    }

    @Override
    public long count() {
        return database.read(session -> session.number(count));
    }

    @Override
    public List<Pending> pending(String name, long availableBy, int limit) {
        return database
                .read(session -> session.page(
                        pending, PendingRow::read, row -> row.items().size(), limit, name, availableBy, limit))
                .stream()
                .flatMap(row -> row.items().stream())
                .limit(limit)
                .toList();
    }

    @Override
    public Set<Long> apply(Change change) {
        return database.write(Database.Intent.WRITE, session -> steps.apply(session, change));
    }

    @Override
    public boolean redefine(String name, String definition, String expected, @Nullable String progress) {
        return database.write(Database.Intent.WRITE, session -> {
            boolean found =
                    session.update(redefine, name, definition, expected, Objects.requireNonNullElse(progress, "")) == 1;
            if (found && progress != null) {
                session.update(forgetItems, name);
            }
            return found;
        });
    }

    @Override
    public boolean delete(String name) {
        return database.write(Database.Intent.WRITE, session -> {
            boolean found = session.update(delete, name) == 1;
            if (found) {
                session.update(forgetItems, name);
                session.update(buryRedriven, name);
            }
            return found;
        });
    }
}
