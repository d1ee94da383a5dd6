package dev.topiccache.sql.internal.jdbc;

import dev.topiccache.spi.StoreException;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import org.jooq.Field;
import org.jspecify.annotations.Nullable;

/** One run of a statement. A parameter that it lacks, or one that is left without a value, fails at once by its name. */
public final class Call {
    /** Makes a value of the present row. */
    @FunctionalInterface
    public interface Mapper<T> {
        T map(ResultRow row) throws SQLException;
    }

    /** Takes the present row, and returns whether it wants another. */
    @FunctionalInterface
    public interface Visitor {
        boolean visit(ResultRow row) throws SQLException;
    }

    private static final Object UNSET = new Object();

    private final Session session;
    private final Sql sql;
    private final @Nullable Object[] values;

    Call(Session session, Sql sql) {
        this.session = session;
        this.sql = sql;
        this.values = new Object[sql.parameters().size()];
        Arrays.fill(values, UNSET);
    }

    public Call with(String parameter, long number) {
        return set(parameter, number);
    }

    public Call with(String parameter, @Nullable String text) {
        return set(parameter, text);
    }

    /** Sets a list, as for {@link SqlBuilder#in(Field, String)}. */
    public Call with(String parameter, long[] numbers) {
        return set(parameter, numbers);
    }

    public Call withTexts(String parameter, Collection<String> texts) {
        return set(parameter, texts.toArray(String[]::new));
    }

    /** Sets the limit of {@link BodyTable#withinBytes}, in the dialects whose statement has it. */
    public Call withByteLimit(long bytes) {
        return sql.parameters().contains("bytes") ? set("bytes", bytes) : this;
    }

    /** Sets a parameter that only some dialects' statement has. */
    public Call withIfUsed(String parameter, String text) {
        return sql.parameters().contains(parameter) ? set(parameter, text) : this;
    }

    /** Starts on the columns of {@link SqlBuilder#rows}, which get a row for each item. */
    public <T> Rows<T> rows(List<T> items) {
        return new Rows<>(items);
    }

    private Call set(String parameter, @Nullable Object value) {
        int index = sql.parameters().indexOf(parameter);
        if (index < 0) {
            throw new IllegalArgumentException("there is no parameter @" + parameter + " in " + sql);
        }
        values[index] = value;
        return this;
    }

    private @Nullable Object[] values() {
        for (int i = 0; i < values.length; i++) {
            if (UNSET.equals(values[i])) {
                throw new IllegalArgumentException("@" + sql.parameters().get(i) + " has no value in " + sql);
            }
        }
        return values;
    }

    /** Runs a statement that has no result, and returns how many rows it changed. */
    public int update() throws SQLException {
        return session.update(sql, values());
    }

    /** Runs a query, and offers its rows until the visitor has enough. */
    public void forEach(Visitor visitor) throws SQLException {
        session.query(List.of(reading(visitor)));
    }

    /** Runs this query and then another, in one round trip if the database has such things. */
    public void forEachThen(Visitor visitor, Call next, Visitor nextVisitor) throws SQLException {
        session.query(List.of(reading(visitor), next.reading(nextVisitor)));
    }

    private Session.BoundQuery reading(Visitor visitor) {
        return new Session.BoundQuery(sql, values(), visitor);
    }

    public <T> List<T> list(Mapper<T> mapper) throws SQLException {
        List<T> rows = new ArrayList<>();
        forEach(row -> rows.add(mapper.map(row)));
        return rows;
    }

    /** Reads rows, up to the one with which their sizes reach a bound. */
    public <T> List<T> page(Mapper<T> mapper, ToLongFunction<T> size, long maxSize) throws SQLException {
        List<T> rows = new ArrayList<>();
        long[] total = {0};
        forEach(row -> {
            T value = mapper.map(row);
            rows.add(value);
            total[0] += size.applyAsLong(value);
            return total[0] < maxSize;
        });
        return rows;
    }

    public <T> Optional<T> first(Mapper<T> mapper) throws SQLException {
        return list(mapper).stream().findFirst();
    }

    /** Runs a query that always has a row. */
    public <T> T one(Mapper<T> mapper) throws SQLException {
        return first(mapper)
                .orElseThrow(() -> new StoreException(
                        StoreException.Kind.PERMANENT, "the store is damaged: a table has lost its only row", null));
    }

    public long number() throws SQLException {
        return one(ResultRow::onlyNumber);
    }

    public long[] numbers() throws SQLException {
        return list(ResultRow::onlyNumber).stream().mapToLong(Long::longValue).toArray();
    }

    /** The rows that a statement is given. Each column is the parameter that is named like its field. */
    public final class Rows<T> {
        private final List<T> items;

        private Rows(List<T> items) {
            this.items = items;
        }

        public Rows<T> number(Field<Long> column, ToLongFunction<T> value) {
            set(column.getName(), items.stream().mapToLong(value).toArray());
            return this;
        }

        public Rows<T> text(Field<String> column, Function<T, @Nullable String> value) {
            set(column.getName(), items.stream().map(value).toArray(String[]::new));
            return this;
        }

        public Rows<T> bytes(Field<byte[]> column, Function<T, byte @Nullable []> value) {
            set(column.getName(), items.stream().map(value).toArray(byte[][]::new));
            return this;
        }

        /** Goes on with a part of each item, for columns that several kinds of row share. */
        public <P> Rows<P> part(Function<T, P> part) {
            return new Rows<>(items.stream().map(part).toList());
        }

        /** Runs the statement over all rows, and returns how many it changed. */
        public int update() throws SQLException {
            return session.updateRows(sql, items.size(), values());
        }
    }
}
