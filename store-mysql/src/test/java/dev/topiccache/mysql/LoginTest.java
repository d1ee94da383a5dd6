package dev.topiccache.mysql;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import dev.topiccache.TopicCache;
import dev.topiccache.spi.StoreException;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testkit.FaultProxy;
import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Either driver works, and a mistake in the set-up fails at once, with its cause and without the password. */
class LoginTest extends ServerFixture {
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void eitherDriverWorks(boolean otherDriver) {
        TestMySql database = through(server().database().newDatabase(), otherDriver);

        useEverything(manualNode(MySqlStore.open(database.url())));
    }

    @ParameterizedTest
    @ValueSource(strings = {"jdbc:mysql:", "jdbc:mariadb:"})
    void aMissingDriverIsNamed(String scheme) throws Exception {
        List<URL> withoutDrivers = new ArrayList<>();
        for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
            if (!entry.matches(".*(mysql-connector-j|mariadb-java-client).*")) {
                withoutDrivers.add(Path.of(entry).toUri().toURL());
            }
        }
        ClassLoader loader =
                closing(new URLClassLoader(withoutDrivers.toArray(URL[]::new), ClassLoader.getPlatformClassLoader()));
        var open = loader.loadClass(MySqlStore.class.getName()).getMethod("open", String.class);

        assertThatThrownBy(() -> open.invoke(null, scheme + "//" + server().address() + "/app?password=hunter2"))
                .cause()
                .hasMessageContainingAll("com.mysql:mysql-connector-j", "org.mariadb.jdbc:mariadb-java-client")
                .hasMessageNotContaining("hunter2");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "//app:hunter2@HOST/app",
                "//app:hunter2/x@HOST/app",
                "//HOST/app;user=app;password=hunter2",
                "//HOST/app&password=hunter2",
                "//HOST/app?user=app?password=hunter2",
                "//HOST/app?user=app;Password=hunter2",
                "//HOST/app?user=app&password=x&hunter2!",
                "//HOST;password=hunter2",
                "//(host=127.0.0.1,password=hunter2)/app",
                "//127.0.0.1:port/app?password=hunter2",
                "//127.0.0.1:99999/app?password=hunter2",
                "//HOST/app?password=hunter2&sslMode=sometimes",
                "//HOST/app?password=hunter2&connectTimeout=soon",
                "odd://HOST/app?password=hunter2",
                "HOST/app?password=hunter2"
            })
    void aBadUrlIsRefusedWithoutItsPassword(String rest) {
        for (String scheme : List.of("jdbc:mysql:", "jdbc:mariadb:")) {
            assertThatThrownBy(() -> MySqlStore.open(scheme + rest.replace("HOST", server().address())))
                    .as(scheme)
                    .isInstanceOf(IllegalArgumentException.class)
                    .hasMessageContaining("URL")
                    .satisfies(failure -> assertThat(stackTrace(failure)).doesNotContain("hunter2"));
        }
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aWrongLoginLastsAndAnAbsentServerPasses(boolean otherDriver) {
        TestMySql database = login(through(server().database().newDatabase(), otherDriver), "SELECT");
        FaultProxy absent = closing(FaultProxy.to(server().port()));
        absent.refuse();

        assertFails(database.as(database.database(), "hunter2x").url(), StoreException.Kind.PERMANENT, "1045");
        assertFails(database.in("app").url(), StoreException.Kind.PERMANENT, "1044");
        assertFails(database.in("").url(), StoreException.Kind.PERMANENT, "no database");
        assertFails(database.url(), StoreException.Kind.PERMANENT, "CREATE command denied");
        assertFails(database.urlThrough(absent.port()), StoreException.Kind.TRANSIENT, "refused");
        assertFails(
                database.in("app").urlAt("127.0.0.1:" + absent.port() + "," + server().address()),
                StoreException.Kind.TRANSIENT,
                "refused");
    }

    private static void assertFails(String url, StoreException.Kind kind, String cause) {
        StoreException failure = catchThrowableOfType(StoreException.class, () -> MySqlStore.open(url));
        assertThat(failure).hasMessageContaining(cause);
        assertThat(failure.kind()).isEqualTo(kind);
        assertThat(stackTrace(failure)).doesNotContain("hunter2");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void credentialsServeAUrlThatNamesNone(boolean otherDriver) {
        TestMySql database = login(through(server().database().newDatabase(), otherDriver), "ALL");
        server().sql().execute("ALTER USER " + database.database() + " IDENTIFIED BY 'a&b%c'");
        String url = database.url().replaceFirst("user=\\w+&password=\\w+&", "");

        TopicCache cache = manualNode(MySqlStore.builder(url)
                .credentials(database.database(), "a&b%c")
                .open());

        assertThat(cache.publish("t", "m").sequence()).isEqualTo(1);
    }
}
