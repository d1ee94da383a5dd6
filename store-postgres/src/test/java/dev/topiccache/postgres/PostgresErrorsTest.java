package dev.topiccache.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.topiccache.Draft;
import dev.topiccache.PublishException;
import dev.topiccache.Receipt;
import dev.topiccache.TopicCache;
import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.server.ServerErrors.Verdict;
import dev.topiccache.testing.PostgresCluster;
import dev.topiccache.testing.Sql;
import dev.topiccache.testing.suite.NodeFixture;
import dev.topiccache.testkit.Await;
import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class PostgresErrorsTest extends NodeFixture {
    private static final PostgresErrors ERRORS = new PostgresErrors(failure -> false);

    @ParameterizedTest
    @CsvSource({
        "08001, true, TRANSIENT, TRANSIENT",
        "08003, true, TRANSIENT, IN_DOUBT",
        "08006, true, TRANSIENT, IN_DOUBT",
        "08P01, true, TRANSIENT, IN_DOUBT",
        "57P01, true, TRANSIENT, IN_DOUBT",
        "57P02, true, TRANSIENT, IN_DOUBT",
        "57P04, true, TRANSIENT, IN_DOUBT",
        "57P05, true, TRANSIENT, IN_DOUBT",
        "25P03, true, TRANSIENT, IN_DOUBT",
        "57P03, true, TRANSIENT, TRANSIENT",
        "25006, true, TRANSIENT, TRANSIENT",
        "53300, true, TRANSIENT, TRANSIENT",
        "53100, false, TRANSIENT, TRANSIENT",
        "57014, false, TRANSIENT, TRANSIENT",
        "55P03, false, TRANSIENT, TRANSIENT",
        "40001, false, TRANSIENT, TRANSIENT",
        "40P01, false, TRANSIENT, TRANSIENT",
        "22021, false, REFUSED, REFUSED",
        "54000, false, REFUSED, REFUSED",
        "08004, false, PERMANENT, PERMANENT",
        "28P01, false, PERMANENT, PERMANENT",
        "3D000, false, PERMANENT, PERMANENT",
        "42501, false, PERMANENT, PERMANENT",
        "0A000, false, PERMANENT, PERMANENT"
    })
    void aCodeDecidesAboutTheConnectionAndTheStep(
            String state, boolean discard, StoreException.Kind before, StoreException.Kind whileCommitting) {
        SQLException error = new SQLException("in any language", state);

        assertThat(ERRORS.classify(error).spoilsConnection()).isEqualTo(discard);
        assertThat(ERRORS.translate(error, false).kind()).isEqualTo(before);
        assertThat(ERRORS.translate(error, true).kind()).isEqualTo(whileCommitting);
    }

    @Test
    void codesAreFoundBehindWrappersAndInCycles() {
        SQLException batch = new SQLException("no code");
        SQLException inner = new SQLException("read-only", "25006", batch);
        batch.setNextException(inner);

        assertThat(ERRORS.classify(batch)).isEqualTo(Verdict.WRONG_SERVER);
        assertThat(ERRORS.classify(new SQLException("pool", null, new SQLException("", "28P01"))))
                .isEqualTo(Verdict.PERMANENT);
        assertThat(ERRORS.classify(new SQLTransientConnectionException("no connection in time")))
                .isEqualTo(Verdict.CONNECTION_LOST);
    }

    @Test
    void aSessionThatAStandbyEndedOverAConflictIsDiscarded() {
        SQLException fatal = new SQLException("terminating connection", "40001");
        fatal.setNextException(new SQLException("I/O error", "08006"));

        assertThat(ERRORS.classify(fatal)).isEqualTo(Verdict.CONNECTION_LOST);
    }

    @Test
    void anUnsupportedFeatureMeansFailoverOnlyWhenItIsAboutRecovery() throws SQLException {
        Connection standby = closing(
                closing(closing(PostgresCluster.create()).standby()).sql().connect());

        SQLException recovery =
                catchThrowableOfType(SQLException.class, () -> Sql.execute(standby, "SET transaction_read_only = off"));
        SQLException other = catchThrowableOfType(
                SQLException.class, () -> Sql.execute(standby, "SELECT * FROM elsewhere.public.t"));

        assertThat(List.of(recovery.getSQLState(), other.getSQLState())).containsExactly("0A000", "0A000");
        assertThat(ERRORS.classify(recovery)).isEqualTo(Verdict.WRONG_SERVER);
        assertThat(ERRORS.classify(other)).isEqualTo(Verdict.PERMANENT);
    }

    @Test
    void aMessageThatTheServerRefusesFailsAloneAndIsNotQuoted() {
        PostgresSchema schema = PostgresSchema.create();
        TopicCache cache = manualNode(schema.with("logServerErrorDetail=true").open());
        schema.sql().execute("ALTER TABLE topiccache_messages ADD CHECK (topic <> 'bad')");

        List<CompletableFuture<Receipt>> receipts = Stream.of(
                        Draft.of("t", "a"), Draft.of("bad", "secret"), Draft.of("t", "b"))
                .map(cache::publishAsync)
                .toList();

        PublishException failure = Await.failure(PublishException.class, receipts.get(1));
        assertThat(failure.outcome()).isEqualTo(PublishException.Outcome.NOT_STORED);
        assertThat(stackTrace(failure)).doesNotContain("secret", "736563726574");
        Await.result(receipts.get(2));
        assertThat(texts(cache)).containsExactly("a", "b");
    }
}
