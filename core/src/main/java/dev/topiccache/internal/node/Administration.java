package dev.topiccache.internal.node;

import dev.topiccache.Admin;
import dev.topiccache.Health;
import dev.topiccache.Marker;
import dev.topiccache.Page;
import dev.topiccache.Progress;
import dev.topiccache.Retention;
import dev.topiccache.Stats;
import dev.topiccache.StoreDescription;
import dev.topiccache.TopicInfo;
import dev.topiccache.Topics;
import dev.topiccache.internal.read.Folding;
import dev.topiccache.internal.retention.AdminDeletes;
import dev.topiccache.internal.retention.RetentionChanges;
import dev.topiccache.internal.retention.TopicErasure;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.settings.EncryptionSettings;
import dev.topiccache.internal.text.Checks;
import dev.topiccache.internal.text.MessageIds;
import dev.topiccache.internal.text.PageTokens;
import dev.topiccache.internal.transfer.Rotation;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.WaitingTable;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The operator's calls, each checked and handed to the part that does it. */
final class Administration implements Admin {
    private final Node node;
    private final Catalog catalog;
    private final Retrier retrier;
    private final AdminDeletes deletes;
    private final HealthCheck health;

    Administration(Node node) {
        this.node = node;
        this.catalog = node.catalog;
        this.retrier = node.retrier;
        this.deletes = new AdminDeletes(node.store, node.log, node.rules, node.retrier, node.meters, node::removed);
        this.health = new HealthCheck(node);
    }

    @Override
    public Page<TopicInfo> topics(String prefix, int pageSize, @Nullable String pageToken) {
        if (!Checks.present(prefix, "prefix").isEmpty()) {
            Checks.name(prefix, "prefix");
        }
        PageTokens.checkedSize(pageSize);
        String after = PageTokens.decode("topics", pageToken, "");
        return retrier.call(() -> {
            Catalog.Totals totals = Folding.totals(catalog);
            List<Catalog.TopicRow> rows = catalog.topics(prefix, after, pageSize + 1);
            return new Page<>(
                    List.<TopicInfo>copyOf(rows.subList(0, Math.min(pageSize, rows.size()))),
                    prefix.isEmpty() ? totals.topics() : catalog.countTopics(prefix),
                    rows.size() > pageSize
                            ? PageTokens.encode("topics", rows.get(pageSize - 1).name())
                            : null);
        });
    }

    @Override
    public boolean delete(String id) {
        return onceUndeliverable(deletes.retract(MessageIds.checked(id)));
    }

    @Override
    public long deleteThrough(Topics topics, Marker marker) {
        return onceUndeliverable(deletes.through(Checks.present(topics, "topics"), Checks.present(marker, "marker")));
    }

    @Override
    public long purge(Topics topics) {
        return onceUndeliverable(deletes.purge(Checks.present(topics, "topics")));
    }

    @Override
    public long erase(Topics topics) {
        return onceUndeliverable(new TopicErasure(node.store, node.settings, retrier, deletes)
                .erase(Checks.present(topics, "topics"), node.consumers::forgetErased));
    }

    /** Returns a removal's result once this node's subscriptions can no longer get the messages from its buffer. */
    private <T> T onceUndeliverable(T result) {
        node.tail.awaitRemovals();
        return result;
    }

    @Override
    public StoreDescription describe() {
        return retrier.call(() -> Description.read(node.store));
    }

    @Override
    public Stats stats() {
        return retrier.call(() -> {
            Catalog.Totals totals = Folding.totals(catalog);
            long waiting =
                    node.store.waiting().count(new WaitingTable.Selection(Topics.all(), WaitingTable.AT_ONCE, false));
            return new Counts(totals.messages(), totals.bytes(), totals.topics(), waiting, totals.published());
        });
    }

    @Override
    public Health health() {
        return health.check();
    }

    @Override
    public Retention retention() {
        return retrier.call(node.settings::refresh).retention();
    }

    @Override
    public void setRetention(Retention retention) {
        Checks.present(retention, "retention");
        retrier.run(() -> node.settings.update(values -> RetentionChanges.write(node.store, retention, values)));
    }

    @Override
    public Retention updateRetention(UnaryOperator<Retention> change) {
        return RetentionChanges.update(node.store, node.settings, retrier, change);
    }

    @Override
    public long rotateKeys(Consumer<Progress> progress) {
        Checks.present(progress, "progress");
        return new Rotation(node.store, node.settings, retrier, node.options, progress).run();
    }

    @Override
    public Set<String> keysInUse() {
        return Collections.unmodifiableSet(EncryptionSettings.inUse(
                retrier.call(node.settings::refresh).settings().values()));
    }

    @Override
    public void runDueWork() {
        node.dueWork.run();
    }

    private record Counts(long messages, long bytes, long topics, long waiting, long published) implements Stats {}
}
