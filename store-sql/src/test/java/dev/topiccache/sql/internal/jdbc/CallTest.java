package dev.topiccache.sql.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.lifecycle.AfterProperty;
import org.jooq.Field;
import org.jooq.impl.DSL;

/** Parameters and columns, by name, on a database in memory. */
class CallTest {
    private static final long NOW = 77;
    private static final List<String> NAMES = List.of("a", "ab", "b", "due_at");
    private static final Field<String> TEXT = DSL.field("t", String.class);

    private final Connection connection = DriverManager.getConnection("jdbc:sqlite::memory:");
    private final Session session = new Session() {
        @Override
        public <T> T prepared(String text, Use<T> use) throws SQLException {
            try (PreparedStatement statement = connection.prepareStatement(text)) {
                return use.with(statement);
            }
        }

        @Override
        protected void bindList(PreparedStatement statement, int index, Object list) {
            throw new UnsupportedOperationException();
        }

        @Override
        protected long now() {
            return NOW;
        }

        @Override
        protected int updateRows(Sql sql, int rows, Object[] values) {
            throw new UnsupportedOperationException();
        }
    };

    CallTest() throws SQLException {}

    @AfterProperty
    void close() throws SQLException {
        connection.close();
    }

    @Provide
    Arbitrary<List<String>> orders() {
        return Arbitraries.shuffle(NAMES);
    }

    private static Field<Long> number(String name) {
        return DSL.field(DSL.name(name), Long.class);
    }

    /** Selects each parameter under its own name, and each again in one sum. */
    private static Sql selecting(List<String> names) {
        return Sql.of(names.stream()
                .map(name -> "@" + name + " AS " + name)
                .collect(Collectors.joining(", ", "SELECT ", ", @now + @" + String.join(" + @", names) + " AS total")));
    }

    @Property(seed = "1", tries = 60)
    void valuesGoAndComeByNameInAnyOrder(@ForAll("orders") List<String> inText, @ForAll("orders") List<String> given)
            throws SQLException {
        Call call = session.call(selecting(inText));
        given.forEach(name -> call.with(name, 1000L << NAMES.indexOf(name)));

        List<Long> read = call.one(row -> List.of(
                row.number(number("a")),
                row.number(number("ab")),
                row.number(number("b")),
                row.number(number("due_at")),
                row.number(number("total"))));

        assertThat(read).containsExactly(1000L, 2000L, 4000L, 8000L, 15_000 + NOW);
    }

    @Property(seed = "1")
    void aParameterWithoutAValueFailsByItsName(@ForAll("orders") List<String> given) {
        Sql sql = selecting(NAMES);
        Call call = session.call(sql);
        given.stream().skip(1).forEach(name -> call.with(name, "secret"));
        String message = "@" + given.get(0) + " has no value in " + sql.text();

        assertThatThrownBy(call::numbers)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage(message);
        assertThatThrownBy(call::update)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage(message);
    }

    @Example
    void aParameterThatTheStatementLacksFailsByItsName() {
        Call call = session.call(Sql.of("SELECT @a, '@b', @now"));

        for (String name : List.of("A", "b", "now")) {
            assertThatThrownBy(() -> call.with(name, "secret"))
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessage("there is no parameter @" + name + " in SELECT ?, '@b', ?");
        }
        assertThatThrownBy(() -> call.rows(List.of("secret")).text(TEXT, text -> text))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage("there is no parameter @t in SELECT ?, '@b', ?");
    }

    @Example
    void aColumnThatIsMissingOrThereTwiceFailsByItsName() {
        String text = "SELECT 1 AS a, 2 AS a, 3 AS b";
        Call call = session.call(Sql.of(text));

        assertThatThrownBy(() -> call.one(row -> row.number(number("c"))))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage("there is no column c in " + text);
        assertThatThrownBy(() -> call.one(row -> row.number(number("a"))))
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage("there is more than one column a in " + text);
        assertThatThrownBy(call::number)
                .isInstanceOf(IllegalArgumentException.class)
                .hasMessage("there is more than one column in " + text);
    }

    @Provide
    Arbitrary<String> texts() {
        return Arbitraries.of("", "a", "'", "?", "@t", "é", "😀")
                .list()
                .ofMaxSize(5)
                .map(parts -> String.join("", parts))
                .injectNull(0.1);
    }

    @Property(seed = "1", tries = 60)
    void aTextOrNullComesBackAsItWas(@ForAll("texts") String text) throws SQLException {
        List<String> read = session.call(Sql.of("SELECT @t AS t"))
                .with("t", text)
                .one(row -> Arrays.asList(row.textOrNull(TEXT), row.text(TEXT)));

        assertThat(read).containsExactly(text, text == null ? "" : text);
    }

    @Property(seed = "1")
    void aPageEndsWithTheRowThatReachesItsBound(@ForAll @IntRange(min = 1, max = 40) int bound) throws SQLException {
        List<Long> page = session.call(Sql.of("VALUES (1), (2), (3)")).page(ResultRow::onlyNumber, row -> 10, bound);

        assertThat(page).isEqualTo(List.of(1L, 2L, 3L).subList(0, Math.min(3, (bound + 9) / 10)));
    }
}
