package dev.topiccache.mysql;

import dev.topiccache.testing.MySqlProcess;
import dev.topiccache.testing.Programs;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The server's own command-line programs, as an operator uses them. */
final class Clients {
    private Clients() {}

    /** Returns a dump of the database. */
    static String dump(MySqlTestDatabase place, String... options) {
        List<String> command = command(MySqlProcess.tool("mysqldump", "mariadb-dump"), place);
        command.addAll(List.of("--single-transaction", "--hex-blob"));
        command.addAll(MySqlProcess.isMariaDb() ? List.of() : List.of("--set-gtid-purged=OFF"));
        command.addAll(List.of(options));
        return Programs.run(command);
    }

    /** Runs {@code mysql < script}. */
    static void load(MySqlTestDatabase place, Path script) {
        List<String> command = new ArrayList<>(List.of(
                "sh", "-c", "exec \"$@\" < \"$0\"", script.toAbsolutePath().toString()));
        command.addAll(command(MySqlProcess.tool("mysql", "mariadb"), place));
        Programs.run(command);
    }

    private static List<String> command(Path program, MySqlTestDatabase place) {
        return new ArrayList<>(List.of(
                "env",
                "MYSQL_PWD=" + parameter(place, "password"),
                program.toString(),
                "--no-defaults",
                "--protocol=TCP",
                MySqlProcess.isMariaDb() ? "--default-character-set=utf8mb4" : "--get-server-public-key",
                "--host=" + place.database().host(),
                "--port=" + place.database().port(),
                "--user=" + parameter(place, "user"),
                place.database().database()));
    }

    private static String parameter(MySqlTestDatabase place, String name) {
        return place.address().replaceFirst(".*[?&]" + name + "=([^&]*).*|.*", "$1");
    }
}
