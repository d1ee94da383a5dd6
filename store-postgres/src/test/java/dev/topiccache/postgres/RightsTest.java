package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.StoreMove;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.MessageStore;
import dev.topiccache.spi.SettingsTable;
import dev.topiccache.testing.TestPostgres;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Future;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Missing rights are named before they do harm. */
class RightsTest extends NodeFixture {
    private final TestPostgres server = Observed.SERVER.database();
    private final PostgresSchema schema = PostgresSchema.createIn(server);
    private final String role = schema.name();

    /** Opens the store as a role that has all that serving needs, except for what is revoked. */
    private MessageStore openWithout(String... revoked) {
        schema.migrateByHand();
        schema.sql()
                .execute(
                        "CREATE ROLE " + role + " LOGIN PASSWORD '" + server.password() + "'",
                        "GRANT USAGE ON SCHEMA " + role + " TO " + role,
                        "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA " + role + " TO " + role,
                        "CREATE TABLE topiccache_history_of_the_host ()");
        Stream.of(revoked).forEach(right -> schema.sql().execute("REVOKE " + right + " FROM PUBLIC, " + role));
        return closing(schema.at(server.url().replace("user=" + server.user(), "user=" + role))
                .openValidateOnly());
    }

    @Test
    void servingNeedsNoSequenceAndNoTableOfTheHosts() {
        TopicCache cache = manualNode(openWithout());

        Await.equal(Optional.empty(), () -> cache.admin().health().problem());
    }

    @Test
    void theTriggerWithItsOwnersRightsRefusesATableOfAnotherSchema() {
        schema.migrateByHand();

        assertThatThrownBy(() -> schema.sql()
                        .execute(
                                "CREATE TEMPORARY TABLE topiccache_tally (xid xid8, waiting bigint, touched bigint)",
                                "CREATE TEMPORARY TABLE foreign_rows (n int)",
                                "CREATE TRIGGER borrowed AFTER DELETE ON foreign_rows REFERENCING OLD TABLE AS gone"
                                        + " EXECUTE FUNCTION topiccache_note()",
                                "DELETE FROM foreign_rows"))
                .hasStackTraceContaining("only the tables of its own schema");
    }

    @Test
    void aMigrationPassesOnTheGrantsAndSaysWhoMustRunIt() {
        String url = server.url().replace("user=" + server.user(), "user=" + role);
        schema.sql()
                .execute(
                        PostgresServer.SCRIPTS.get(0),
                        "CREATE ROLE " + role + " LOGIN PASSWORD '" + server.password() + "'",
                        "GRANT USAGE ON SCHEMA " + role + " TO " + role,
                        "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA " + role + " TO " + role,
                        "REVOKE EXECUTE ON ALL ROUTINES IN SCHEMA " + role + " FROM PUBLIC",
                        "GRANT EXECUTE ON ALL ROUTINES IN SCHEMA " + role + " TO " + role);
        String grants = "SELECT proowner, proacl FROM pg_proc WHERE oid = 'topiccache_append'::regproc";
        List<String> before = schema.sql().rows(grants);
        assertThatThrownBy(schema.at(url)::open).hasMessageContainingAll("migrate", "Its owner can");

        schema.open().close();

        assertThat(schema.sql().rows(grants)).isEqualTo(before);
        TopicCache cache = manualNode(schema.at(url).open());
        assertThat(cache.publish("t", "m").sequence()).isEqualTo(1);
        // This reads one of the new tables, and health asks for the rights on all of them.
        assertThat(cache.admin().stats().waiting()).isZero();
        Await.equal(Optional.empty(), () -> cache.admin().health().problem());
    }

    @Test
    void aCallOfFormatOneThatWaitsBehindTheMigrationSucceeds() throws SQLException {
        schema.sql().execute(PostgresServer.SCRIPTS.get(0));
        String append = """
        CALL topiccache_append('{ID}', '{t}', '{0}', '{60000000}', '{9223372036854775807}', '{}', '{}', '{""}', '{}', '{}',
            '{}', '{}', current_schema(), 1, 'channel', 'node:', NULL, 1, 0, 9223372036854775807, '', '', '', NULL, NULL)""";
        try (Connection migrating = schema.sql().connect();
                Statement statement = migrating.createStatement()) {
            migrating.setAutoCommit(false);
            statement.execute(PostgresServer.SCRIPTS.get(1));
            Future<List<String>> waiting = inBackground(() -> schema.sql().rows(append.replace("ID", "first")));
            Await.equal(
                    1L,
                    () -> schema.sql()
                            .number(
                                    "SELECT count(*) FROM pg_locks WHERE NOT granted AND relation = 'topiccache_totals'::regclass"));
            migrating.commit();
            assertThat(Await.result(waiting)).hasSize(1);
        }
        assertThat(schema.sql().rows(append.replace("ID", "second"))).hasSize(1);
        assertThat(schema.sql().rows("SELECT id FROM topiccache_messages ORDER BY sequence"))
                .containsExactly("first", "second");
    }

    @Test
    void healthNamesEachRightThatIsMissing() {
        TopicCache cache = manualNode(openWithout(
                "INSERT, DELETE ON topiccache_messages",
                "UPDATE ON topiccache_totals",
                "EXECUTE ON ROUTINE topiccache_append"));

        Await.asserted(() -> assertThat(cache.admin().health().problem().orElse(""))
                .endsWith(
                        "the role lacks INSERT, DELETE on table topiccache_messages; UPDATE on table topiccache_totals;"
                                + " EXECUTE on routine topiccache_append"));
        assertThat(cache.admin().health().writable()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"true, UPDATE", "false, SELECT or USAGE"})
    void aMoveChecksBothStoresBeforeItChangesEither(boolean asDestination, String right) {
        MessageStore limited = openWithout();
        MessageStore other = closing(PostgresSchema.createIn(server).open());
        StoreMove move = asDestination ? StoreMove.between(other, limited) : StoreMove.between(limited, other);
        List<SettingsTable.Settings> before =
                List.of(limited.settings().read(), other.settings().read());

        assertThatThrownBy(move::run)
                .hasMessageEndingWith(
                        "the role lacks %1$s on sequence topiccache_letters_letter_seq;"
                                + " %1$s on sequence topiccache_waiting_position_seq",
                        right);
        assertThat(List.of(limited.settings().read(), other.settings().read())).isEqualTo(before);

        schema.sql()
                .execute("GRANT " + (asDestination ? "UPDATE" : "USAGE") + " ON ALL SEQUENCES IN SCHEMA " + role
                        + " TO " + role);
        move.run();
    }
}
