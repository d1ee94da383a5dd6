package dev.topiccache.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.TopicCacheException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What a message says: text, bytes, or why there is neither. */
final class Payload {
    private static final int PREVIEW_CHARS = 300;
    private static final int BYTES_PER_LINE = 24;

    private final byte[] bytes;
    private final @Nullable String text;
    private final @Nullable String absence;

    private Payload(byte[] bytes, @Nullable String text, @Nullable String absence) {
        this.bytes = bytes;
        this.text = text;
        this.absence = absence;
    }

    static Payload of(byte[] bytes, boolean tombstone) {
        if (tombstone) {
            return new Payload(bytes, null, "tombstone");
        }
        try {
            return new Payload(
                    bytes, UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString(), null);
        } catch (CharacterCodingException e) {
            return new Payload(bytes, null, null);
        }
    }

    static Payload unreadable(TopicCacheException cause) {
        return new Payload(new byte[0], null, "unreadable: " + Failures.line(cause));
    }

    /** Adds the one JSON field that says it: text, base64 or absent. */
    void addTo(Map<String, @Nullable Object> json) {
        if (absence != null) {
            json.put("absent", absence);
        } else if (text != null) {
            json.put("text", text);
        } else {
            json.put("base64", Base64.getEncoder().encodeToString(bytes));
        }
    }

    /** Returns all of it as lines, which are not yet safe to print. */
    List<String> lines() {
        if (text != null) {
            return List.of(text.split("\n"));
        }
        List<String> lines = new ArrayList<>(List.of(toString()));
        for (int at = 0; at < bytes.length; at += BYTES_PER_LINE) {
            lines.add(HexFormat.ofDelimiter(" ").formatHex(bytes, at, Math.min(bytes.length, at + BYTES_PER_LINE)));
        }
        return lines;
    }

    /** Returns its beginning, for a table. */
    @Override
    public String toString() {
        if (text == null) {
            return "(" + (absence != null ? absence : new Size(bytes.length) + ", not text") + ")";
        }
        return text.length() > PREVIEW_CHARS ? text.substring(0, PREVIEW_CHARS) + "…" : text;
    }
}
