package dev.topiccache.mysql;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.Marker;
import dev.topiccache.spi.Appender;
import dev.topiccache.spi.Body;
import dev.topiccache.spi.Conditions;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** One batch in the form that the procedure {@code topiccache_append} takes, and the meaning of its answer. */
final class AppendCall {
    // The server holds several copies of a part, and reads its layout more than once. But an upload is written twice,
    // so a part has room for a commit of the default size.
    private static final long PART_CHARACTERS = 12 << 20;
    private static final int PART_MESSAGES = 4000;
    private static final int ARGUMENT_CHARACTERS = 1024;
    private static final HexFormat HEX = HexFormat.of();

    private final MySqlServer server;
    private final Appender.Batch batch;
    private final List<String> routes;
    private final int[] groups;
    private final long[] expected;
    private final boolean[] compacted;
    private final String mirror;
    private final long upload = ThreadLocalRandom.current().nextLong();
    private int sent;
    private int parts;

    /** Refuses a batch with a message that no packet can hold. */
    AppendCall(MySqlServer server, Appender.Batch batch, List<String> routes, Conditions conditions) {
        this.server = server;
        this.batch = batch;
        this.routes = routes;
        this.groups = conditions.groups();
        this.expected = conditions.expected();
        this.compacted = conditions.compacted();
        Appender.MirrorAdvance advance = batch.mirror();
        this.mirror = advance == null
                ? arguments(null, null, null)
                : arguments(advance.name(), advance.expected(), advance.next());
        for (int i = 0; i < batch.messages().size(); i++) {
            server.checkFits(characters(i) + mirror.length() + ARGUMENT_CHARACTERS);
        }
    }

    /** Returns no less than a message adds to a statement. A character takes up to three bytes, each of two digits. */
    private long characters(int index) {
        Appender.NewMessage message = batch.messages().get(index);
        long texts = length(message.id())
                + length(message.topic())
                + length(message.body().keyId())
                + length(message.idempotencyKey())
                + length(message.scheduleKey())
                + length(routes.isEmpty() ? null : routes.get(index));
        return 2L * message.body().length() + 6 * texts + 300;
    }

    private static long length(@Nullable String text) {
        return text == null ? 0 : text.length();
    }

    /** Returns the call of the cheaper procedure for a lone message, if that can take this batch. */
    Optional<String> lone(@Nullable Long clock, boolean mustFlush) {
        if (batch.messages().size() != 1 || batch.mirror() != null || !routes.isEmpty() || groups.length > 0) {
            return Optional.empty();
        }
        Appender.NewMessage message = batch.messages().get(0);
        if (hasKey(message) || message.waitingPosition() != 0) {
            return Optional.empty();
        }
        String arguments = arguments(
                message.id(),
                message.topic(),
                message.size(),
                message.lifetime(),
                message.notAfter(),
                message.body().keyId(),
                message.body().headers(),
                message.body().payload(),
                batch.settingsVersion(),
                clock,
                batch.doubtAfter(),
                mustFlush);
        return Optional.of("call " + server.qualified("append_one") + "(" + arguments + ")");
    }

    private static boolean hasKey(Appender.NewMessage message) {
        return message.idempotencyKey() != null || message.scheduleKey() != null;
    }

    /** Sends all parts but the last, in a transaction that the call will end. Returns that call. */
    String upload(MySqlSession session, @Nullable Long clock, boolean mustFlush) throws SQLException {
        String part = nextPart();
        while (sent < batch.messages().size()) {
            if (parts == 1) {
                // The server cuts off a client that stalls between two parts.
                session.execute("set session wait_timeout = 10");
                session.execute("start transaction");
            }
            session.execute("insert into " + server.qualified("uploads") + " (layout, bodies, upload, part) values ("
                    + part + ")");
            part = nextPart();
        }
        List<Appender.NewMessage> messages = batch.messages();
        return "call " + server.qualified("append") + "(" + part + ", "
                + arguments(
                        messages.stream().anyMatch(message -> message.waitingPosition() != 0),
                        messages.stream().anyMatch(AppendCall::hasKey),
                        groups.length > 0,
                        batch.settingsVersion(),
                        clock,
                        batch.idempotencyWindow(),
                        batch.doubtAfter(),
                        mustFlush)
                + ", " + mirror + ")";
    }

