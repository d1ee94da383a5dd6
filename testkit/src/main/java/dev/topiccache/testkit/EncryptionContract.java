package dev.topiccache.testkit;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;

import dev.topiccache.DeadLetter;
import dev.topiccache.Delivery;
import dev.topiccache.Draft;
import dev.topiccache.DurableConsumer;
import dev.topiccache.Health;
import dev.topiccache.KeyRing;
import dev.topiccache.ScheduledMessage;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.spi.Transfer;
import dev.topiccache.spi.Transfer.Section;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import javax.crypto.Cipher;
import javax.crypto.Mac;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.api.Test;

/** Contents are unreadable without the key, and what was changed in the store is never handed out. */
abstract class EncryptionContract extends KeysConcern {
    EncryptionContract(Supplier<Storage> newStorage) {
        super(newStorage);
    }

    @Test
    void payloadsAndHeadersAreSealedInEveryTable() {
        fillEveryTable(nodeWith("k1"));

        List<Transfer.Sealed> stored = rows().withBodies();
        assertEquals(3, stored.size());
        for (Transfer.Sealed row : stored) {
            assertEquals("k1", row.body().keyId());
            assertNull(row.body().headers());
            assertFalse(new String(row.body().payload(), ISO_8859_1).contains("secret"));
        }
        TopicCache other = nodeWith("k1");
        assertReadsEveryTable(other);
        RecordingSubscriber subscriber = caughtUp(other, ALL, Since.now());
        clock.advance(HOUR);
        other.admin().runDueWork();
        other.publish("t", "");
        assertEquals(List.of("secret schedule", ""), subscriber.awaitTexts(2));
    }

    @Test
    void aRowOpensAsTheManualDescribesIt() throws GeneralSecurityException {
        String id = nodeWith("k1").publish("t", "hello").id();
        byte[] sealed = rows().find(Section.MESSAGES, id).body().payload();

        Mac mac = Mac.getInstance("HmacSHA256");
        mac.init(new SecretKeySpec(Keys.bytes("k1"), "HmacSHA256"));
        mac.update("topiccache seal 1".getBytes(UTF_8));
        byte[] derived = mac.doFinal(Arrays.copyOfRange(sealed, 1, 17));
        byte[] nonce = ByteBuffer.allocate(12).putLong(0).put(sealed, 17, 4).array();
        Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
        cipher.init(Cipher.DECRYPT_MODE, new SecretKeySpec(derived, "AES"), new GCMParameterSpec(128, nonce));
        cipher.updateAAD((id + "\0t").getBytes(UTF_8));

        assertEquals(1, sealed[0]);
        assertEquals("\0\0\0\0hello", new String(cipher.doFinal(sealed, 21, sealed.length - 21), UTF_8));
    }

    @Test
    void noTwoRowsShareASaltAndNonce() {
        concurrently(
                List.of(nodeWith("k1"), nodeWith("k1")),
                cache -> publish(cache, "t", Collections.nCopies(200, "same")));

        assertEquals(
                400,
                rows().withBodies().stream()
                        .map(row -> new String(row.body().payload(), 0, 21, ISO_8859_1))
                        .distinct()
                        .count());
    }

    @Test
    void aMissingOrWrongKeyIsRefusedByItsIdAndChangesNothing() {
        fillEveryTable(nodeWith("k1"));
        StoredRows rows = rows();
        Map<Section, List<Transfer.Item>> before = rows.all();
        SettingsTable.Settings settings = rows.store().settings().read();
        clock.advance(DAY.multipliedBy(30));

        assertFails(() -> runningNode(options -> options), "\"k1\"", "no key ring");
        assertFails(() -> nodeWith("k2"), "\"k1\"", "lacks");
        assertFails(() -> node(KeyRing.of("k1", Keys.bytes("k2"))), "\"k1\"", "is not the key");

        assertEquals(before, rows.all());
        assertEquals(settings, rows.store().settings().read());
    }

    @Test
    void aRunningNodeWithoutTheKeyWritesNothingOnceTheStoreIsEncrypted() {
        TopicCache keyless = node();
        keyless.publish("t", "plain");
        DurableConsumer consumer = keyless.consumers().open("c", T);
        Delivery delivery = consumer.fetch(1, SECOND).get(0);

        TopicCache keyed = nodeWith("k1");

        assertNotStored(() -> keyless.publish("t", "leak"));
        assertFails(() -> keyless.schedules().add(Draft.of("t", "leak"), HOUR), "\"k1\"");
        assertFails(() -> delivery.deadLetter("leak"), "\"k1\"");
        assertEquals(1, rows().withBodies().size());
        assertLog(keyed, "plain");
        Await.until("health to name the key", () -> {
            Health health = keyless.admin().health();
            return !health.healthy() && health.problem().orElse("").contains("\"k1\"");
        });
    }

