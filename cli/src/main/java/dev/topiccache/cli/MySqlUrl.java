package dev.topiccache.cli;

import dev.topiccache.TopicCacheException;
import dev.topiccache.mysql.MySqlStore;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import picocli.CommandLine.TypeConversionException;

/**
 * A JDBC URL for Connector/J or for MariaDB's driver. No error quotes it, as it may hold a password.
 *
 * @param place all that comes before the options
 * @param options each as NAME=VALUE
 */
record MySqlUrl(String place, List<String> options) {
    static final String MYSQL = "jdbc:mysql:";
    static final String MARIADB = "jdbc:mariadb:";
    /** The command's own option, which the drivers ignore. */
    static final String UNFLUSHED = "allowUnflushedCommits";

    private static final Pattern DATABASE = Pattern.compile("//[^/]*/([^/]+)$");

    /** The options that matter most, by their names in lower case and without hyphens or underscores. */
    private static final Map<String, String> SPELLINGS = Map.of(
            "user", "user",
            "username", "user",
            "password", "password",
            "pwd", "password",
            "sslmode", "sslMode",
            "allowunflushedcommits", UNFLUSHED);

    /** Takes one of the two schemes, and what was typed after it. */
    static MySqlUrl parse(String scheme, String rest) {
        String[] parts = rest.split("\\?", 2);
        MySqlUrl url = new MySqlUrl(scheme + parts[0], parts.length == 1 ? List.of() : List.of(parts[1].split("&")));
        url.options.forEach(MySqlUrl::check);
        try {
            // The store judges the URL's form, without connecting and without quoting it.
            MySqlStore.Builder unused = MySqlStore.builder(url.text());
        } catch (IllegalArgumentException e) {
            throw new TypeConversionException(e.getMessage());
        }
        return url;
    }

    /** The drivers ignore an option that they do not know, and would then use another database or no TLS. */
    private static void check(String option) {
        String name = option.split("=", 2)[0];
        String plain = name.strip().toLowerCase(Locale.ROOT).replaceAll("^amp;|[-_]", "");
        String meant = SPELLINGS.getOrDefault(plain, name);
        if (!meant.equals(name)) {
            throw new TypeConversionException("the URL's option " + name + " must be written " + meant);
        }
        if (plain.equals("schema") || plain.equals("currentschema")) {
            throw new TypeConversionException(
                    "MySQL's drivers have no option " + name + "; name the database after the host");
        }
        if (name.equals(UNFLUSHED) && !option.matches(UNFLUSHED + "=(true|false)")) {
            throw new TypeConversionException(UNFLUSHED + " must be true or false");
        }
    }

    String text() {
        return options.isEmpty() ? place : place + "?" + String.join("&", options);
    }

    Optional<String> database() {
        return DATABASE.matcher(place).results().findFirst().map(match -> match.group(1));
    }

    boolean allowsUnflushedCommits() {
        return options.contains(UNFLUSHED + "=true");
    }

    MySqlUrl without(String name) {
        return new MySqlUrl(
                place,
                options.stream()
                        .filter(option -> !option.startsWith(name + "="))
                        .toList());
    }

    /** The jar lacks Connector/J. MariaDB's driver does not stand in unasked, as it has other defaults for TLS. */
    void requireDriver() {
        try {
            DriverManager.getDriver(text());
        } catch (SQLException e) {
            throw new TopicCacheException("this jar has only MariaDB's driver, which also talks to MySQL. Write "
                    + MARIADB + " for " + MYSQL + ", with sslMode=verify-full or sslMode=trust for TLS."
                    + " Or put Connector/J beside topiccache.jar, named mysql-connector-j.jar");
        }
    }

    @Override
    public String toString() {
        return "MySqlUrl";
    }
}
