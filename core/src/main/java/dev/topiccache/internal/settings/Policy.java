package dev.topiccache.internal.settings;

import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.TopicCacheException;
import dev.topiccache.Topics;
import dev.topiccache.internal.body.BodyCodec;
import dev.topiccache.internal.body.Contents;
import dev.topiccache.internal.body.Encryptor;
import dev.topiccache.internal.text.Checks;
import dev.topiccache.internal.text.PatternOverlap;
import dev.topiccache.internal.text.TopicPatterns;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.Limits;
import dev.topiccache.spi.Micros;
import dev.topiccache.spi.SettingsTable;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** One version of the store's settings, read into the decisions that follow from it. Immutable. */
public final class Policy {
    /** The lifetime of a message that has no age. */
    public static final long LONGEST_LIFETIME = Micros.of(Checks.MAX_DURATION);

    private final SettingsTable.Settings settings;
    private final Encryptor encryptor;
    private final Retention retention;
    private final Limits limits;
    private final Optional<ByteLimit> byteLimit;
    private final long idempotencyWindow;
    private final TopicPatterns<Integer> ruleIndexes = new TopicPatterns<>();
    private final long defaultLifetime;
    private final boolean compacts;
    private final boolean awaitsAcknowledgements;
    private final BodyCodec codec;
    private volatile boolean encryptionKeyVerified;

    Policy(SettingsTable.Settings settings, Encryptor encryptor, BodyCodec.KeyCheck keyCheck) {
        this.settings = settings;
        this.encryptor = encryptor;
        this.retention = RetentionSettings.read(settings.values());
        this.limits = Limits.read(settings.values());
        this.byteLimit = ByteLimit.of(retention, limits);
        this.idempotencyWindow = RetentionSettings.idempotencyWindow(retention, limits);
        this.defaultLifetime = Micros.of(retention.defaultAge());
        this.compacts = retention.rules().stream().anyMatch(RetentionRule::isCompacted);
        this.awaitsAcknowledgements = retention.rules().stream().anyMatch(RetentionRule::isUntilAcknowledged);
        this.codec = new BodyCodec(
                encryptor,
                EncryptionSettings.current(settings.values()),
                EncryptionSettings.plainRows(settings.values()),
                keyCheck);
        for (int i = 0; i < retention.rules().size(); i++) {
            ruleIndexes.add(retention.rules().get(i).pattern(), i);
        }
    }

    public SettingsTable.Settings settings() {
        return settings;
    }

    public long version() {
        return settings.version();
    }

    /** Tells whether the store is being moved or has been, so that nothing may be removed or rewritten. */
    public boolean removalsPaused() {
        return settings.mode() != SettingsTable.Mode.OPEN;
    }

    /** Tells whether the store takes no writes at all. */
    public boolean sealed() {
        return !settings.mode().takesWrites();
    }

    /** Returns the cache's own retention. What holds under the limits is in {@link #byteLimit} and {@link #idempotencyWindow}. */
    public Retention retention() {
        return retention;
    }

    public Limits limits() {
        return limits;
    }

    public Optional<ByteLimit> byteLimit() {
        return byteLimit;
    }

    /** Returns how long the idempotency key of a new message holds. */
    public long idempotencyWindow() {
        return idempotencyWindow;
    }

    /** Returns the codec for rows that are read from now on. */
    public BodyCodec codec() {
        return codec;
    }

    /** Encodes contents for a step that names this version. */
    public Body encode(String id, String topic, Contents contents) {
        checkEncryptionKey();
        return codec.encode(id, topic, contents);
    }

    /** Fails unless this node can write rows as the store wants them, and the store as this node's host wants them. */
    public void checkEncryptionKey() {
        if (!encryptionKeyVerified) {
            String encryptionKeyId = EncryptionSettings.current(settings.values());
            if (encryptionKeyId != null) {
                EncryptionSettings.verify(settings.values(), encryptionKeyId, encryptor);
            } else if (encryptor.hasRing()) {
                throw new TopicCacheException(
                        "this node has a key ring and writes no plain rows, but the store is"
                                + " plain, as it was being moved or has been replaced. Open the cache again, or rotate its keys");
            }
            encryptionKeyVerified = true;
        }
    }

    /** Returns the first rule that matches a topic. */
    public Optional<RetentionRule> ruleFor(String topic) {
        if (retention.rules().isEmpty()) {
            return Optional.empty();
        }
        int[] first = {Integer.MAX_VALUE};
        ruleIndexes.anyMatch(topic, index -> {
            first[0] = Math.min(first[0], index);
            return false;
        });
        return first[0] == Integer.MAX_VALUE
                ? Optional.empty()
                : Optional.of(retention.rules().get(first[0]));
    }

    /** Tells whether any rule is compacted. */
    public boolean compacts() {
        return compacts;
    }

    public boolean isCompacted(String topic) {
        return compacts && ruleFor(topic).filter(RetentionRule::isCompacted).isPresent();
    }

    /** Tells whether any rule keeps messages until they are acknowledged. */
    public boolean awaitsAcknowledgements() {
        return awaitsAcknowledgements;
    }

    public boolean isKeptUntilAcknowledged(String topic) {
        return awaitsAcknowledgements
                && ruleFor(topic).filter(RetentionRule::isUntilAcknowledged).isPresent();
    }

    /** Returns names and patterns that hold all of some topics that follow a kind of rule. They may hold a few more. */
    public List<String> under(Predicate<RetentionRule> kind, Topics topics) {
        Stream<String> names = topics.names().stream()
                .filter(name -> ruleFor(name).filter(kind).isPresent());
        Stream<String> patterns = retention.rules().stream()
                .filter(kind)
                .flatMap(rule -> topics.patterns().stream()
                        .flatMap(pattern -> PatternOverlap.of(pattern, rule.pattern()).stream()));
        return Stream.concat(names, patterns).distinct().toList();
    }

    /** Returns how long a message lives, given its TTL or 0. */
    public long lifetime(String topic, long ttl) {
        Optional<RetentionRule> rule = ruleFor(topic);
        Optional<Duration> maxAge = rule.flatMap(RetentionRule::maxAge);
        if (maxAge.isEmpty()) {
            boolean ageless = rule.isPresent() && rule.get().isCompacted();
            return ttl != 0 ? ttl : ageless ? LONGEST_LIFETIME : defaultLifetime;
        }
        return Math.min(Micros.of(maxAge.get()), ttl == 0 ? Long.MAX_VALUE : ttl);
    }
}
