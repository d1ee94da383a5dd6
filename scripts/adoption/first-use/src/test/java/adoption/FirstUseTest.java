package adoption;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.testing.Programs;
import dev.topiccache.testing.TestMySql;
import dev.topiccache.testing.TestPostgres;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

class FirstUseTest {
    private static final String IN_EVERY_HOST = "topiccache-core slf4j-api slf4j-simple jspecify cron-utils";
    private static final String SQL = "topiccache-store-sql jooq r2dbc-spi reactive-streams";
    // A host whose logger shows INFO sees the pool that a store opens for a URL start and stop.
    private static final String POOL_NOTICE = "\\[[\\w-]+] INFO com\\.zaxxer\\.hikari\\.\\S+ - topiccache-.*";

    @TempDir
    Path folder;

    @ParameterizedTest
    @CsvSource({
        "memory, topiccache-store-memory",
        "sqlite, topiccache-store-sqlite sqlite-jdbc " + SQL,
        "postgres, topiccache-store-postgres postgresql checker-qual HikariCP " + SQL,
        // The host has asked for the drivers, and Connector/J for protobuf.
        "mysql, topiccache-store-mysql mariadb-java-client mysql-connector-j protobuf-java HikariCP " + SQL
    })
    void aHostGetsOnlyWhatItsStoreNeeds(String store, String artifacts) throws IOException {
        assertThat(dependencies(store).stream()
                        .filter(entry -> entry.endsWith(".jar"))
                        .map(jar -> Path.of(jar)
                                .getParent()
                                .getParent()
                                .getFileName()
                                .toString()))
                .containsExactlyInAnyOrder((IN_EVERY_HOST + " " + artifacts).split(" "));
    }

    static Stream<Arguments> launches() {
        List<Arguments> launches = new ArrayList<>();
        for (String property : List.of("java.home", "newer.jdk")) {
            for (String store : List.of("memory", "sqlite", "postgres", "mysql")) {
                if (System.getProperty(property) != null) {
                    launches.add(Arguments.of(store, false, Path.of(System.getProperty(property))));
                    launches.add(Arguments.of(store, true, Path.of(System.getProperty(property))));
                }
            }
        }
        return launches.stream();
    }

    @ParameterizedTest(name = "{0}, module path {1}, {2}")
    @MethodSource("launches")
    void aHostPrintsItsOwnLinesAndNoBannerOrWarning(String store, boolean modules, Path jdk) throws IOException {
        // Each driver gets one kind of path on this JDK, and the other kind on the newer one.
        boolean connectorJ = modules == jdk.equals(Path.of(System.getProperty("java.home")));
        List<String> jars = new ArrayList<>(dependencies(store));
        jars.removeIf(jar -> jar.contains(connectorJ ? "mariadb-java-client" : "mysql-connector-j"));
        String path = target(store).resolve("classes") + File.pathSeparator + String.join(File.pathSeparator, jars);
        List<String> command = new ArrayList<>(List.of(jdk.resolve("bin/java").toString(), "-XX:TieredStopAtLevel=1"));
        if (store.equals("sqlite") && warnsOfNativeCode(jdk)) {
            command.add("--enable-native-access=" + (modules ? "org.xerial.sqlitejdbc" : "ALL-UNNAMED"));
        }
        command.addAll(modules ? List.of("-p", path, "-m", "host/host.Main") : List.of("-cp", path, "host.Main"));
        command.add(
                switch (store) {
                    case "postgres" -> TestPostgres.shared().newDatabase().url();
                    case "mysql" -> newMySqlUrl(connectorJ);
                    default -> folder.resolve("topics.db").toString();
                });

        assertThat(Programs.run(command).lines().filter(line -> !line.matches(POOL_NOTICE)))
                .containsExactly(
                        "module: " + (modules ? "dev.topiccache." + store : null),
                        "missed: paid",
                        "live: reminded",
                        "live: shipped",
                        "acknowledged: created true");
    }

    private static String newMySqlUrl(boolean connectorJ) {
        TestMySql database = TestMySql.shared().newDatabase();
        return (database.url().startsWith("jdbc:mysql:") == connectorJ ? database : database.withOtherDriver()).url();
    }

    private static boolean warnsOfNativeCode(Path jdk) throws IOException {
        String release = Files.readString(jdk.resolve("release"));
        return Integer.parseInt(release.replaceFirst("(?s).*\\bJAVA_VERSION=\"(\\d+).*", "$1")) >= 24;
    }

    private static List<String> dependencies(String store) throws IOException {
        return List.of(Files.readString(target(store).resolve("classpath")).split(File.pathSeparator));
    }

    private static Path target(String store) {
        return Path.of("..", store, "target").toAbsolutePath();
    }
}
