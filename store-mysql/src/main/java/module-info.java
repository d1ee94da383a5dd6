import org.jspecify.annotations.NullMarked;

/** A store in one database of MySQL or MariaDB. */
@NullMarked
module dev.topiccache.mysql {
    requires transitive dev.topiccache.sql;
    requires com.zaxxer.hikari;
    requires org.jooq;
    requires org.slf4j;

    exports dev.topiccache.mysql;
}
