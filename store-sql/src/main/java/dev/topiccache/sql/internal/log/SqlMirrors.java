package dev.topiccache.sql.internal.log;

import dev.topiccache.spi.MirrorTable;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.util.Optional;
import org.jooq.Condition;

/** The mirrors' places in a SQL store. */
public final class SqlMirrors implements MirrorTable {
    private final Database database;
    private final Sql position;
    private final Sql delete;

    public SqlMirrors(SqlBuilder q, Database database) {
        LogTables.MirrorRows m = new LogTables.MirrorRows(q);
        Condition named = m.name.eq(SqlBuilder.text("name"));
        this.database = database;
        position = q.render(q.dsl.select(m.position).from(m.table).where(named), "name");
        delete = q.render(q.dsl.deleteFrom(m.table).where(named), "name");
    }

    @Override
    public Optional<String> position(String name) {
        return database.read(session -> session.first(position, row -> row.getString(1), name));
    }

    @Override
    public boolean delete(String name) {
        return database.write(Database.Intent.WRITE, session -> session.update(delete, name) == 1);
    }
}
