package dev.topiccache.testkit;

import static org.junit.jupiter.api.Assertions.assertEquals;

import dev.topiccache.Draft;
import dev.topiccache.Retention;
import dev.topiccache.RetentionRule;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.MessageStore;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Many topics are trimmed together, and messages expire one by one, with the same result as one at a time. */
abstract class TrimmingContract extends Concern {
    private static final RetentionRule ONE = RetentionRule.matching("t.*").withMaxMessages(1);

    private final FaultInjector faults = new FaultInjector();

    TrimmingContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void eachOfManyTopicsKeepsExactlyItsNewestMessagesThatFit() {
        TopicCache cache = node(options -> options.retention(Retention.defaults()
                .withRule(RetentionRule.matching("t.*").withMaxMessages(5).withMaxBytes(40))));
        Random random = new Random(1);
        List<Draft> drafts = IntStream.range(0, 6000)
                .mapToObj(i -> Draft.of("t." + random.nextInt(1 + random.nextInt(300)), "x".repeat(random.nextInt(20))))
                .toList();
        cache.publishAll(drafts.subList(0, 1000));
        cache.admin().runDueWork();
        cache.publishAll(drafts.subList(1000, 6000));

        cache.admin().runDueWork();

        List<String> kept = new ArrayList<>();
        int[] messages = new int[300];
        int[] bytes = new int[300];
        for (int i = drafts.size() - 1; i >= 0; i--) {
            int topic = Integer.parseInt(drafts.get(i).topic().substring(2));
            bytes[topic] += drafts.get(i).size();
            if (++messages[topic] <= 5 && bytes[topic] <= 40) {
                kept.add(0, drafts.get(i).id());
            }
        }
        assertEquals(kept, log(cache).stream().map(message -> message.id()).toList());
    }

    @Test
    @NeedsEveryRole
    void onlyAChangeOfTheLimitsMakesASweepReadTheLogAgain() {
        TopicCache first = node(options -> options.retention(Retention.defaults()
                .withRule(RetentionRule.matching("t.spared"))
                .withRule(ONE)));
        publish(first, "t.spared", "1", "2");
        publish(first, "t.a", "3", "4");
        first.admin().runDueWork();
        first.admin()
                .updateRetention(retention -> retention
                        .withDefaultAge(DAY)
                        .withRuleReplaced(ONE.withMaxAge(HOUR))
                        .withRule(RetentionRule.matching("u").withMaxAge(HOUR)));
        TopicCache cache = nodes().open(faults::wrap, TopicCache.Builder::manualDueWork);

        cache.admin().runDueWork();
        assertEquals(0, faults.steps("LogReader.keys"));

        first.admin().updateRetention(retention -> retention.withoutRule("t.spared"));
        cache.admin().runDueWork();
        assertLog(cache, "2", "4");
    }

    @Test
    void whatANodeOfFormatOneTrimmedToOtherLimitsIsTrimmedAgain() {
        Retention one = Retention.defaults().withRule(ONE);
        MessageStore store = nodes().store();
        try (TopicCache cache =
                TopicCache.builder(store).manualDueWork().retention(one).open()) {
            publish(cache, "t.a", "1", "2");
            cache.admin().runDueWork();
            cache.admin().setRetention(Retention.defaults().withRule(ONE.withMaxMessages(5)));
            long head = cache.publish("t.a", "3").sequence();
            // Such a node records how far it has come, and not to which limits.
            store.catalog().markTrimmed(head, store.settings().read().version());

            cache.admin().setRetention(one);
            cache.admin().runDueWork();

            assertLog(cache, "3");
        }
    }

    @Test
    void aStoreWithoutSweepsHasThePlainRulesAndRefusesTheOthers() {
        TopicCache cache = nodes().open(
                        store -> (MessageStore) Proxy.newProxyInstance(
                                MessageStore.class.getClassLoader(),
                                new Class<?>[] {MessageStore.class},
                                (self, method, arguments) -> method.getName().equals("sweeps")
                                        ? Optional.empty()
                                        : method.invoke(store, arguments)),
                        options -> options.manualDueWork()
                                .retention(Retention.defaults().withRule(ONE)));
        publish(cache, "t.a", "1", "2");
        publish(cache, "u", "brief", MINUTE);
        clock.advance(MINUTE);

        cache.admin().runDueWork();

        assertStats(cache, 1, 1, 1, 3);
        for (RetentionRule rule : List.of(ONE.compacted(), ONE.untilAcknowledged())) {
            assertFails(
                    () -> cache.admin().updateRetention(retention -> retention.withRuleReplaced(rule)),
                    "MessageStore.sweeps()");
        }
    }

    @Test
    void messagesWithScatteredLifetimesAreEachSweptWhenTheyExpire() {
        TopicCache cache = node();
        Random random = new Random(2);
        List<Integer> deaths = new ArrayList<>();
        for (int minute = 0; minute < 12; minute++) {
            List<Draft> drafts = new ArrayList<>();
            for (int i = 0; minute < 6 && i < 700; i++) {
                int life = 1 + random.nextInt(6);
                deaths.add(minute + life);
                drafts.add(Draft.of("t", "").withTtl(MINUTE.multipliedBy(life)));
            }
            cache.publishAll(drafts);
            clock.advance(MINUTE);
            cache.admin().runDueWork();

            int now = minute + 1;
            assertEquals(
                    deaths.stream().filter(death -> death > now).count(),
                    cache.admin().stats().messages());
        }
    }
}
