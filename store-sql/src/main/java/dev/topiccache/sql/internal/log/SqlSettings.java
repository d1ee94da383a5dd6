package dev.topiccache.sql.internal.log;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;
import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.sql.SQLException;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** The settings row. Its values are one text with a URL-encoded {@code name=value} on each line. */
public final class SqlSettings implements SettingsTable {
    private final Database database;
    private final Sql read;
    private final Sql replace;

    public SqlSettings(SqlBuilder q, Database database) {
        LogTables.SettingsRow s = new LogTables.SettingsRow(q);
        this.database = database;
        read = q.render(q.dsl.select(s.storeId, s.version, s.mode, s.document).from(s.table));
        replace = q.render(
                q.dsl.update(s.table)
                        .set(s.version, s.version.plus(SqlBuilder.ONE))
                        .set(s.mode, text("mode"))
                        .set(s.document, text("document"))
                        .where(s.version.eq(number("version"))),
                "version",
                "mode",
                "document");
    }

    @Override
    public Settings read() {
        return database.read(this::read);
    }

    public Settings read(Session session) throws SQLException {
        return session.one(
                read,
                row -> new Settings(
                        row.getLong(1), row.getLong(2), Mode.valueOf(row.getString(3)), parse(row.getString(4))));
    }

    @Override
    public void replace(long version, Map<String, String> values) {
        database.write(Database.Intent.CONFIGURE, session -> replace(session, version, Mode.OPEN, values));
    }

    public boolean replace(Session session, long version, Mode mode, Map<String, String> values) throws SQLException {
        if (session.update(replace, version, mode.name(), format(values)) == 0) {
            throw StoreException.stale();
        }
        return true;
    }

    private static String format(Map<String, String> values) {
        return new TreeMap<>(values)
                .entrySet().stream()
                        .map(value -> URLEncoder.encode(value.getKey(), UTF_8) + "="
                                + URLEncoder.encode(value.getValue(), UTF_8))
                        .collect(Collectors.joining("\n"));
    }

    private static Map<String, String> parse(String document) {
        return document.lines()
                .map(line -> line.split("=", 2))
                .collect(Collectors.toUnmodifiableMap(
                        pair -> URLDecoder.decode(pair[0], UTF_8), pair -> URLDecoder.decode(pair[1], UTF_8)));
    }
}
