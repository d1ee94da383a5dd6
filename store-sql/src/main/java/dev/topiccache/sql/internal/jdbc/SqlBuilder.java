package dev.topiccache.sql.internal.jdbc;

import java.sql.JDBCType;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jooq.Condition;
import org.jooq.DSLContext;
import org.jooq.Field;
import org.jooq.Query;
import org.jooq.QueryPart;
import org.jooq.SQLDialect;
import org.jooq.Select;
import org.jooq.SelectForUpdateStep;
import org.jooq.SortField;
import org.jooq.Table;
import org.jooq.conf.Settings;
import org.jooq.impl.DSL;
import org.jooq.impl.SQLDataType;

/**
 * Writes the shared queries with jOOQ. They are only rendered here, and run through JDBC: so jOOQ never sees a payload,
 * costs nothing per call, and cannot turn an array into text. {@link ChangeBuilder} has the forms that change rows.
 */
public final class SqlBuilder {
    public static final Field<Long> ZERO = DSL.inline(0L);
    public static final Field<Long> ONE = DSL.inline(1L);
    public static final Field<Long> NEVER = DSL.inline(Long.MAX_VALUE);

    private static final long LIMIT_MARK = 987_654_321_012_345L;
    /** The parameter {@code @limit}. In some dialects jOOQ takes only a constant there, so one stands in for it. */
    public static final Field<Long> LIMIT = DSL.inline(LIMIT_MARK);

    private static final Map<Dialect, SqlBuilder> builders = new ConcurrentHashMap<>();

    public final DSLContext dsl;
    public final Dialect dialect;
    public final Field<Long> now;
    public final ChangeBuilder changes;

    private final Map<Class<?>, Object> shared = new HashMap<>();

    private SqlBuilder(Dialect dialect) {
        this.dialect = dialect;
        this.dsl = quietContext(dialect.jooqDialect());
        this.now = DSL.field(dialect.now(), Long.class);
        this.changes = new ChangeBuilder(this);
    }

    public static SqlBuilder of(Dialect dialect) {
        return builders.computeIfAbsent(dialect, SqlBuilder::new);
    }

    /** Returns the one instance of a class of statements that all stores of this dialect share. It must be immutable. */
    public synchronized <T> T once(Class<T> type, Function<SqlBuilder, T> render) {
        if (!shared.containsKey(type)) {
            shared.put(type, render.apply(this));
        }
        return type.cast(Objects.requireNonNull(shared.get(type)));
    }

    /**
     * jOOQ logs a banner at its first rendering unless system properties say otherwise, so they are set for that
     * moment. The lock also keeps two threads from racing through jOOQ's class initializers, which has deadlocked.
     */
    private static synchronized DSLContext quietContext(SQLDialect family) {
        List<String> unset = Stream.of("org.jooq.no-logo", "org.jooq.no-tips")
                .filter(property -> System.getProperty(property) == null)
                .toList();
        unset.forEach(property -> System.setProperty(property, "true"));
        try {
            DSLContext context = DSL.using(family, new Settings());
            String unused = context.render(context.selectOne());
            return context;
        } finally {
            unset.forEach(System::clearProperty);
        }
    }

    public Sql render(Query query) {
        return Sql.of(textOf(query));
    }

    /** Renders a query with its {@code @named} parameters. */
    public String textOf(Query query) {
        return dsl.renderInlined(query).replace(Long.toString(LIMIT_MARK), "@limit");
    }

    public Table<?> table(String name) {
        String table = "topiccache_" + name;
        return DSL.table(dialect.hasSchemas() ? DSL.name(Sql.SCHEMA, table) : DSL.name(table));
    }

    /**
     * Runs a query, which has no limit of its own, for each row that is tested. The offset keeps a planner from making
     * it a join, or from reading its whole table into a hash.
     */
    public static Condition exists(Select<?> select) {
        return DSL.condition("exists ({0} limit 1 offset 0)", select);
    }

    public static Condition notExists(Select<?> select) {
        return DSL.condition("not {0}", exists(select));
    }

    /** Returns a column's value in a form that no index can filter or order by. */
    public static <T> Field<T> unindexed(Field<T> column) {
        return column.getType() == String.class
                ? column.concat(DSL.inline("")).coerce(column)
                : DSL.field("({0} + 0)", column.getType(), column);
    }

    /** Returns a column as an index spells it that is to fit only its own statements. */
    public <T> Field<T> inOwnIndex(Field<T> column) {
        return dialect.indexesExpressions() ? unindexed(column) : column;
    }

    /** Tells whether a query can seek in a range whose bounds come from an outer row. */
    public boolean seeksFromOuterRows() {
        return dialect.forEachMember("", "").isEmpty();
    }

    /** Holds if a condition does for any member of the lists that it names. See {@link Dialect#forEachMember}. */
    public Condition forAnyMember(Condition condition) {
        return DSL.condition(dialect.forEachMember(" or ", "false").orElseThrow(), condition);
    }

    /** Runs a query for each member of the list that it names, and gives each row once. Call it through {@link Unions}. */
    public Query forEachMember(Select<?> query) {
        return DSL.query(dialect.forEachMember(" union ", "").orElseThrow(), DSL.sql("({0})", query));
    }

