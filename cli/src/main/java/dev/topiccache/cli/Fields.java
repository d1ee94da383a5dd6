package dev.topiccache.cli;

import dev.topiccache.Marker;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One thing that a command reports, as named values in order. It words each for people and for JSON. */
final class Fields {
    private final Map<String, @Nullable Object> values = new LinkedHashMap<>();

    /** Adds a value under its name in JSON. An empty Optional counts as null. */
    Fields with(String name, @Nullable Object value) {
        values.put(name, value instanceof Optional<?> optional ? optional.orElse(null) : value);
        return this;
    }

    Fields withAll(Fields more) {
        values.putAll(more.values);
        return this;
    }

    Set<String> names() {
        return values.keySet();
    }

    /** Turns "deadLetters" into "dead letters". */
    static String label(String name) {
        return name.replaceAll("(?=[A-Z])", " ").toLowerCase(Locale.ROOT);
    }

    /** Turns SET_ASIDE into "set-aside". */
    static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    boolean isNumber(String name) {
        Object value = values.get(name);
        return value instanceof Number || value instanceof Count || value instanceof Size;
    }

    /** Returns a value as one line that is safe to print. */
    String cell(String name) {
        return SafeText.line(text(values.get(name)));
    }

    /** Returns a whole value as lines that are safe to print. */
    List<String> lines(String name) {
        Object value = values.get(name);
        List<String> lines = List.of(text(value));
        if (value instanceof Payload payload) {
            lines = payload.lines();
        } else if (value instanceof Map<?, ?> map && !map.isEmpty()) {
            lines = map.entrySet().stream()
                    .map(entry -> entry.getKey() + ": " + entry.getValue())
                    .toList();
        }
        return lines.isEmpty()
                ? List.of("")
                : lines.stream().map(SafeText::line).toList();
    }

    static String text(@Nullable Object value) {
        if (value == null || value.equals(Map.of())) {
            return "-";
        } else if (value instanceof Boolean flag) {
            return flag ? "yes" : "no";
        } else if (value instanceof Instant time) {
            return time.truncatedTo(ChronoUnit.SECONDS).toString();
        } else if (value instanceof Duration duration) {
            return duration(duration);
        } else if (value instanceof Enum<?> constant) {
            return word(constant);
        } else if (value instanceof Collection<?> items) {
            return items.isEmpty() ? "-" : items.stream().map(Fields::text).collect(Collectors.joining(", "));
        }
        return value.toString();
    }

    /** Writes a duration as it can be typed. */
    private static String duration(Duration duration) {
        String text = (duration.toDays() + "d " + duration.toHoursPart() + "h " + duration.toMinutesPart() + "m "
                        + duration.toSecondsPart() + "s " + duration.toMillisPart() + "ms")
                .replaceAll("\\b0[a-z]+| ", "");
        return text.isEmpty() ? "0s" : text;
    }

    Map<String, @Nullable Object> json() {
        Map<String, @Nullable Object> json = new LinkedHashMap<>();
        values.forEach((name, value) -> {
            if (value instanceof Payload payload) {
                payload.addTo(json);
            } else {
                json.put(name, plain(value));
            }
        });
        return json;
    }

    private static @Nullable Object plain(@Nullable Object value) {
        if (value instanceof Count count) {
            return count.value();
        } else if (value instanceof Size size) {
            return size.bytes();
        } else if (value instanceof Duration duration) {
            return BigDecimal.valueOf(duration.toSeconds()).add(BigDecimal.valueOf(duration.toMillisPart(), 3));
        } else if (value instanceof Enum<?> constant) {
            return word(constant);
        } else if (value instanceof Fields fields) {
            return fields.json();
        } else if (value instanceof Collection<?> items) {
            List<@Nullable Object> list = new ArrayList<>();
            items.forEach(item -> list.add(plain(item)));
            return list;
        }
        return value instanceof Instant || value instanceof Marker ? value.toString() : value;
    }
}
