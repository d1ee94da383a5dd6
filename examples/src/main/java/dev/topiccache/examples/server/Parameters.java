package dev.topiccache.examples.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.Since;
import io.javalin.http.Context;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import org.eclipse.jetty.util.Fields;

/**
 * What a request says in its path, headers and query. Anything malformed is an {@link ApiError}. What the route
 * has no use for is named in the response's {@code X-Ignored} headers.
 */
final class Parameters {
    private static final String IGNORED = "X-Ignored";
    private static final int MAX_IGNORED = 8;
    private static final int MAX_IGNORED_LENGTH = 32;
    private static final int MAX_TOPICS = 100;
    private static final Pattern NAME = Pattern.compile("[-_A-Za-z0-9][-_.A-Za-z0-9]{0,63}");
    private static final String NAME_RULE = " is 1 to 64 of A-Z, a-z, 0-9, -, _ and dots, and starts with no dot";
    // Browsers send a Priority header of their own, such as "u=1, i" (RFC 9218).
    private static final Pattern BROWSER_PRIORITY = Pattern.compile("(u=[0-7]|i)(, ?(u=[0-7]|i))?");
    // Clients add these to a query by themselves: "_" against caches, and ntfy's "auth" for a login.
    private static final Set<String> HARMLESS = Set.of("", "_", "auth");
    private static final Set<String> YES = Set.of("1", "yes", "true");
    private static final Set<String> NO = Set.of("0", "no", "false");

    private final Context request;
    private final Map<Parameter, List<String>> values = new EnumMap<>(Parameter.class);

    Parameters(Context request, Set<Parameter> supported) {
        this.request = request;
        readHeaders();
        readQuery();
        values.forEach((parameter, given) -> {
            if (!supported.contains(parameter) && !given.stream().allMatch(Parameters::asksForNothing)) {
                ignore(parameter.toString());
            }
        });
    }

    private void readHeaders() {
        for (String name : Collections.list(request.req().getHeaderNames())) {
            Parameter.named(name)
                    .ifPresent(parameter -> Collections.list(request.req().getHeaders(name)).stream()
                            .filter(value -> !value.isBlank() && !isBrowsersOwn(name, value))
                            .forEach(value -> add(parameter, Text.ofHeader(name, value))));
        }
    }

    private void readQuery() {
        for (Fields.Field field : new Query(request).fields()) {
            if (!HARMLESS.contains(field.getName())) {
                Parameter.named(field.getName())
                        .ifPresentOrElse(
                                parameter -> field.getValues().forEach(value -> add(parameter, value)),
                                () -> ignore(field.getName()));
            }
        }
    }

    void ignore(String name) {
        if (request.res().getHeaders(IGNORED).size() < MAX_IGNORED) {
            request.res()
                    .addHeader(
                            IGNORED,
                            URLEncoder.encode(name.substring(0, Math.min(name.length(), MAX_IGNORED_LENGTH)), UTF_8));
        }
    }

    private void add(Parameter parameter, String value) {
        values.computeIfAbsent(parameter, unused -> new ArrayList<>()).add(value);
    }

    private static boolean isBrowsersOwn(String header, String value) {
        return header.equalsIgnoreCase("Priority")
                && BROWSER_PRIORITY.matcher(value).matches();
    }

    private static boolean asksForNothing(String value) {
        return value.isBlank() || NO.contains(value.strip().toLowerCase(Locale.ROOT));
    }

    String topic() {
        return checkedTopic(request.pathParam("topic"));
    }

    List<String> topics() {
        String[] names = request.pathParam("topics").split(",", -1);
        if (names.length > MAX_TOPICS) {
            throw new ApiError(ApiError.BAD_TOPIC, "a request takes at most " + MAX_TOPICS + " topics");
        }
        return Arrays.stream(names).map(Parameters::checkedTopic).toList();
    }

    /** A browser reconnects to the URL that it began with, so its Last-Event-ID goes before the query. */
    Since since(Since ifAbsent) {
        String lastEventId = request.header("Last-Event-ID");
        try {
            return Since.parse(
                    lastEventId == null || lastEventId.isBlank()
                            ? get(Parameter.SINCE).orElse(null)
                            : lastEventId,
                    ifAbsent);
        } catch (IllegalArgumentException e) {
            throw new ApiError(ApiError.BAD_SINCE, String.valueOf(e.getMessage()));
        }
    }

    /** A flag with no value is ignored: {@code ?poll} means yes to some people, and {@code ?poll=} no to others. */
    boolean flag(Parameter parameter, boolean ifAbsent) {
        if (!values.containsKey(parameter)) {
            return ifAbsent;
        }
        String value = get(parameter).orElse("").strip().toLowerCase(Locale.ROOT);
        if (value.isEmpty()) {
            ignore(parameter.toString());
            return ifAbsent;
        }
        if (!YES.contains(value) && !NO.contains(value)) {
            throw new ApiError(ApiError.BAD_REQUEST, parameter + " must be 1, yes, true, 0, no or false");
        }
        return YES.contains(value);
    }

    /** Of several values the first counts, headers before the query. Two delays are refused, as a wrong one cannot be undone. */
    Optional<String> get(Parameter parameter) {
        List<String> given = values.getOrDefault(parameter, List.of()).stream()
                .filter(value -> !value.isBlank())
                .distinct()
                .toList();
        if (parameter == Parameter.DELAY) {
            return Query.onlyValue(parameter.toString(), given);
        }
        if (given.size() > 1) {
            ignore(parameter.toString());
        }
        return given.stream().findFirst();
    }

    /** The items of all its values, each of which is a list with commas. */
    List<String> list(Parameter parameter) {
        return values.getOrDefault(parameter, List.of()).stream()
                .flatMap(value -> Arrays.stream(value.split(",")))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    static String checkedSequenceId(String text) {
        if (!NAME.matcher(text).matches()) {
            throw new ApiError(ApiError.BAD_SEQUENCE_ID, "a sequence id" + NAME_RULE);
        }
        return text;
    }

    private static String checkedTopic(String text) {
        if (!NAME.matcher(text).matches()) {
            throw new ApiError(ApiError.BAD_TOPIC, "a topic" + NAME_RULE);
        }
        return text;
    }
}