    @Test
    void aRunningNodeWithAWrongKeyHarmsNoGoodRow() {
        nodeWith("k1");
        KeyRing wrong = KeyRing.of("k1", Map.of("k1", Keys.bytes("k1"), "k2", Keys.bytes("typo")));
        TopicCache mistaken = node(wrong);
        TopicCache dispatching = node(options -> options.keyRing(wrong).dispatcher(message -> {}));
        DurableConsumer consumer = mistaken.consumers().open("c", T);
        TopicCache right =
                node(options -> options.keyRing(Keys.ring("k2", "k1")).dispatcher(message -> {}));
        right.publish("t", "message");
        right.schedules().add(Draft.of("t", "dispatched"), MINUTE);
        nodeWith("k2", "k1").schedules().add(Draft.of("t", "fired"), HOUR);
        StoredRows rows = rows();
        Map<Section, List<Transfer.Item>> before = rows.all();

        assertFails(() -> consumer.fetch(1, SECOND), "\"k2\"", "is not the key");
        clock.advance(MINUTE);
        assertFails(dispatching.admin()::runDueWork, "\"k2\"", "is not the key");
        clock.advance(HOUR);
        assertFails(mistaken.admin()::runDueWork, "\"k2\"", "is not the key");

        assertEquals(before, rows.all());
        right.admin().runDueWork();
        assertLog(right, "message", "fired", "dispatched");
    }

    @Test
    void aTamperedMessageIsAnErrorThatNamesIt() {
        TopicCache cache = nodeWith("k1");
        List<Draft> drafts = drafts("t", List.of("first", "second"));
        cache.publishAll(drafts);
        String id = drafts.get(1).id();
        StoredRows rows = rows();
        Body first = rows.find(Section.MESSAGES, drafts.get(0).id()).body();
        Body own = rows.find(Section.MESSAGES, id).body();

        for (Body forged : List.of(
                StoredRows.withBitFlipped(own, 0),
                StoredRows.withBitFlipped(own, 1),
                StoredRows.withBitFlipped(own, 20),
                StoredRows.withBitFlipped(own, 27),
                StoredRows.withBitFlipped(own, -1),
                new Body(null, Arrays.copyOf(own.payload(), own.payload().length - 1), "k1"),
                new Body(null, new byte[0], "k1"),
                new Body(null, own.payload(), "k9"),
                new Body(null, "forged".getBytes(UTF_8), null),
                first)) {
            rows.tamper(Section.MESSAGES, id, body -> forged);

            assertFails(() -> log(cache), id, "tampered");
            assertFails(() -> cache.get(id), id, "tampered");
        }
        rows.tamper(Section.MESSAGES, id, body -> own);
        assertLog(cache, "first", "second");
    }

    @Test
    void aTamperedScheduleOrDeliveryIsSetAsideAndTheOthersGoOn() {
        TopicCache cache = nodeWith("k1");
        List<Draft> due = drafts("later", List.of("a", "b", "c"));
        List<Draft> sent = drafts("t", List.of("x", "y"));
        cache.schedules().addAll(due, clock.instant());
        cache.publishAll(sent);
        UnaryOperator<Body> flip = body -> StoredRows.withBitFlipped(body, -1);
        StoredRows rows = rows();
        rows.tamper(Section.WAITING, due.get(1).id(), flip);
        rows.tamper(Section.MESSAGES, sent.get(0).id(), flip);

        cache.admin().runDueWork();

        assertEquals(List.of("a", "c"), texts(cache.replay(Topics.of("later"), Since.all())));
        assertEquals(
                List.of(due.get(1).id()),
                cache.schedules().listSetAside(10, null).items().stream()
                        .map(ScheduledMessage::id)
                        .toList());
        assertEquals(
                List.of("y"),
                cache.consumers().open("c", T).fetch(10, SECOND).stream()
                        .map(delivery -> delivery.message().text())
                        .toList());
        DeadLetter letter =
                cache.consumers().deadLetters().read("c", 10, null).items().get(0);
        assertFails(letter::message, sent.get(0).id(), "tampered");
        assertEquals(Set.of("k1"), rows.keyIds());
    }
}
