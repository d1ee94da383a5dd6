package dev.topiccache.cli;

import dev.topiccache.TopicCacheException;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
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

    private static final String HOST = "(?:[\\w.-]*|\\[[\\w:.%]+])(?::\\d{1,5})?|(?:address=)?(?:\\([^()]*\\))+";
    private static final Pattern PLACE = Pattern.compile(
            "jdbc:\\w+:(?:\\w+:)?//(?:%1$s)(?:, *(?:%1$s))*(?:/(?<database>[^/;&=\\s]*))?".formatted(HOST));
    private static final Pattern BARE_PERCENT = Pattern.compile("%(?!\\p{XDigit}{2})");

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
        if (!PLACE.matcher(url.place).matches()) {
            throw new TypeConversionException("write the URL as " + scheme
                    + "//HOST:PORT/DATABASE?user=NAME&password=SECRET, with the login at its end");
        }
        if (scheme.equals(MYSQL) && BARE_PERCENT.matcher(rest).find()) {
            // Connector/J would quote what follows it.
            throw new TypeConversionException("write % in the URL as %25");
        }
        url.options.forEach(MySqlUrl::check);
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
        if (option.matches("(?is).*[?;,\\s]password=.*")) {
            // The server would quote it as a part of the user's name.
            throw new TypeConversionException("put & between the URL's options");
        }
    }

    String text() {
        return options.isEmpty() ? place : place + "?" + String.join("&", options);
    }

    Optional<String> database() {
        Matcher parts = PLACE.matcher(place);
        return Optional.ofNullable(parts.matches() ? parts.group("database") : null)
                .filter(name -> !name.isEmpty());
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
