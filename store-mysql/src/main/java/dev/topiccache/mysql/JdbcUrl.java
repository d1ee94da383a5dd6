package dev.topiccache.mysql;

import dev.topiccache.sql.internal.jdbc.BuilderChecks;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A URL of the right form. A driver or the server would quote a wrong one, password and all. */
final class JdbcUrl {
    private static final Pattern URL = Pattern.compile(
            "(?<scheme>jdbc:(?:mysql|mariadb):(?<mode>[\\w-]+:)?//)(?<hosts>[^/?@;&]*)(?<rest>(?:/[^?;&=@]*)?(?:\\?(?<query>.*))?)");
    private static final Pattern HOST = Pattern.compile("([\\w.-]*|\\[[\\w:.%]+])(?::(?<port>\\d{1,5}))?");
    private static final Pattern PARAMETER = Pattern.compile("([\\w.-]+(=.*)?)?");
    private static final Pattern BAD_ESCAPE = Pattern.compile("%(?!\\p{XDigit}{2})");

    private final Matcher parts;

    JdbcUrl(String url) {
        parts = URL.matcher(BuilderChecks.present(url, "URL"));
        if (!parts.matches() || !hasSoundHosts() || !parameters().allMatch(JdbcUrl::isSound)) {
            throw new IllegalArgumentException("the URL is not of the form"
                    + " jdbc:mysql://host:port/database?user=name&password=secret, or the same with jdbc:mariadb:");
        }
        // MariaDB's driver decodes nothing.
        if (isForConnectorJ() && BAD_ESCAPE.matcher(parts.group("rest")).find()) {
            throw new IllegalArgumentException("in a jdbc:mysql: URL, write % as %25");
        }
    }

    static String checked(String url) {
        return new JdbcUrl(url).parts.group();
    }

    private boolean hasSoundHosts() {
        String hosts = parts.group("hosts");
        return hosts.contains("(")
                ? !hosts.toLowerCase(Locale.ROOT).contains("password")
                : Stream.of(hosts.split(",", -1)).allMatch(JdbcUrl::isAddress);
    }

    private static boolean isAddress(String text) {
        Matcher host = HOST.matcher(text.strip());
        return host.matches() && (host.group("port") == null || Integer.parseInt(host.group("port")) <= 0xffff);
    }

    /** After a wrong separator, the password would be part of another parameter's value. */
    private static boolean isSound(String parameter) {
        return PARAMETER.matcher(parameter).matches()
                && (isSecret(parameter) || !parameter.toLowerCase(Locale.ROOT).contains("password="));
    }

    private static boolean isSecret(String parameter) {
        return parameter.matches("(?i)[\\w.-]*password\\d?=.+");
    }

    private Stream<String> parameters() {
        return Stream.of(Objects.requireNonNullElse(parts.group("query"), "").split("&"))
                .filter(parameter -> !parameter.matches("[\\w.-]+="));
    }

    boolean isForConnectorJ() {
        return parts.group("scheme").startsWith("jdbc:mysql:");
    }

    boolean sets(String name) {
        return parameters().anyMatch(parameter -> parameter.startsWith(name + "="));
    }

    /** Returns a URL for each host of a plain list. A driver's own kinds of list stay whole. */
    List<String> perHost() {
        String hosts = parts.group("hosts");
        boolean plain = parts.group("mode") == null && !hosts.contains("(");
        return (plain ? Stream.of(hosts.split(",", -1)) : Stream.of(hosts))
                .map(host -> parts.group("scheme") + host.strip() + parts.group("rest"))
                .toList();
    }

    /** Returns a driver's complaint without the URL's passwords. */
    String withoutSecrets(String text) {
        return parameters()
                .filter(JdbcUrl::isSecret)
                .map(parameter -> parameter.substring(parameter.indexOf('=') + 1))
                .reduce(text, (rest, secret) -> rest.replace(secret, "***"));
    }
}
