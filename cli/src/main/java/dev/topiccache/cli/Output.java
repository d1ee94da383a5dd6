package dev.topiccache.cli;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.UncheckedIOException;
import java.util.stream.Stream;

/** Prints a command's result: for people, or as JSON with one object on each line. */
record Output(Terminal terminal, boolean json) {
    /** Prints one thing, with each field on lines of its own. */
    void details(Fields fields) {
        if (json) {
            printJson(fields);
            return;
        }
        int width = fields.names().stream()
                        .mapToInt(name -> Fields.label(name).length())
                        .max()
                        .orElse(0)
                + 2;
        for (String name : fields.names()) {
            String label = Fields.label(name);
            for (String line : fields.lines(name)) {
                terminal.out().println(label + " ".repeat(width - label.length()) + line);
                label = "";
            }
        }
    }

    /** Prints what a command has done. */
    void done(String sentence, Fields fields) {
        if (json) {
            printJson(fields);
        } else {
            terminal.out().println(SafeText.line(sentence));
        }
    }

    /** Prints a list. A table has the given columns, and JSON has every field. */
    void list(Stream<Fields> rows, Limit limit, String ifEmpty, String... columns) {
        long most = limit.rows(this);
        Table table = new Table(this, columns);
        boolean more;
        try {
            // Unlike an iterator, this reads a flattened stream only as far as it is needed.
            more = !rows.allMatch(row -> table.rows() < most && table.add(row));
        } finally {
            table.flush();
        }
        if (table.rows() == 0 && !json) {
            terminal.note(ifEmpty);
        } else if (more && table.rows() == most) {
            terminal.note("There are more than these " + new Count(most) + ". For the rest, add --limit all");
        }
    }

    void printJson(Fields fields) {
        try {
            // JSON allows DEL as it is, and a terminal should not get it.
            terminal.out().println(Json.MAPPER.writeValueAsString(fields.json()).replace("\177", "\\u007F"));
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Loads Jackson only when it is needed. */
    private static final class Json {
        static final JsonMapper MAPPER =
                JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
    }
}
