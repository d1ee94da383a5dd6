import org.jspecify.annotations.NullMarked;

/** A store in one PostgreSQL schema. */
@NullMarked
module dev.topiccache.postgres {
    requires transitive dev.topiccache.sql;
    requires com.zaxxer.hikari;
    requires java.naming;
    requires org.jooq;
    requires org.postgresql.jdbc;
    requires org.slf4j;
    requires static org.checkerframework.checker.qual;

    exports dev.topiccache.postgres;
}
