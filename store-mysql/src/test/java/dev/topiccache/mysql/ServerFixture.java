package dev.topiccache.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Draft;
import dev.topiccache.Since;
import dev.topiccache.TopicCache;
import dev.topiccache.Topics;
import dev.topiccache.testing.MySqlProcess;
import dev.topiccache.testing.TemporaryFolder;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import java.time.Duration;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** For tests that need a server on loopback, whose settings they may change. */
abstract class ServerFixture extends NodeFixture {
    static final Duration SECOND = Duration.ofSeconds(1);
    static final String TO_RUN = "SELECT, INSERT, UPDATE, DELETE, EXECUTE";

    /** One server with a binary log for all of these tests, which run one after the other. */
    static MySqlProcess server() {
        return Started.SERVER;
    }

    static MySqlProcess newServer(String... options) {
        return MySqlProcess.createIn(
                TemporaryFolder.fastestParent(),
                Stream.concat(Stream.of("--log-bin=binlog"), Stream.of(options)).toArray(String[]::new));
    }

    /** Changes a global variable until the result is closed, at the latest after the test. */
    final AutoCloseable set(String variable, String value) {
        String former = server().sql().text("SELECT concat(@@global." + variable + ")");
        String literal = former.matches("\\d+") ? former : "'" + former + "'";
        server().sql().execute("SET GLOBAL " + variable + " = " + value);
        return closing(() -> server().sql().execute("SET GLOBAL " + variable + " = " + literal));
    }

    /** The database through a new login, which is named after it and has only some privileges. */
    static TestMySql login(TestMySql database, String privileges) {
        String name = database.database();
        database.sql()
                .execute(
                        "CREATE USER " + name + " IDENTIFIED BY 'hunter2'",
                        "GRANT " + privileges + " ON " + name + ".* TO " + name);
        return database.as(name, "hunter2");
    }

    static TestMySql withStore(TestMySql database) {
        MySqlStore.open(database.url()).close();
        return database;
    }

    static TestMySql through(TestMySql database, boolean otherDriver) {
        return otherDriver ? database.withOtherDriver() : database;
    }

    /** The ids of the other sessions in a database. */
    static List<String> sessions(TestMySql database) {
        return database.in("app")
                .sql()
                .rows("SELECT id FROM information_schema.processlist WHERE db = '" + database.database() + "'");
    }

    static void killSessions(TestMySql database) {
        for (String id : sessions(database)) {
            try {
                database.in("app").sql().execute("KILL " + id);
            } catch (IllegalStateException e) {
                assertThat(e).as("only one that has left is spared").hasMessageContaining("Unknown thread");
            }
        }
    }

    /** What a payload looks like on the wire. */
    static String onWire(String text) {
        return HexFormat.of().formatHex(text.getBytes(UTF_8));
    }

    /** Runs each kind of the store's transactions once. */
    static void useEverything(TopicCache cache) {
        cache.publish(Draft.of("all.state", "first").withIdempotencyKey("k").withExpectedSequence(0));
        cache.schedules().add(Draft.of("all.later", "second").withScheduleKey("k"), Duration.ZERO);
        cache.admin().runDueWork();
        Topics all = Topics.matching("all.>");
        Await.equal(List.of("first", "second"), () -> texts(cache.replay(all, Since.all())));
        var consumer = cache.consumers().open("workers", all);
        assertThat(consumer.fetch(1, Await.PATIENCE).get(0).ack()).isTrue();
        cache.admin().updateRetention(retention -> retention.withDefaultAge(Duration.ofDays(3)));
        assertThat(cache.admin().purge(all)).isEqualTo(2);
        assertThat(cache.admin().stats().published()).isPositive();
        assertThat(cache.admin().health().problem()).isEmpty();
    }

    private static final class Started {
        static final MySqlProcess SERVER = newServer();
    }
}
