package dev.topiccache.examples.server;

import io.javalin.http.Context;
import java.util.List;
import java.util.Optional;
import org.eclipse.jetty.util.Fields;
import org.eclipse.jetty.util.UrlEncoded;

/** A request's query. Javalin would drop a malformed value, and a damaged "since" would then read as an absent one. */
final class Query {
    private final Fields fields = new Fields(true);

    Query(Context request) {
        String text = request.queryString();
        if (text != null) {
            try {
                UrlEncoded.decodeUtf8To(text, 0, text.length(), fields);
            } catch (IllegalArgumentException e) {
                throw new ApiError(ApiError.BAD_REQUEST, "the query is not percent-encoded UTF-8");
            }
        }
    }

    Fields fields() {
        return fields;
    }

    Optional<String> get(String name) {
        return onlyValue(name, fields.getValuesOrEmpty(name));
    }

    /** A blank value counts as none, since that is what a form sends for an empty field. */
    static Optional<String> onlyValue(String name, List<String> values) {
        return values.stream().filter(value -> !value.isBlank()).distinct().reduce((first, second) -> {
            throw new ApiError(ApiError.BAD_REQUEST, name + " is given twice, with different values");
        });
    }

    static int positive(String name, String value) {
        if (!value.matches("[1-9][0-9]{0,8}")) {
            throw new ApiError(ApiError.BAD_REQUEST, name + " must be a whole number, 1 or more");
        }
        return Integer.parseInt(value);
    }
}
