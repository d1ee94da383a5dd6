package dev.topiccache.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.json.JsonMapper;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What a command printed and returned, run in this JVM. */
record Run(int status, String out, String err) {
    static Run of(Map<String, String> environment, String... arguments) {
        return on(environment, "", false, arguments);
    }

    static Run on(Map<String, String> environment, String input, boolean interactive, String... arguments) {
        StringWriter out = new StringWriter();
        StringWriter err = new StringWriter();
        Terminal terminal = new Terminal(
                environment,
                new ByteArrayInputStream(input.getBytes(UTF_8)),
                new PrintWriter(out),
                new PrintWriter(err),
                interactive,
                () -> 80);
        int status = TopicCacheCommand.run(terminal, arguments);
        return new Run(status, out.toString(), err.toString());
    }

    /** Returns the output of a command that must have succeeded. */
    String ok() {
        assertThat(status).as(err).isZero();
        return out;
    }

    /** Returns one field of each line of JSON. */
    List<String> field(String name) throws IOException {
        List<String> values = new ArrayList<>();
        for (String line : ok().lines().toList()) {
            values.add(new JsonMapper().readTree(line).get(name).asText());
        }
        return values;
    }

    void failed(int expected, String cause) {
        assertThat(err).contains(cause).doesNotContain("    at ");
        assertThat(status).isEqualTo(expected);
    }
}
