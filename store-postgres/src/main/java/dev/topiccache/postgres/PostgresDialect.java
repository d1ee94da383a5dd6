package dev.topiccache.postgres;

import dev.topiccache.sql.internal.jdbc.Dialect;
import java.sql.JDBCType;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.StringJoiner;
import org.jooq.SQLDialect;

/** PostgreSQL's fragments. The store's time is the server's, unless the host has given a clock. */
record PostgresDialect(boolean serverClock) implements Dialect {
    @Override
    public SQLDialect jooqDialect() {
        return SQLDialect.POSTGRES;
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
        return false;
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
        return serverClock ? "cast(date_part('epoch', statement_timestamp()) * 1000000 as bigint)" : "@now";
    }

    @Override
    public String inList(String parameter, JDBCType type) {
        return "{0} = any(" + array(parameter, type) + ")";
    }

    @Override
    public String textTable(String parameter) {
        return "unnest(" + array(parameter, JDBCType.VARCHAR) + ") as " + parameter + "(value)";
    }

    @Override
    public String rows(List<String> parameters, List<JDBCType> types) {
        StringJoiner arrays = new StringJoiner(", ", "unnest(", ")");
        StringJoiner columns = new StringJoiner("\", \"", " as r(\"", "\")");
        for (int i = 0; i < parameters.size(); i++) {
            arrays.add(array(parameters.get(i), types.get(i)));
            columns.add(parameters.get(i));
        }
        return arrays.toString() + columns;
    }

    @Override
    public Optional<String> rowsFromJson(List<String> columns) {
        return Optional.empty();
    }

    private static String array(String parameter, JDBCType type) {
        String element = type == JDBCType.VARCHAR ? "text" : type == JDBCType.VARBINARY ? "bytea" : "bigint";
        return "cast(@" + parameter + " as " + element + "[])";
    }

    /** A subquery with an offset is planned by itself. */
    @Override
    public String seekJoin() {
        return "{0} cross join lateral (select * from {1} where {3} offset 0) as {2}";
    }

    /** A plain equality could serve a merge join, and so lets the planner consider reading the whole index. */
    @Override
    public String seekEquals() {
        return "{0} = any(array[{1}])";
    }

    /** A plain {@code in} would be planned as a join. */
    @Override
    public String inQuery() {
        return "{0} = any(array({1}))";
    }

    @Override
    public String rowAddress() {
        return "ctid";
    }

    @Override
    public String deleteForRows() {
        return "delete from {0} using {1} where {2}";
    }

    /** Leases are random, so these keys need nothing that names the store. */
    @Override
    public Optional<String> lockDelivery() {
        return Optional.of("select pg_advisory_xact_lock_shared(@lease), pg_advisory_xact_lock(@key)");
    }

    @Override
    public Optional<String> lockedDeliveries() {
        return Optional.of("select item from "
                + rows(List.of("item", "lease", "lock_key"), Collections.nCopies(3, JDBCType.BIGINT))
                + " where case when pg_try_advisory_xact_lock(lease) then false"
                + " else not pg_try_advisory_xact_lock(lock_key) end");
    }

    @Override
    public String topicIndexHint() {
        return "";
    }

    @Override
    public Optional<String> waitingFloors() {
        return Optional.of(Tally.FLOORS);
    }

    @Override
    public String keyInSecondaryIndex() {
        return "({0} + 0)";
    }

    @Override
    public boolean streamsResults() {
        return false;
    }
}
