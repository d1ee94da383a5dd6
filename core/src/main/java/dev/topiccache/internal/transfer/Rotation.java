package dev.topiccache.internal.transfer;

import dev.topiccache.KeyRing;
import dev.topiccache.Progress;
import dev.topiccache.TopicCacheException;
import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.internal.body.Contents;
import dev.topiccache.internal.body.DamagedRowException;
import dev.topiccache.internal.read.Folding;
import dev.topiccache.internal.run.NodeOptions;
import dev.topiccache.internal.run.ProgressReport;
import dev.topiccache.internal.run.Retrier;
import dev.topiccache.internal.run.SizeLimit;
import dev.topiccache.internal.settings.EncryptionSettings;
import dev.topiccache.internal.settings.Policy;
import dev.topiccache.internal.settings.SharedSettings;
import dev.topiccache.internal.text.Checks;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.Catalog;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.Transfer;
import dev.topiccache.spi.Transfer.Section;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Encrypts every row with the ring's current key. Once that is the store's current key, nothing can be written under
 * another, so one pass is enough. It keeps no state: a run after a crash passes over the rows that are done.
 */
public final class Rotation {
    private static final SizeLimit STEP = new SizeLimit(2000, 4 << 20);

    private final MessageStore store;
    private final SharedSettings settings;
    private final Retrier retrier;
    private final Consumer<Progress> listener;
    private final OutboxWait outbox;
    private final String encryptionKeyId;
    private long examined;
    private long rewritten;
    private @Nullable TopicCacheException unreadable;

    public Rotation(
            MessageStore store,
            SharedSettings settings,
            Retrier retrier,
            NodeOptions options,
            Consumer<Progress> listener) {
        KeyRing ring = options.keyRing;
        if (ring == null) {
            throw new TopicCacheException("rotating keys needs a cache that was opened with a key ring");
        }
        this.outbox = new OutboxWait(retrier, options.operationTimeout, listener);
        this.store = store;
        this.settings = settings;
        this.retrier = retrier;
        this.listener = listener;
        this.encryptionKeyId = Checks.name(ring.currentKeyId(), "key id");
    }

    /** Returns how many rows this run has rewritten. */
    public long run() {
        Policy policy = retrier.call(() -> settings.update(
                values -> EncryptionSettings.makeCurrent(values, encryptionKeyId, settings.encryptor())));
        Map<String, String> values = policy.settings().values();
        checkStillCurrent(values);
        if (EncryptionSettings.plainRows(values)
                || EncryptionSettings.inUse(values).size() > 1) {
            encryptAll(EncryptionSettings.changes(values));
        }
        listener.accept(new ProgressReport("done", examined, examined));
        return rewritten;
    }

    private void encryptAll(long keyChanges) {
        outbox.await(store.transfer());
        Catalog.Totals totals = retrier.call(() -> Folding.totals(store.catalog()));
        for (Section section : List.of(Section.WAITING, Section.MESSAGES, Section.LETTERS)) {
            // What is appended from here on has the new key, and a busy log would otherwise have no end.
            pass(section, section == Section.MESSAGES ? totals.state().head() : Long.MAX_VALUE, totals.messages());
        }
        if (unreadable != null) {
            throw new TopicCacheException(
                    "the other rows are encrypted anew, but the old keys are still needed until this one is deleted: "
                            + unreadable.getMessage(),
                    unreadable);
        }
        retrier.run(() -> settings.update(changed -> {
            checkStillCurrent(changed);
            // The key may have been changed, and changed back.
            if (EncryptionSettings.changes(changed) != keyChanges) {
                throw new TopicCacheException("another key was used during the rotation; run it again");
            }
            EncryptionSettings.retireOthers(changed);
        }));
    }

    private void pass(Section section, long throughPosition, long expected) {
        Transfer.Sealed last = null;
        while (last == null || last.key() < throughPosition) {
            OutboxWait.checkNotInterrupted();
            Transfer.Item after = last;
            BodyCodec codec = settings.policy().codec();
            List<Transfer.Sealed> items =
                    retrier.call(() -> store.transfer().read(section, after, STEP.messages(), STEP.bytes())).stream()
                            .map(Transfer.Sealed.class::cast)
                            .toList();
            if (items.isEmpty()) {
                return;
            }
            rewritten += retrier.call(() -> settings.apply(policy -> rewrite(section, items, codec, policy)));
            examined += items.size();
            last = items.get(items.size() - 1);
            listener.accept(new ProgressReport("sealing", examined, expected));
            if (isLastPage(items)) {
                return;
            }
        }
    }

    /** A table that is being added to may never have an empty page. */
    private static boolean isLastPage(List<Transfer.Sealed> items) {
        return items.size() < STEP.messages()
                && items.stream().mapToLong(item -> item.body().length()).sum() < STEP.bytes();
    }

    private int rewrite(Section section, List<Transfer.Sealed> items, BodyCodec codec, Policy policy) {
        checkStillCurrent(policy.settings().values());
        Map<Long, Body> bodies = new LinkedHashMap<>();
        for (Transfer.Sealed item : items) {
            if (!encryptionKeyId.equals(item.body().keyId())) {
                Contents contents;
                try {
                    contents = codec.decode(item.messageId(), item.topic(), item.body());
                } catch (DamagedRowException e) {
                    unreadable = unreadable != null ? unreadable : e;
                    continue;
                }
                bodies.put(item.key(), policy.encode(item.messageId(), item.topic(), contents));
            }
        }
        if (!bodies.isEmpty()) {
            store.transfer().rewrite(policy.version(), section, bodies);
        }
        return bodies.size();
    }

    private void checkStillCurrent(Map<String, String> values) {
        if (!encryptionKeyId.equals(EncryptionSettings.current(values))) {
            throw new TopicCacheException("another node made key \"" + EncryptionSettings.current(values)
                    + "\" current during the rotation to \"" + encryptionKeyId + "\"");
        }
    }
}
