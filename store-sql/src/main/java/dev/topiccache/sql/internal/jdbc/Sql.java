package dev.topiccache.sql.internal.jdbc;

import java.sql.ResultSet;
import java.sql.ResultSetMetaData;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** A statement with named parameters. Its text never depends on their values, so a server prepares a fixed set. */
public final class Sql {
    /** Stands for the store's schema in a text, so that all stores of one dialect can share their statements. */
    public static final String SCHEMA = "topiccache schema";

    /** The slot of {@code @now}, which the session fills. */
    public static final int NOW = -1;

    // A quoted name or text, or a server's @@variable, which are kept; or a parameter. jOOQ claims the form :name.
    private static final Pattern PARAMETER = Pattern.compile("\"[^\"]*\"|`[^`]*`|'[^']*'|@@\\w+|@([a-z]\\w*)");

    private final String text;
    private final List<String> parameters;
    private final int[] slots;
    private volatile @Nullable Map<String, Integer> columns;
    private volatile @Nullable TextInSchema lastText;

    private record TextInSchema(String quotedSchema, String text) {}

    private Sql(String text, List<String> parameters, int[] slots) {
        this.text = text;
        this.parameters = parameters;
        this.slots = slots;
    }

    /** Reads a text with {@code @named} parameters. */
    public static Sql of(String named) {
        List<String> parameters = new ArrayList<>();
        IntStream.Builder slots = IntStream.builder();
        String text = PARAMETER.matcher(named).replaceAll(match -> {
            String name = match.group(1);
            if (name == null) {
                return Matcher.quoteReplacement(match.group());
            }
            if (!name.equals("now") && !parameters.contains(name)) {
                parameters.add(name);
            }
            slots.add(name.equals("now") ? NOW : parameters.indexOf(name));
            return "?";
        });
        return new Sql(text, List.copyOf(parameters), slots.build().toArray());
    }

    /** Returns the text, with a {@code ?} wherever a parameter stands. */
    public String text() {
        return text;
    }

    /** Returns the text for one schema. The last is kept, as the driver is quicker to find a text that it has seen. */
    public String textIn(String quotedSchema) {
        TextInSchema last = lastText;
        if (last == null || !last.quotedSchema.equals(quotedSchema)) {
            last = new TextInSchema(quotedSchema, text.replace('"' + SCHEMA + '"', quotedSchema));
            lastText = last;
        }
        return last.text;
    }

    /** Returns the parameters' names, each once. */
    public List<String> parameters() {
        return parameters;
    }

    /** Returns for each {@code ?} its index among the parameters, or {@link #NOW}. */
    public int[] slots() {
        return slots;
    }

    /** Returns each column's index by its label, or 0 for a label that several have. The first result tells. */
    Map<String, Integer> columns(ResultSet result) throws SQLException {
        Map<String, Integer> known = columns;
        if (known == null) {
            known = new HashMap<>();
            ResultSetMetaData described = result.getMetaData();
            for (int column = 1; column <= described.getColumnCount(); column++) {
                // Fields' names are literals, so an interned label is found without comparing its characters.
                known.merge(described.getColumnLabel(column).intern(), column, (first, second) -> 0);
            }
            columns = known;
        }
        return known;
    }

    @Override
    public String toString() {
        return text;
    }
}
