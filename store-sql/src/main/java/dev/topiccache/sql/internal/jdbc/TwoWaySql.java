package dev.topiccache.sql.internal.jdbc;

import dev.topiccache.spi.LogReader;
import java.util.function.Function;
import org.jooq.Field;
import org.jooq.SortField;

/** A query in both directions. */
public record TwoWaySql(Sql forward, Sql backward) {
    /** Orders by fields, in one of the directions. */
    @FunctionalInterface
    public interface Order {
        SortField<?> by(Field<?> field);
    }

    public static TwoWaySql of(Function<Order, Sql> query) {
        return new TwoWaySql(query.apply(Field::asc), query.apply(Field::desc));
    }

    public static String sequenceOrder(Order order) {
        return order.by(SqlBuilder.ONE).getOrder() == org.jooq.SortOrder.DESC ? "sequence desc" : "sequence";
    }

    public Sql of(LogReader.Scan scan) {
        return scan.backward() ? backward : forward;
    }
}
