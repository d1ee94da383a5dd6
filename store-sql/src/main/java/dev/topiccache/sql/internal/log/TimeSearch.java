package dev.topiccache.sql.internal.log;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;

import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;
import java.util.function.Function;
import org.jooq.Field;
import org.jooq.impl.DSL;
import org.jooq.impl.SQLDataType;
import org.jspecify.annotations.Nullable;

/**
 * Finds a time by a binary search over the primary key. Core asks only where times rise with sequences, so they need no
 * index. The search is one statement where that can seek, and otherwise one for each step.
 */
final class TimeSearch {
    private static final String SEARCH = """
        with recursive search(low, high) as (
          select {2}, {0}
          union all
          select case when {1} then ((low + high + 1) >> 1) else low end,
                 case when {1} then high else ((low + high + 1) >> 1) - 1 end
          from search where low < high)
        select max(low) from search""";

    private final Sql first;
    private final @Nullable Sql step;

    TimeSearch(SqlBuilder q) {
        LogTables.Messages m = new LogTables.Messages(q);
        Function<Field<Long>, Field<Long>> timeFrom = sequence -> DSL.field(DSL.select(m.publishedAt)
                .from(m.table)
                .where(m.sequence.ge(sequence))
                .orderBy(m.sequence)
                .limit(SqlBuilder.ONE));
        Field<Long> last = SqlBuilder.scalar(
                DSL.select(m.sequence).from(m.table).orderBy(m.sequence.desc()).limit(SqlBuilder.ONE), SqlBuilder.ZERO);
        if (q.seeksFromOuterRows()) {
            Field<Long> middle = DSL.field("((low + high + 1) >> 1)", Long.class);
            first = q.render(DSL.query(
                    SEARCH, last, timeFrom.apply(middle).lt(number("time")), SqlBuilder.ZERO.cast(SQLDataType.BIGINT)));
            step = null;
        } else {
            first = q.render(q.dsl.select(last));
            step = q.render(q.dsl.select(DSL.coalesce(timeFrom.apply(number("sequence")), SqlBuilder.NEVER)));
        }
    }

    long sequenceBefore(Session session, long time) throws SQLException {
        if (step == null) {
            return session.call(first).with("time", time).number();
        }
        long low = 0;
        for (long high = session.call(first).number(); low < high; ) {
            long middle = (low + high + 1) >>> 1;
            if (session.call(step).with("sequence", middle).number() < time) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }
}
