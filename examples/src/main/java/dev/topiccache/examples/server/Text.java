package dev.topiccache.examples.server;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.javalin.http.Context;
import java.io.ByteArrayOutputStream;
import java.net.URLDecoder;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.util.Base64;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.eclipse.jetty.http.MimeTypes;

/** Turns what a client sent into text. What cannot be decoded is refused, never replaced. */
final class Text {
    /** An encoded word of RFC 2047, such as {@code =?UTF-8?B?w6k=?=}. Its last group is missing if it was cut off. */
    private static final Pattern WORD =
            Pattern.compile("=\\?(?<charset>[-.:\\w]+)(?:\\*[-\\w]+)?\\?(?<kind>[BbQq])\\?(?:(?<data>[^?]*)\\?=)?");

    private Text() {}

    /** Some clients send UTF-8 whatever they declare, so that is tried if the declared charset does not fit. */
    static String ofBody(byte[] body, Context request) {
        try {
            return inDeclaredCharset(body, request);
        } catch (ApiError refusal) {
            try {
                return UTF_8.newDecoder().decode(ByteBuffer.wrap(body)).toString();
            } catch (CharacterCodingException e) {
                throw refusal;
            }
        }
    }

    private static String inDeclaredCharset(byte[] body, Context request) {
        try {
            String declared = MimeTypes.getCharsetFromContentType(request.contentType());
            return decode(body, Objects.requireNonNullElse(declared, UTF_8.name()), "the body");
        } catch (IllegalArgumentException e) {
            throw unknownCharset("the body", e);
        }
    }

    /** The servlet API hands over a header's bytes as Latin-1, but clients send UTF-8 or encoded words. */
    static String ofHeader(String name, String value) {
        String what = "the header " + name;
        String header = decode(value.getBytes(ISO_8859_1), UTF_8.name(), what);
        StringBuilder text = new StringBuilder();
        // Neighbouring words in one charset are decoded together, since a character's bytes may span two of them.
        ByteArrayOutputStream pending = new ByteArrayOutputStream();
        String charset = UTF_8.name();
        int end = 0;
        for (Matcher word = WORD.matcher(header); word.find(); end = word.end()) {
            String between = header.substring(end, word.start());
            boolean neighbour = end > 0 && between.isBlank();
            if (!neighbour || !charset.equalsIgnoreCase(word.group("charset"))) {
                text.append(decode(pending.toByteArray(), charset, what)).append(neighbour ? "" : between);
                pending.reset();
                charset = word.group("charset");
            }
            pending.writeBytes(bytesOf(word, what));
        }
        return text + decode(pending.toByteArray(), charset, what) + header.substring(end);
    }

    private static String decode(byte[] bytes, String charset, String what) {
        try {
            return Charset.forName(charset)
                    .newDecoder()
                    .decode(ByteBuffer.wrap(bytes))
                    .toString();
        } catch (CharacterCodingException e) {
            throw new ApiError(ApiError.BAD_TEXT, what + " is not " + charset + " text");
        } catch (IllegalArgumentException e) {
            throw unknownCharset(what, e);
        }
    }

    private static byte[] bytesOf(Matcher word, String what) {
        String data = word.group("data");
        if (data == null || !ISO_8859_1.newEncoder().canEncode(data)) {
            throw damaged(what);
        }
        try {
            if (word.group("kind").equalsIgnoreCase("B")) {
                return Base64.getDecoder().decode(data);
            }
            // The Q encoding is a form's, with = for % and _ for +.
            String form = data.replace("%", "%25")
                    .replace("+", "%2B")
                    .replace('=', '%')
                    .replace('_', '+');
            return URLDecoder.decode(form, ISO_8859_1).getBytes(ISO_8859_1);
        } catch (IllegalArgumentException e) {
            throw damaged(what);
        }
    }

    private static ApiError unknownCharset(String what, IllegalArgumentException cause) {
        return new ApiError(ApiError.BAD_TEXT, what + " is in the unknown charset " + cause.getMessage());
    }

    private static ApiError damaged(String what) {
        return new ApiError(ApiError.BAD_TEXT, what + " has a damaged RFC 2047 word");
    }
}
