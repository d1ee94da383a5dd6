package dev.topiccache.sql.internal.consumers;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;

import dev.topiccache.spi.ConsumerActivity;
import dev.topiccache.spi.HostAcks;
import dev.topiccache.spi.TopicPrefixes;
import dev.topiccache.sql.internal.jdbc.ChangeBuilder;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.StoreTable;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jooq.Field;

/** When the consumers of a SQL store were last used. Rows are changed in the order of their names. */
public final class SqlConsumerActivity implements ConsumerActivity {
    private final Database database;
    private final HostAcks hostAcks;
    private final SqlConsumers consumers;
    private final Statements sql;

    public SqlConsumerActivity(SqlBuilder q, Database database, HostAcks hostAcks) {
        this.database = database;
        this.hostAcks = hostAcks;
        this.consumers = new SqlConsumers(q, database, hostAcks);
        this.sql = q.once(Statements.class, Statements::new);
    }

    @Override
    public void markUsed(Map<String, Long> times, boolean recheck) {
        List<String> names = times.keySet().stream().sorted(TopicPrefixes.ORDER).toList();
        database.write(
                Database.Intent.WRITE,
                session -> session.call(recheck ? sql.markAndRecheck : sql.mark)
                        .rows(names)
                        .text(sql.name, name -> name)
                        .number(sql.usedAt, name -> Objects.requireNonNull(times.get(name)))
                        .update());
    }

    @Override
    public List<Entry> toCheck(long time, int limit) {
        return database.read(session -> session.call(sql.toCheck)
                .with("time", time)
                .with("limit", limit)
                .list(row -> new Entry(row.text(sql.name), row.text(sql.definition), row.number(sql.usedAt))));
    }

    @Override
    public void postpone(Map<Entry, Long> times) {
        List<Entry> entries = times.keySet().stream()
                .sorted(Comparator.comparing(Entry::name, TopicPrefixes.ORDER))
                .toList();
        database.write(
                Database.Intent.WRITE,
                session -> session.call(sql.postpone)
                        .rows(entries)
                        .text(sql.name, Entry::name)
                        .number(sql.usedAt, Entry::usedAt)
                        .number(sql.checkAt, entry -> Objects.requireNonNull(times.get(entry)))
                        .update());
    }

    @Override
    public boolean deleteIfUnchanged(Entry entry) {
        hostAcks.settle(entry.name());
        return database.write(
                Database.Intent.WRITE,
                session -> session.call(sql.lockIfUnchanged)
                                .with("name", entry.name())
                                .with("definition", entry.definition())
                                .with("time", entry.usedAt())
                                .first(row -> true)
                                .isPresent()
                        && consumers.delete(session, entry.name()));
    }

    private static final class Statements extends StoreTable {
        final Field<String> name = text("name");
        final Field<String> definition = text("definition");
        final Field<Long> usedAt = number("used_at");
        final Field<Long> checkAt = number("check_at");
        final Sql mark;
        final Sql markAndRecheck;
        final Sql toCheck;
        final Sql postpone;
        final Sql lockIfUnchanged;

        Statements(SqlBuilder q) {
            super(q, "consumers", null);
            List<Field<?>> key = List.of(name);
            mark = q.render(q.changes.updateForRows(this, key, List.of(usedAt)));
            Map<Field<?>, Field<?>> recheck = ChangeBuilder.asGiven(List.of(usedAt));
            recheck.put(checkAt, ZERO);
            markAndRecheck = q.render(q.changes.updateForRows(
                    this, recheck, q.rows(List.of(name, usedAt)), q.changes.keyIs(key, given(key))));
            toCheck = q.render(q.dsl.select(name, definition, usedAt)
                    .from(table)
                    .where(checkAt.le(SqlBuilder.number("time")))
                    .orderBy(checkAt)
                    .limit(SqlBuilder.LIMIT));
            postpone = q.render(q.changes.updateForRows(this, List.of(name, usedAt), List.of(checkAt)));
            lockIfUnchanged = q.render(q.locking(q.dsl.select(name)
                    .from(table)
                    .where(name.eq(SqlBuilder.text("name")), definition.eq(SqlBuilder.text("definition")))
                    .and(usedAt.eq(SqlBuilder.number("time")))));
        }
    }
}
