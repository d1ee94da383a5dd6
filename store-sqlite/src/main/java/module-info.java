import org.jspecify.annotations.NullMarked;

/** A store in one SQLite file. */
@NullMarked
module dev.topiccache.sqlite {
    requires transitive dev.topiccache.sql;
    requires org.jooq;
    requires org.xerial.sqlitejdbc;

    exports dev.topiccache.sqlite;
}
