package dev.topiccache.cli;

import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.postgresql.PGProperty;
import picocli.CommandLine.TypeConversionException;

/**
 * Reads the name of a store. Almost any text is a legal file name, so a mistyped URL would open a new, empty SQLite
 * file. Text that looks like anything but a path is therefore refused, and never quoted: it may hold a password.
 */
final class StoreSyntax {
    private static final String POSTGRES = "jdbc:postgresql:";
    private static final String SQLITE = "jdbc:sqlite:";
    private static final String FILE = "file:";

    /** A scheme or a host with its colon (one letter is a Windows drive), ":memory:", a quote, or "host=...". */
    private static final Pattern NOT_A_PATH = Pattern.compile("[-+.@\\w]{2,}:|[:\"']|[\\w ]+=");

    private static final Pattern LOGIN_BEFORE_HOST = Pattern.compile("//[^/?]*@");
    private static final List<String> POSTGRES_OPTIONS = Stream.concat(
                    Arrays.stream(PGProperty.values()).map(PGProperty::getName), Stream.of("host", "port", "dbname"))
            .toList();

    private StoreSyntax() {}

    static StoreLocation parse(String typed) {
        String text = typed.strip();
        if (startsWith(text, POSTGRES)) {
            return postgres(text.substring(POSTGRES.length()));
        }
        for (String scheme : List.of(MySqlUrl.MYSQL, MySqlUrl.MARIADB)) {
            if (startsWith(text, scheme)) {
                MySqlUrl url = MySqlUrl.parse(scheme, text.substring(scheme.length()));
                return new MySqlLocation(url, Optional.empty(), Optional.empty());
            }
        }
        if (startsWith(text, SQLITE)) {
            return sqlite(text.substring(SQLITE.length()));
        }
        boolean surelyAPath = text.startsWith("./") || Files.isRegularFile(Path.of(text));
        return surelyAPath ? new SqliteLocation(Path.of(text)) : sqlite(text);
    }

    private static StoreLocation sqlite(String name) {
        if (startsWith(name, FILE) && !name.contains("?")) {
            return new SqliteLocation(fileOf(name));
        }
        if (name.isBlank()
                || (!startsWith(name, FILE) && NOT_A_PATH.matcher(name).lookingAt())) {
            throw notAStore();
        }
        if (name.contains("?")) {
            throw new TypeConversionException(
                    "an SQLite store takes no options, since it sets its own: leave out the ? and what follows it");
        }
        if (name.startsWith("~/")) {
            throw new TypeConversionException("the shell did not expand ~ here: write $HOME");
        }
        return new SqliteLocation(Path.of(name));
    }

    private static Path fileOf(String url) {
        try {
            // Without its scheme, a relative path is a URI too.
            URI uri = new URI(url.substring(FILE.length()).replace(" ", "%20"));
            boolean local = uri.getAuthority() == null || uri.getAuthority().equals("localhost");
            if (!local
                    || uri.isAbsolute()
                    || uri.getFragment() != null
                    || uri.getPath().isEmpty()) {
                throw notAStore();
            }
            return Path.of(uri.getPath());
        } catch (URISyntaxException e) {
            throw notAStore();
        }
    }

    private static StoreLocation postgres(String address) {
        if (LOGIN_BEFORE_HOST.matcher(address).lookingAt()) {
            throw new TypeConversionException("a JDBC URL has the login at its end: ?user=NAME&password=SECRET");
        }
        int query = address.indexOf('?');
        if (query >= 0) {
            boolean afterPassword = false;
            for (String option : address.substring(query + 1).split("&")) {
                checkPostgresOption(option, afterPassword);
                afterPassword |= option.matches("(?s)(ssl)?password=.*");
            }
        }
        return new PostgresLocation(POSTGRES + address, Optional.empty());
    }

    /** The driver ignores an option that it does not know, so "currentschema" would open another schema's store. */
    private static void checkPostgresOption(String option, boolean afterPassword) {
        String name = option.split("=", 2)[0];
        if (option.isEmpty() || POSTGRES_OPTIONS.contains(name)) {
            return;
        }
        if (name.equals(option)) {
            throw new TypeConversionException("the URL has an unknown option with no =; write & in a value as %26");
        }
        if (afterPassword && POSTGRES_OPTIONS.stream().noneMatch(name::equalsIgnoreCase)) {
            // It may be the rest of the password.
            throw new TypeConversionException(
                    "the URL has an unknown option after its password; write & in a value as %26");
        }
        throw new TypeConversionException("PostgreSQL's driver has no option " + name
                + POSTGRES_OPTIONS.stream()
                        .filter(name::equalsIgnoreCase)
                        .findFirst()
                        .map(meant -> "; write " + meant)
                        .orElse(""));
    }

    private static boolean startsWith(String text, String scheme) {
        return text.regionMatches(true, 0, scheme, 0, scheme.length());
    }

    private static TypeConversionException notAStore() {
        return new TypeConversionException("give the path of an SQLite file (start an unusual one with ./),"
                + " or a URL such as jdbc:postgresql://HOST/DATABASE?user=NAME, or the same with jdbc:mysql: or"
                + " jdbc:mariadb:");
    }
}
