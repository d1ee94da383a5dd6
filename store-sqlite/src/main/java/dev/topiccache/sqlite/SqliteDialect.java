package dev.topiccache.sqlite;

import dev.topiccache.sql.internal.jdbc.Dialect;
import java.sql.JDBCType;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jooq.SQLDialect;

/** SQLite's fragments. A list is one JSON text, and a set of rows is one statement run for each. */
record SqliteDialect() implements Dialect {
    @Override
    public SQLDialect jooqDialect() {
        return SQLDialect.SQLITE;
    }

    @Override
    public boolean hasSchemas() {
        return false;
    }

    @Override
    public boolean locksRows() {
        return false;
    }

    @Override
    public boolean seeksForListsInLaterColumns() {
        return true;
    }

    @Override
    public Optional<String> forEachMember(String separator, String ifNone) {
        return Optional.empty();
    }

    @Override
    public boolean locksWhatItPasses() {
        return false;
    }

    @Override
    public boolean returnsChangedRows() {
        return true;
    }

    @Override
    public boolean limitsDeletions() {
        return false;
    }

    @Override
    public boolean indexesExpressions() {
        return true;
    }

    @Override
    public Optional<String> joinToUpdate() {
        return Optional.empty();
    }

    @Override
    public Optional<String> deleteByKeys(String parameter) {
        return Optional.empty();
    }

    @Override
    public String indexHint(String index) {
        return "";
    }

    @Override
    public String now() {
        return "@now";
    }

    @Override
    public String inList(String parameter, JDBCType type) {
        return "{0} in (select value from json_each(@" + parameter + "))";
    }

    @Override
    public String textTable(String parameter) {
        return "json_each(@" + parameter + ") as " + parameter;
    }

    @Override
    public String rows(List<String> parameters, List<JDBCType> types) {
        return parameters.stream()
                .map(name -> "@" + name + " as \"" + name + "\"")
                .collect(Collectors.joining(", ", "(select ", ") as r"));
    }

    @Override
    public Optional<String> rowsFromJson(List<String> columns) {
        return Optional.of(IntStream.range(0, columns.size())
                .mapToObj(i -> (i == 0 ? "key" : "value ->> " + (i - 1)) + " as \"" + columns.get(i) + "\"")
                .collect(Collectors.joining(", ", "(select ", " from json_each(@json)) as r")));
    }

    /** SQLite never reorders a cross join. */
    @Override
    public String seekJoin() {
        return "{0} cross join {1} on {3}";
    }

    @Override
    public String seekEquals() {
        return "{0} = {1}";
    }

    @Override
    public String inQuery() {
        return "({0}) in ({1})";
    }

    @Override
    public String rowAddress() {
        return "{0}";
    }

    @Override
    public String deleteForRows() {
        return "delete from {0} where ({3}) in (select {4} from {1})";
    }

    @Override
    public Optional<String> lockDelivery() {
        return Optional.empty();
    }

    @Override
    public Optional<String> lockedDeliveries() {
        return Optional.empty();
    }

    @Override
    public String topicIndexHint() {
        return " indexed by topiccache_messages_topic";
    }

    @Override
    public Optional<String> waitingFloors() {
        return Optional.empty();
    }

    @Override
    public String keyInSecondaryIndex() {
        return "{0}";
    }

    @Override
    public boolean streamsResults() {
        return true;
    }
}
