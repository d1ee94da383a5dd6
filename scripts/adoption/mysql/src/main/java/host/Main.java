package host;

import dev.topiccache.mysql.MySqlStore;
import dev.topiccache.sql.Outbox;
import java.sql.Connection;
import java.sql.DriverManager;
import tour.Tour;

public final class Main {
    public static void main(String[] arguments) throws Exception {
        Tour.run(MySqlStore.open(arguments[0]), (cache, draft) -> {
            try (Connection connection = DriverManager.getConnection(arguments[0])) {
                connection.setAutoCommit(false);
                Outbox.of(cache).publish(connection, draft);
                connection.commit();
            }
        });
    }
}
