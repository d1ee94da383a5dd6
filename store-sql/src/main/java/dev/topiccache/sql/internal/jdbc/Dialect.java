package dev.topiccache.sql.internal.jdbc;

import java.sql.JDBCType;
import java.util.List;
import java.util.Optional;
import org.jooq.SQLDialect;

/**
 * What the shared queries need to know about a kind of database. No method has a default, so that a new dialect must
 * answer each. Equal dialects share their rendered statements, so a dialect holds nothing of one store's.
 */
public interface Dialect {
    /** Returns the dialect in which jOOQ renders. */
    SQLDialect jooqDialect();

    /** Tells whether tables are named with their schema, which the session then puts in place of {@link Sql#SCHEMA}. */
    boolean hasSchemas();

    /** Tells whether a query must lock the rows that it holds, or a writing transaction excludes all others anyway. */
    boolean locksRows();

    /** Tells whether a list of values for a later column of an index costs one seek for each. */
    boolean seeksForListsInLaterColumns();

    /**
     * Returns a template that repeats {@code {0}} for each member of the lists that it names, for a database that seeks
     * in a range only if its bounds are constants. It is empty where the bounds can come from an outer row.
     */
    Optional<String> forEachMember(String separator, String ifNone);

    /**
     * Tells whether a statement that changes or locks rows waits for each uncommitted one that it passes, and locks what
     * its subqueries read. One that may meet a host's rows must then find them first, and name them by their keys.
     */
    boolean locksWhatItPasses();

    /** Tells whether a statement can return the rows that it changes. */
    boolean returnsChangedRows();

    /** Tells whether a deletion can have an order and a limit. */
    boolean limitsDeletions();

    /** Tells whether the expressions that queries need are indexed, or else are stored in columns of their own. */
    boolean indexesExpressions();

    /** Returns an expression for the store's time. {@code @now} stands for {@link Session#now()}. */
    String now();

    /** Returns a condition that {@code {0}} is in the list that a parameter holds. */
    String inList(String parameter, JDBCType type);

    /** Returns a table that is named like a parameter, with each text of its list in the column {@code value}. */
    String textTable(String parameter);

    /**
     * Returns a table {@code r} with a column for each parameter, whose arguments are arrays of one length. See
     * {@link Session#updateRows}.
     */
    String rows(List<String> parameters, List<JDBCType> types);

    /**
     * Returns a table {@code r} with a row for each member of the object in {@code @json}, or nothing if {@link #rows}
     * is as fast. The first column is the member's name, which may repeat, and the others are its array's numbers.
     */
    Optional<String> rowsFromJson(List<String> columns);

    /**
     * Returns a join that reads the rows of the table {@code {1}}, whose name in the query is {@code {2}}, that match
     * {@code {3}}, once for each row of {@code {0}}. The planner can neither turn it round nor move conditions into it.
     */
    String seekJoin();

    /** Returns {@code {0} = {1}} in a form that only a seek for {@code {0}} can use, and not a walk along its index. */
    String seekEquals();

    /** Returns a condition that seeks for {@code {0}} once for each result of the query {@code {1}}. */
    String inQuery();

    /** Returns the shortest way back to a row whose primary key has the columns {@code {0}}, for {@link #inQuery}. */
    String rowAddress();

    /**
     * Returns a statement that deletes from the table {@code {0}} by one seek for each of the {@link #rows} {@code {1}}.
     * It matches them by the condition {@code {2}}, or by the key's columns {@code {3}} and their values {@code {4}},
     * and ends in its {@code where} clause.
     */
    String deleteForRows();

    /** Returns a table that joins the {@link #rows} {@code {1}} to the table {@code {0}}, if an update has no {@code from}. */
    Optional<String> joinToUpdate();

    /**
     * Returns a statement that deletes from the table {@code {0}} by one seek in its key {@code {1}} for each member of
     * a list, and ends in its {@code where} clause. It is empty if {@link #inList} does as well.
     */
    Optional<String> deleteByKeys(String parameter);

    /**
     * Returns what must follow a table so that a query uses one index, which is named in full or is {@code primary}. It
     * is empty where the indexes are so spelled that only one fits each query.
     */
    String indexHint(String index);

    /**
     * Returns a query that takes the lock {@code @lease} shared and then {@code @key} alone, until the transaction ends.
     * It is empty if the host's note is its lock, or if a writing transaction excludes all others anyway.
     */
    Optional<String> lockDelivery();

    /**
     * Returns a query for those items that an open transaction of a host's is acknowledging. It never waits. It has the
     * lists {@code @item}, {@code @lease} and {@code @lock_key}, and may have {@code @consumer}. With {@link
     * #lockDelivery}, it takes for each of the others the first lock that is free. It is empty if a writing transaction
     * excludes all others anyway.
     */
    Optional<String> lockedDeliveries();

    /** Returns what must follow the log's table so that a query uses the topic index. */
    String topicIndexHint();

    /**
     * Returns common table expressions that end in {@code floors}, for a database that leaves dead rows in its indexes.
     * That one row has the number of rows {@code waiting}, the changes that are {@code unfolded}, and for each queue of
     * waiting rows a place below which none is alive. Otherwise the rows of {@code topiccache_tally} add up to that number.
     */
    Optional<String> waitingFloors();

    /** Returns how an index that ends in the primary key {@code {0}} spells it. */
    String keyInSecondaryIndex();

    /** Tells whether a result is read row by row, so that a page can simply stop at its byte limit. */
    boolean streamsResults();
}
