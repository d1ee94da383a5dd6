package dev.topiccache.sql.internal.log;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.spi.MirrorTable;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;
import java.util.Optional;
import org.jooq.Condition;

/** The mirrors' positions in a SQL store. */
public final class SqlMirrors implements MirrorTable {
    private final Database database;
    private final MirrorStatements sql;

    public SqlMirrors(SqlBuilder q, Database database) {
        this.database = database;
        this.sql = q.once(MirrorStatements.class, MirrorStatements::new);
    }

    @Override
    public Optional<String> position(String name) {
        return database.read(session -> position(session, name));
    }

    Optional<String> position(Session session, String name) throws SQLException {
        return session.call(sql.position).with("name", name).first(ResultRow::onlyText);
    }

    @Override
    public boolean delete(String name) {
        return database.write(
                Database.Intent.WRITE,
                session -> session.call(sql.delete).with("name", name).update() == 1);
    }

    private static final class MirrorStatements {
        final Sql position;
        final Sql delete;

        MirrorStatements(SqlBuilder q) {
            LogTables.MirrorRows m = new LogTables.MirrorRows(q);
            Condition named = m.name.eq(text("name"));
            position = q.render(q.dsl.select(m.position).from(m.table).where(named));
            delete = q.render(q.dsl.deleteFrom(m.table).where(named));
        }
    }
}