    /** Returns a part's layout, bodies, upload and number, as arguments. */
    private String nextPart() {
        StringBuilder layout = new StringBuilder("'[");
        StringBuilder bodies = new StringBuilder();
        long characters = (long) mirror.length() + ARGUMENT_CHARACTERS;
        for (int first = sent; sent < batch.messages().size() && sent - first < PART_MESSAGES; sent++) {
            characters += characters(sent);
            if (sent > first && (characters > PART_CHARACTERS || !server.fits(characters))) {
                break;
            }
            describe(layout.append(sent > first ? "," : ""), sent, bodies.length() / 2 + 1);
            Body body = batch.messages().get(sent).body();
            byte[] headers = body.headers();
            if (headers != null) {
                bodies.append(HEX.formatHex(headers));
            }
            bodies.append(HEX.formatHex(body.payload()));
        }
        boolean whole = ++parts == 1 && sent == batch.messages().size();
        return layout.append("]', x'")
                .append(bodies)
                .append("', ")
                .append(arguments(whole ? null : upload, parts))
                .toString();
    }

    private void describe(StringBuilder json, int index, int begins) {
        Appender.NewMessage message = batch.messages().get(index);
        byte[] headers = message.body().headers();
        json.append("{\"n\":").append(index);
        text(json, 'i', message.id());
        text(json, 't', message.topic());
        number(json, 's', message.size());
        number(json, 'l', message.lifetime());
        number(json, 'b', begins);
        number(json, 'p', message.body().payload().length);
        if (headers != null) {
            number(json, 'h', headers.length);
        }
        if (message.notAfter() != Long.MAX_VALUE) {
            number(json, 'a', message.notAfter());
        }
        text(json, 'e', message.body().keyId());
        text(json, 'r', routes.isEmpty() ? null : routes.get(index));
        text(json, 'k', message.idempotencyKey());
        text(json, 'u', message.scheduleKey());
        if (message.waitingPosition() != 0) {
            number(json, 'w', message.waitingPosition());
            number(json, 'c', message.claim());
        }
        if (groups.length > 0) {
            number(json, 'g', groups[index]);
            if (expected[index] != Conditions.ANY) {
                number(json, 'x', expected[index]);
                number(json, 'o', compacted[index] ? 1 : 0);
            }
        }
        json.append('}');
    }

    private static void number(StringBuilder json, char name, long value) {
        json.append(",\"").append(name).append("\":").append(value);
    }

    private static void text(StringBuilder json, char name, @Nullable String value) {
        if (value != null) {
            json.append(",\"")
                    .append(name)
                    .append("\":\"")
                    .append(HEX.formatHex(value.getBytes(UTF_8)))
                    .append('"');
        }
    }

    private static String arguments(@Nullable Object... values) {
        StringBuilder text = new StringBuilder();
        for (Object value : values) {
            StatementText.literal(text.append(text.isEmpty() ? "" : ", "), value);
        }
        return text.toString();
    }

    /** Reads either procedure's result, which is empty if it has declined the batch. */
    Optional<Appender.Appended> answer(ResultSet row) throws SQLException {
        row.next();
        long previousHead = row.getLong(1);
        if (row.wasNull()) {
            return Optional.empty();
        }
        byte[] reasons = Objects.requireNonNullElse(row.getBytes(4), new byte[0]);
        Map<Integer, Appender.Skipped> skipped = new HashMap<>();
        Set<Integer> failedGroups = new HashSet<>();
        for (String entry : new String(reasons, UTF_8).split(";")) {
            String[] words = entry.split(" ");
            if (words.length > 1) {
                int index = Integer.parseInt(words[0]);
                skipped.put(index, reason(words));
                if (words[1].equals("conflict")) {
                    failedGroups.add(groups[index]);
                }
            }
        }
        for (int i = 0; i < groups.length; i++) {
            if (failedGroups.contains(groups[i])) {
                skipped.putIfAbsent(i, Appender.Dropped.TAKEN);
            }
        }
        return Optional.of(new Appender.Appended(previousHead, row.getLong(2), row.getLong(3), skipped));
    }

    private static Appender.Skipped reason(String[] words) {
        if (words.length == 2) {
            return words[1].equals("doubt") ? Appender.Dropped.IN_DOUBT : Appender.Dropped.TAKEN;
        }
        return new Appender.Duplicate(
                new String(HEX.parseHex(words[1]), UTF_8),
                new Marker(Long.parseLong(words[2]), Long.parseLong(words[3]), Long.parseLong(words[4])));
    }
}
