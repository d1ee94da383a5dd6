package dev.topiccache.mysql;

import dev.topiccache.spi.Glance;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Site;
import dev.topiccache.sql.internal.jdbc.BuilderChecks;
import dev.topiccache.sql.internal.server.CallerIsolation;
import dev.topiccache.sql.internal.server.SiteTurns;
import dev.topiccache.sql.internal.site.GlanceQuery;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import javax.sql.DataSource;

/** A server that has a database for each log. All its stores share one watchdog, one poller and a few connections. */
final class MySqlSite implements Site {
    /** No log has this name. Creations and deletions queue under it, so that many of them leave room for tenants. */
    private static final String CHANGES = "";

    private static final int GLANCE_QUERIES_KEPT = 100;

    private final SiteConnections site;
    private final MySqlDatabase.Options options;
    private final SitePoller poller;
    private final Survey<Glance> glances;
    private final Set<SharedEquipment> stores = ConcurrentHashMap.newKeySet();
    // Belongs to whoever is asking the survey.
    private final Map<List<String>, GlanceQuery.Union> glanceQueries = new HashMap<>();

    MySqlSite(DataSource source, MySqlErrors errors, MySqlDatabase.Options options, Duration timeout) {
        Connections connections = new Connections(errors, timeout, options.clock());
        SiteConnections shared = new SiteConnections(connections, source, timeout);
        Survey<Long> heads = new Survey<>(errors, SitePoller::readHeads);
        this.site = shared;
        this.options = options;
        this.poller = new SitePoller(connections.threads, logs -> shared.look(session -> heads.ask(session, logs)));
        this.glances = new Survey<>(errors, this::readGlances);
        connections.start();
    }

    @Override
    public MessageStore create(String log) {
        return open(log, true);
    }

    @Override
    public MessageStore open(String log) {
        return open(log, false);
    }

    private MessageStore open(String log, boolean mayCreate) {
        MySqlServer server = site.serverOf(Site.checkedName(log));
        prepare(server, mayCreate);
        if (site.spare != null) {
            // It must be taken before the host's transactions fill the pool.
            site.spare.useOr(lent -> true, () -> true);
        }
        SharedEquipment equipment = new SharedEquipment(site, server, options, poller, stores::remove);
        MySqlStore store = new MySqlStore(equipment, site.timeout);
        stores.add(equipment);
        site.checkOpen();
        return store;
    }

    private void prepare(MySqlServer server, boolean mayCreate) {
        boolean current = run(server, server.database(), site.timeout, lent -> {
            LogDatabase database = new LogDatabase(lent);
            boolean usable = database.isCurrent();
            if (!usable && !mayCreate) {
                database.checkExists();
            }
            return usable;
        });
        if (!current) {
            change(server, lent -> {
                server.checkForWriting(lent.session(), options.mustFlush());
                new LogDatabase(lent).migrate(mayCreate);
                return true;
            });
        }
    }

    @Override
    public void delete(String log) {
        MySqlServer server = site.serverOf(Site.checkedName(log));
        List<SharedEquipment> open =
                stores.stream().filter(store -> store.log.equals(log)).toList();
        change(server, lent -> {
            new LogDatabase(lent).delete();
            return true;
        });
        open.forEach(store -> store.close(() -> MySqlErrors.refused("the log " + log + " was deleted")));
    }

    /** Work on a log's database as a whole. */
    @FunctionalInterface
    private interface Work {
        boolean run(LentConnection lent) throws SQLException;
    }

    /** Runs work that takes the lock on a log's database. */
    private void change(MySqlServer server, Work work) {
        run(server, CHANGES, Preparation.MIGRATION_TIMEOUT, lent -> {
            boolean done = false;
            try {
                Preparation.readyToMigrate(lent);
                work.run(lent);
                if (lent.isSound()) {
                    lent.session().execute(LentConnection.setting(server.sessionVariables(site.timeout)));
                }
                done = true;
                return true;
            } finally {
                if (!done) {
                    // That ends the lock, and leaves no connection in the log's database.
                    lent.discard();
                }
            }
        });
    }

    private boolean run(MySqlServer server, String queue, Duration wait, Work work) {
        MySqlErrors errors = site.connections.errors;
        return new SiteLender(site, server, queue, () -> {}).lend(SiteTurns.Use.STEP, false, wait, lent -> {
            try {
                return work.run(lent);
            } catch (SQLException e) {
                if (errors.classify(e).spoilsConnection()) {
                    lent.discard();
                    site.loans.evictStale();
                }
                throw LogDatabase.explained(e, errors.translate(e, false));
            }
        });
    }

    @Override
    public Map<String, Glance> glance(List<String> logs) {
        if (BuilderChecks.present(logs, "logs").size() > LOGS_PER_GLANCE) {
            throw new IllegalArgumentException("a glance takes at most " + LOGS_PER_GLANCE + " logs");
        }
        List<String> names = logs.stream().map(Site::checkedName).distinct().toList();
        Map<String, Glance> found = site.look(session -> {
            if (names.isEmpty()) {
                session.execute("do 0");
            }
            return glances.ask(session, names);
        });
        found.forEach(
                (log, glance) -> poller.glanced(log, glance.totals().state().head()));
        return found;
    }

    private Map<String, Glance> readGlances(MySqlSession session, List<String> logs) throws SQLException {
        if (glanceQueries.size() >= GLANCE_QUERIES_KEPT) {
            glanceQueries.clear();
        }
        MySqlDialect dialect = new MySqlDialect(session.server().mariaDb(), options.clock() == null);
        return glanceQueries
                .computeIfAbsent(logs, GlanceQuery.of(dialect)::forLogs)
                .read(session);
    }

    @Override
    public void close() {
        CallerIsolation.withoutInterrupt(() -> {
            poller.stop();
            site.close();
            stores.forEach(SharedEquipment::close);
            return true;
        });
    }

    @Override
    public String toString() {
        return "MySqlSite";
    }
}
