package dev.topiccache.sql;

import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.ConsumerActivity;
import dev.topiccache.spi.ConsumerTable;
import dev.topiccache.spi.DeadLetterTable;
import dev.topiccache.spi.EpochTable;
import dev.topiccache.spi.Erasure;
import dev.topiccache.spi.HostAcks;
import dev.topiccache.spi.HostTransactions;
import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.MirrorTable;
import dev.topiccache.spi.RecurringTable;
import dev.topiccache.spi.Removals;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.Sweeps;
import dev.topiccache.spi.Transfer;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.catalog.SqlCatalog;
import dev.topiccache.sql.internal.catalog.SqlErasure;
import dev.topiccache.sql.internal.catalog.SqlRemovals;
import dev.topiccache.sql.internal.consumers.SqlConsumerActivity;
import dev.topiccache.sql.internal.consumers.SqlConsumers;
import dev.topiccache.sql.internal.consumers.SqlHostAcks;
import dev.topiccache.sql.internal.consumers.SqlLetters;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.log.SqlEpochs;
import dev.topiccache.sql.internal.log.SqlLog;
import dev.topiccache.sql.internal.log.SqlMirrors;
import dev.topiccache.sql.internal.log.SqlSettings;
import dev.topiccache.sql.internal.transfer.SqlTransfer;
import dev.topiccache.sql.internal.waiting.SqlRecurring;
import dev.topiccache.sql.internal.waiting.SqlWaiting;
import java.util.Optional;

/**
 * What the stores on SQL databases share: every role but the appender and the claim strategy. Thread-safe. Only this
 * library's stores can extend it.
 */
public abstract class SqlStore implements MessageStore {
    private final LogReader log;
    private final EpochTable epochs;
    private final Catalog catalog;
    private final SqlRemovals removals;
    private final SqlWaiting waiting;
    private final Erasure erasure;
    private final RecurringTable recurring;
    private final SqlSettings settings;
    private final ConsumerTable consumers;
    private final HostAcks hostAcks;
    private final ConsumerActivity consumerActivity;
    private final DeadLetterTable letters;
    private final MirrorTable mirrors;
    private final Transfer transfer;

    /**
     * Makes the roles.
     *
     * @param database the store's connections and dialect
     */
    @SuppressWarnings("exports") // Its package is exported to each store that needs it.
    protected SqlStore(Database database) {
        SqlBuilder q = SqlBuilder.of(database.dialect());
        settings = new SqlSettings(q, database);
        log = new SqlLog(database);
        erasure = new SqlErasure(q, database);
        epochs = new SqlEpochs(q, database);
        catalog = new SqlCatalog(q, database);
        removals = new SqlRemovals(q, database);
        waiting = new SqlWaiting(q, database, settings);
        recurring = new SqlRecurring(q, database, settings);
        hostAcks = new SqlHostAcks(q, database, settings);
        consumers = new SqlConsumers(q, database, hostAcks);
        consumerActivity = new SqlConsumerActivity(q, database, hostAcks);
        letters = new SqlLetters(q, database);
        mirrors = new SqlMirrors(q, database);
        transfer = new SqlTransfer(q, database, settings, catalog);
    }

    @Override
    public LogReader log() {
        return log;
    }

    @Override
    public Optional<EpochTable> epochTable() {
        return Optional.of(epochs);
    }

    @Override
    public Catalog catalog() {
        return catalog;
    }

    @Override
    public Optional<Erasure> erasure() {
        return Optional.of(erasure);
    }

    @Override
    public Removals removals() {
        return removals;
    }

    @Override
    public Optional<Sweeps> sweeps() {
        return Optional.of(removals);
    }

    @Override
    public WaitingTable waiting() {
        return waiting;
    }

    @Override
    public Optional<RecurringTable> recurring() {
        return Optional.of(recurring);
    }

    @Override
    public Optional<HostTransactions> hostTransactions() {
        return Optional.of(waiting.outbox());
    }

    @Override
    public Optional<HostAcks> hostAcks() {
        return Optional.of(hostAcks);
    }

    @Override
    public ConsumerTable consumers() {
        return consumers;
    }

    @Override
    public Optional<ConsumerActivity> consumerActivity() {
        return Optional.of(consumerActivity);
    }

    @Override
    public DeadLetterTable deadLetters() {
        return letters;
    }

    @Override
    public MirrorTable mirrors() {
        return mirrors;
    }

    @Override
    public Transfer transfer() {
        return transfer;
    }

    @Override
    public SettingsTable settings() {
        return settings;
    }
}
