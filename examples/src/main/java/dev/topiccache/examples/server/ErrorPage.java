package dev.topiccache.examples.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.javalin.http.Context;
import io.javalin.http.Header;
import io.javalin.http.HttpStatus;

/** What a person gets for a bad link, where a program gets JSON. */
final class ErrorPage {
    private static final String TEMPLATE =
            new String(Asset.load("error.html", "text/html").content(), UTF_8);

    private ErrorPage() {}

    static boolean suits(ApiError error, Context request) {
        return error.status() == HttpStatus.NOT_FOUND.getCode()
                && request.req().getMethod().equals("GET")
                && String.valueOf(request.header(Header.ACCEPT)).startsWith("text/html,");
    }

    static void show(ApiError error, Context request) {
        request.status(error.status())
                .contentType("text/html; charset=utf-8")
                .result(Html.of(TEMPLATE, String.valueOf(error.getMessage())).toString());
    }
}