    /**
     * Returns the order of an index whose first columns a subquery fixes by an outer row. MySQL sorts all rows under
     * those columns unless the order names them too.
     */
    public List<SortField<?>> indexOrder(List<Field<?>> fixed, TwoWaySql.Order order, Field<?>... rest) {
        return Stream.concat(seeksFromOuterRows() ? Stream.empty() : fixed.stream(), Stream.of(rest))
                .<SortField<?>>map(order::by)
                .toList();
    }

    /** Returns the first value of an index under columns that an outer row fixes. See {@link #indexOrder}. */
    public Field<Long> lowestUnder(Table<?> table, List<Field<?>> fixed, Field<Long> column, Condition which) {
        return scalar(
                DSL.select(column)
                        .from(table)
                        .where(which)
                        .orderBy(indexOrder(fixed, Field::asc, column))
                        .limit(ONE),
                NEVER);
    }

    /** Holds for the rows that come after two values, in the order of two columns. */
    public <A, B> Condition after(Field<A> first, Field<B> second, Field<A> firstValue, Field<B> secondValue) {
        return seeksFromOuterRows()
                ? DSL.condition("({0}, {1}) > ({2}, {3})", first, second, firstValue, secondValue)
                : first.gt(firstValue).or(first.eq(firstValue).and(second.gt(secondValue)));
    }

    /**
     * Joins a table by one seek for each row of {@code outer}, in that order. Only the index of {@code byIndex} may
     * fit {@code key}. Other conditions on the table belong in the query's own {@code where}.
     */
    public Table<?> seek(Table<?> outer, StoreTable inner, Table<?> byIndex, Condition key) {
        return DSL.table(dialect.seekJoin(), declared(outer), declared(byIndex), DSL.name(inner.qualifier), key);
    }

    /** Within a template, jOOQ would write only the alias of a table that has one. */
    QueryPart declared(Table<?> table) {
        String query = textOf(DSL.selectOne().from(table));
        return DSL.sql(query.substring(query.indexOf(" from ") + " from ".length()));
    }

    public static Field<Long> number(String parameter) {
        return DSL.field("@" + parameter, Long.class);
    }

    public static Field<String> text(String parameter) {
        return DSL.field("@" + parameter, String.class);
    }

    /** Is sure to seek only in an index's first column. For a later one, see {@link #forNames} and {@link ChangeBuilder#keyIs}. */
    public Condition in(Field<?> field, String parameter) {
        return DSL.condition(dialect.inList(parameter, typeOf(field)), field);
    }

    /** Makes a condition that seeks once for each of a query's values. */
    public Condition in(Field<?> field, Select<?> values) {
        return DSL.condition(dialect.inQuery(), field, values);
    }

    /**
     * Returns the first rows that a query has for any of the names in {@code @topics}, by its first column. Up to version
     * 16, PostgreSQL may check a list against every entry under an index's earlier columns rather than seek, so there
     * the query runs once for each name. It must have that order and limit itself.
     */
    public Select<?> forNames(
            Field<String> topic, Function<Condition, Select<?>> query, TwoWaySql.Order order, Field<Long> limit) {
        if (dialect.seeksForListsInLaterColumns()) {
            return query.apply(in(topic, "topics"));
        }
        Field<String> name = DSL.field(DSL.name("topics"), String.class);
        Table<?> found = query.apply(topic.eq(given(name))).asTable("found");
        return dsl.selectDistinct(found.fields())
                .from(rows(List.of(name)), DSL.lateral(found))
                .orderBy(order.by(found.fields()[0]))
                .limit(limit);
    }

    /** Returns the table {@code r}, with a column like each of these. Their names are its parameters. */
    public Table<?> rows(List<Field<?>> like) {
        return DSL.table(dialect.rows(
                like.stream().map(Field::getName).toList(),
                like.stream().map(SqlBuilder::typeOf).toList()));
    }

    public static List<Field<?>> concat(List<Field<?>> first, List<Field<?>> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }

    /** Returns the column of {@link #rows} that is like a field. */
    public static <T> Field<T> given(Field<T> like) {
        return DSL.field(DSL.name("r", like.getName()), like.getType());
    }

    public static List<Field<?>> given(List<Field<?>> like) {
        return like.stream().<Field<?>>map(SqlBuilder::given).toList();
    }

    /** Returns a subquery's one number, or another if it has none. */
    public static Field<Long> scalar(Select<? extends org.jooq.Record1<Long>> select, Field<Long> otherwise) {
        return DSL.coalesce(DSL.field(select), otherwise);
    }

    /** Returns the first value of an index. For {@code min}, a planner may prefer to read what it takes to be one row. */
    public static Field<Long> lowest(Table<?> table, Field<Long> column, Condition which, Field<Long> otherwise) {
        return scalar(
                DSL.select(column).from(table).where(which).orderBy(column).limit(ONE), otherwise);
    }

    public static Field<Long> sum(Field<Long> field) {
        return DSL.field("coalesce(sum({0}), 0)", field).cast(SQLDataType.BIGINT);
    }

    /** Makes a query wait for whoever else holds its rows. On SQLite the transaction has excluded them already. */
    public Query locking(SelectForUpdateStep<?> select) {
        return dialect.locksRows() ? select.forUpdate() : select;
    }

    private static JDBCType typeOf(Field<?> field) {
        Class<?> type = field.getType();
        return type == String.class ? JDBCType.VARCHAR : type == byte[].class ? JDBCType.VARBINARY : JDBCType.BIGINT;
    }
}
