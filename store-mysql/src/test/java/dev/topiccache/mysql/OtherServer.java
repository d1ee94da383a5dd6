package dev.topiccache.mysql;

import dev.topiccache.testing.MySqlProcess;
import dev.topiccache.testing.TemporaryFolder;
import dev.topiccache.testing.TestMySql;

/** A second server, as a connection to the shared one reaches every database there. It starts at its first use. */
final class OtherServer {
    static final TestMySql SERVER =
            MySqlProcess.createIn(TemporaryFolder.fastestParent()).database();

    private OtherServer() {}

    /** Creates an empty database that has the name of one on the shared server. */
    static MySqlTestDatabase namesakeOf(MySqlTestDatabase place) {
        String name = place.database().database();
        SERVER.sql().execute("CREATE DATABASE " + name);
        return new MySqlTestDatabase(SERVER.in(name).url());
    }
}
