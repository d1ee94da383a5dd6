package dev.topiccache.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.topiccache.TopicCache;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

class StoreLocationTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            topics.db                            | topics.db
            my data/100%25.db                    | my data/100%25.db
            ./sqlite:what?a=b                    | ./sqlite:what?a=b
            jdbc:sqlite:topics.db                | topics.db
            JDBC:SQLite:/var/topics.db           | /var/topics.db
            jdbc:sqlite:file:topics.db           | topics.db
            jdbc:sqlite:file:my%20data/a+b.db    | my data/a+b.db
            jdbc:sqlite:file:///var/topics.db    | /var/topics.db
            file:/var/topics.db                  | /var/topics.db
            ' jdbc:sqlite:topics.db '            | topics.db
            """)
    void namesTheFileThatTheDriverWouldOpen(String text, String file) {
        assertThat(convert(text)).isEqualTo(new SqliteLocation(Path.of(file)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            jdbc:sqlite:topics.db?busy_timeout=5000     | takes no options
            jdbc:sqlite:file:topics.db?mode=ro          | takes no options
            topics.db?journal_mode=WAL                  | takes no options
            jdbc:sqlite::memory:                        | give the path
            jdbc:sqlite:file::memory:                   | give the path
            :memory:                                    | give the path
            jdbc:sqlite:                                | give the path
            jdbc:sqlite:file://host/topics.db           | give the path
            jdbc:sqlite:file:topics.db#part             | give the path
            sqlite:topics.db                            | give the path
            postgresql:app                              | give the path
            postgresql+psycopg://app:s3cret@host/app    | give the path
            localhost:5432/app                          | give the path
            127.0.0.1:5432/app                          | give the path
            host=localhost password=s3cret              | give the path
            "jdbc:postgresql://host/app"                | give the path
            ~/topics.db                                 | did not expand
            jdbc:postgresql://app:s3cret@host/app       | ?user=NAME&password=
            jdbc:postgresql://host/app?schema=events    | has no option schema
            jdbc:postgresql://host/app?currentschema=a  | has no option currentschema; write currentSchema
            jdbc:postgresql://host/app?password=a&s3cret | write & in a value as %26
            mysql://app:s3cret@host/app                 | jdbc:mysql:
            jdbc:mysql://app:s3cret@host/app            | not of the form
            jdbc:mysql://app:s3cret/x?y@host/app        | not of the form
            jdbc:mariadb:app                            | not of the form
            jdbc:mariadb://host:99999/app               | not of the form
            jdbc:mysql://host/app;password=s3cret       | ?user=name&password=
            jdbc:mysql://host/app&password=s3cret       | ?user=name&password=
            jdbc:mysql://host/app?user=a;password=s3cret | ?user=name&password=
            jdbc:mysql://host/app?password=s3cret%      | write % as %25
            jdbc:mysql://host/app?user=a&amp;password=s3cret | must be written password
            jdbc:mysql://host/app?username=a            | must be written user
            jdbc:mariadb://host/app?ssl-mode=REQUIRED   | must be written sslMode
            jdbc:mysql://host/app?currentSchema=events  | name the database after the host
            jdbc:mysql://host/app?allowUnflushedCommits=yes | true or false
            """)
    void refusesWhatWouldOpenAnotherStore(String text, String cause) {
        assertThatThrownBy(() -> convert(text))
                .isInstanceOf(TypeConversionException.class)
                .hasMessageContaining(cause)
                .hasMessageNotContaining("s3cret");
    }

    @Test
    void keepsAPostgresUrlWithItsOptions() {
        String url = "jdbc:postgresql://a,b:5433/app?user=me@example.org&ssl&currentSchema=events";

        assertThat(convert(" " + url + "\r")).isEqualTo(new PostgresLocation(url, Optional.empty()));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "jdbc:mysql://a,b:3307/app?user=me@example.org&useUnicode=true&serverTimezone=Europe/Paris",
                "jdbc:mysql://address=(host=a)(port=3306)/app",
                "jdbc:mariadb:sequential://[::1]:3306,db-2.example.org/my-app?password=a?b=c",
                "jdbc:mariadb:///app?localSocket=/run/mysqld/mysqld.sock"
            })
    void keepsAMySqlUrlWithItsOptions(String url) {
        assertThat(convert(" " + url.replace("jdbc:m", "JDBC:M") + "\r").address())
                .isEqualTo(url);
    }

    @Test
    void aHostsTransactionHoldsTheFilesWriteLockFromItsStart(@TempDir Path folder) throws SQLException {
        Path file = folder.resolve("my orders.db");
        StoreLocation location = convert(file.toString());
        TopicCache.open(location.open()).close();

        try (Connection host = location.connect();
                Connection other = DriverManager.getConnection("jdbc:sqlite:" + file + "?busy_timeout=0");
                Statement statement = other.createStatement()) {
            host.setAutoCommit(false);

            assertThatThrownBy(() -> statement.execute("BEGIN IMMEDIATE")).hasMessageContaining("SQLITE_BUSY");
        }
    }

    private static StoreLocation convert(String text) {
        return new StoreLocation.Converter().convert(text);
    }
}
