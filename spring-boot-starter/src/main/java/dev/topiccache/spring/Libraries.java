package dev.topiccache.spring;

import java.util.Arrays;
import org.springframework.util.ClassUtils;

/** Looks at the class path, where Spring Boot's version management has the last word. */
final class Libraries {
    private Libraries() {}

    static boolean has(String className) {
        return ClassUtils.isPresent(className, Libraries.class.getClassLoader());
    }

    static void requireStore(String className, String artifact) {
        requireJooq();
        if (!has(className)) {
            throw new SetupException(
                    "TopicCache's store for this database is not on the class path.",
                    "Add the dependency dev.topiccache:" + artifact + ".");
        }
    }

    private static void requireJooq() {
        try {
            Class.forName("org.jooq.Constants", false, Libraries.class.getClassLoader());
        } catch (UnsupportedClassVersionError e) {
            throw new SetupException(
                    "The jOOQ on the class path needs a newer Java than "
                            + Runtime.version().feature() + ".",
                    override("jooq.version", "3.19.40"));
        } catch (ClassNotFoundException e) {
            throw new SetupException("TopicCache's SQL stores need jOOQ.", "Do not exclude org.jooq:jooq.");
        }
    }

    static void requireSqliteDriver(String version) {
        int[] parts =
                Arrays.stream(version.split("\\D+")).mapToInt(Integer::parseInt).toArray();
        if (Arrays.compare(parts, new int[] {3, 51, 3}) < 0) {
            throw new SetupException(
                    "sqlite-jdbc " + version + " holds an SQLite that can lose commits.",
                    override("sqlite-jdbc.version", "3.54.1.0"));
        }
    }

    private static String override(String property, String version) {
        return "Spring Boot chooses this version. Set the build property %1$s to %2$s: <%1$s>%2$s</%1$s> in Maven, or ext['%1$s'] = '%2$s' in Gradle."
                .formatted(property, version);
    }
}
