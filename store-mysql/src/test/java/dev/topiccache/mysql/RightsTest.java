package dev.topiccache.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.TopicCache;
import dev.topiccache.testing.MySqlProcess;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testkit.RecordingSubscriber;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** The manual's privileges are enough on a server with a binary log, and health names one that is missing. */
class RightsTest extends ServerFixture {
    private final TestMySql admin = server().database().newDatabase();
    private final String name = admin.database();

    @Test
    void creatingNeedsNoGlobalPrivilege() {
        assertThat(admin.sql().number("SELECT @@log_bin + 0")).isEqualTo(1);

        useEverything(manualNode(MySqlStore.open(
                login(admin, TO_RUN + ", CREATE, CREATE ROUTINE").url())));
    }

    @Test
    void runningNeedsOnlyTheRightsToDataWhichARoleMayBring() {
        TestMySql database = login(withStore(admin), "USAGE");
        admin.sql()
                .execute(
                        "CREATE ROLE role_" + name,
                        "GRANT " + TO_RUN + " ON " + name + ".* TO role_" + name,
                        "GRANT role_" + name + " TO " + name,
                        "SET DEFAULT ROLE role_" + name + (MySqlProcess.isMariaDb() ? " FOR " : " TO ") + name);
        TopicCache cache = node(MySqlStore.open(database.url()));

        useEverything(cache);

        assertThat(cache.admin().health().jobs().stream().flatMap(job -> job.lastError().stream()))
                .isEmpty();
    }

    @Test
    void lookingNeedsOnlySelect() {
        TopicCache writer = manualNode(MySqlStore.open(admin.url()));
        writer.publish("t", "first");
        TopicCache reader =
                node(MySqlStore.builder(login(admin, "SELECT").url()).readOnly().open());
        RecordingSubscriber subscriber = follow(reader);

        writer.publish("t", "second");

        assertThat(subscriber.awaitTexts(2)).containsExactly("first", "second");
        assertThat(reader.admin().stats().messages()).isEqualTo(2);
        assertThat(reader.admin().topics("", 10, null).items()).hasSize(1);
        assertThat(reader.admin().health().reachable()).isTrue();
        assertThatThrownBy(() -> reader.publish("t", "refused")).hasMessageContaining("read");
    }

    @Test
    void eachMissingRightIsNamed() throws SQLException {
        TestMySql database = login(withStore(admin), "USAGE");
        List<String> rights = new ArrayList<>();
        for (String table : admin.sql().rows("SHOW TABLES")) {
            Stream.of("SELECT", "INSERT", "UPDATE", "DELETE").forEach(right -> rights.add(right + " ON " + table));
        }
        admin.sql()
                .rows("SELECT routine_name FROM information_schema.routines WHERE routine_schema = database()")
                .forEach(routine -> rights.add("EXECUTE ON PROCEDURE " + routine));
        Connection granting = closing(admin.sql().connect());
        for (String right : rights) {
            Sql.execute(granting, "GRANT " + right + " TO " + name);
        }
        MySqlStore store = MySqlStore.open(database.url());
        TopicCache cache = manualNode(store);

        for (String right : rights) {
            Sql.execute(granting, "REVOKE " + right + " FROM " + name);
            List<String> words = List.of(right.split(" "));
            assertThatThrownBy(store::checkWritable, right)
                    .message()
                    .as(right)
                    .containsIgnoringCase(words.get(0))
                    .contains(last(words));
            Sql.execute(granting, "GRANT " + right + " TO " + name);
        }

        assertThat(cache.admin().health().problem()).isEmpty();
        Sql.execute(granting, "REVOKE DELETE ON topiccache_keys FROM " + name);
        assertThat(cache.admin().health().problem().orElseThrow()).contains("DELETE", "topiccache_keys");
    }
}
