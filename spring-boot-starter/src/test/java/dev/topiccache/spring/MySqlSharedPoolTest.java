package dev.topiccache.spring;

import dev.topiccache.testing.TestMySql;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.springframework.context.ConfigurableApplicationContext;

/** MySQL or MariaDB through the other's driver and the application's own pool, with auto-commit off and plain JDBC. */
@Tag("external")
class MySqlSharedPoolTest extends ShopSuite {
    @Override
    ConfigurableApplicationContext start(Path folder) {
        TestMySql database = TestMySql.shared().newDatabase();
        database.sql().execute("CREATE TABLE shop_order (id varchar(100) PRIMARY KEY)");
        return Shop.start(
                "spring.datasource.url=" + database.withOtherDriver().url(),
                "spring.datasource.hikari.auto-commit=false",
                "topiccache.share-pool=true",
                "spring.flyway.enabled=false",
                "spring.autoconfigure.exclude=" + Shop.JPA);
    }
}
