package dev.topiccache.mysql;

import dev.topiccache.sql.internal.jdbc.Dialect;
import java.sql.JDBCType;
import java.util.List;
import java.util.Optional;
import org.jooq.SQLDialect;

/** The fragments of MySQL and MariaDB. {@link StatementText} fills in their values. */
record MySqlDialect(boolean mariaDb, boolean serverClock) implements Dialect {
    @Override
    public SQLDialect jooqDialect() {
        return mariaDb ? SQLDialect.MARIADB : SQLDialect.MYSQL;
    }

    @Override
    public boolean hasSchemas() {
        return true;
    }

    @Override
    public boolean locksRows() {
        return true;
    }

    @Override
    public boolean seeksForListsInLaterColumns() {
        return true;
    }

    @Override
    public Optional<String> forEachMember(String separator, String ifNone) {
        return Optional.of(StatementText.repeated("{0}", separator, ifNone));
    }

    @Override
    public boolean locksWhatItPasses() {
        return true;
    }

    @Override
    public boolean returnsChangedRows() {
        return false;
    }

    @Override
    public boolean limitsDeletions() {
        return true;
    }

    @Override
    public boolean indexesExpressions() {
        return false;
    }

    @Override
    public String now() {
        return serverClock ? "timestampdiff(microsecond, '1970-01-01', utc_timestamp(6))" : "@now";
    }

    /** In place of an empty list stands a value that no column has. Null would not do under a "not". */
    @Override
    public String inList(String parameter, JDBCType type) {
        String none = type == JDBCType.BIGINT ? Long.toString(-Long.MAX_VALUE) : "x'ff'";
        return "{0} in (" + StatementText.repeated("@" + parameter, ",", none) + ")";
    }

    @Override
    public String textTable(String parameter) {
        return table(List.of(parameter), List.of("value"), parameter, "");
    }

    @Override
    public String rows(List<String> parameters, List<JDBCType> types) {
        return table(parameters, parameters, "r", "");
    }

    /** Only a select can name the columns on both servers, so one without rows comes first. */
    private String table(List<String> parameters, List<String> columns, String name, String ifNone) {
        String row = (mariaDb ? "(@" : "row(@") + String.join(", @", parameters) + ")";
        return "(select null as `" + String.join("`, null as `", columns) + "` from dual where false union all values "
                + StatementText.repeated(row, ",", ifNone) + ") as " + name;
    }

    @Override
    public Optional<String> rowsFromJson(List<String> columns) {
        return Optional.empty();
    }

    @Override
    public String seekJoin() {
        return "{0} straight_join {1} on {3}";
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
        return "delete {0} from {1} straight_join {0} force index (primary) where {2}";
    }

    @Override
    public Optional<String> joinToUpdate() {
        return Optional.of("{1} straight_join {0} force index (primary)");
    }

    /** With "in", the server would pass all rows of a table that the list nearly covers, whatever the hint. */
    @Override
    public Optional<String> deleteByKeys(String parameter) {
        String keys = table(List.of(parameter), List.of("value"), "r", mariaDb ? "(null)" : "row(null)");
        return Optional.of("delete {0} from " + keys + " straight_join {0} force index (primary) where {1} = r.value");
    }

    @Override
    public String indexHint(String index) {
        return " force index (" + index + ")";
    }

    @Override
    public Optional<String> lockDelivery() {
        return Optional.empty();
    }

    @Override
    public Optional<String> lockedDeliveries() {
        return Optional.of("call " + StatementText.own("open_acks") + "(@consumer, json_array("
                + StatementText.repeated("json_array(@item, @lease, @lock_key)", ",", "") + "))");
    }

    @Override
    public String topicIndexHint() {
        return " force index (topiccache_messages_topic)";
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
        return false;
    }
}
