package dev.topiccache.sql.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class SqlTest {
    /** A piece of a statement, and the parameter that it is, if it is one. */
    record Piece(String text, String parameter) {}

    @Provide
    Arbitrary<List<Piece>> statements() {
        return Arbitraries.oneOf(
                        Arbitraries.of("a", "ab", "due_at", "n1", "now", "nowhere")
                                .map(name -> new Piece("@" + name, name)),
                        Arbitraries.of(
                                        "select",
                                        "x::text",
                                        "'@a'",
                                        "'it''s @a'",
                                        "\"@a\"",
                                        "`@a`",
                                        "@@version",
                                        "'$1 \\'",
                                        "@>")
                                .map(text -> new Piece(text, null)))
                .list()
                .ofMaxSize(12);
    }

    @Property(seed = "1", tries = 300)
    void replacesEachParameterAndKeepsAllElse(@ForAll("statements") List<Piece> pieces) {
        Sql sql = Sql.of(pieces.stream().map(Piece::text).collect(Collectors.joining(" ")));

        List<String> used =
                pieces.stream().map(Piece::parameter).filter(Objects::nonNull).toList();
        assertThat(sql.text())
                .isEqualTo(pieces.stream()
                        .map(piece -> piece.parameter() == null ? piece.text() : "?")
                        .collect(Collectors.joining(" ")));
        assertThat(sql.parameters())
                .isEqualTo(used.stream()
                        .filter(name -> !name.equals("now"))
                        .distinct()
                        .toList());
        assertThat(Arrays.stream(sql.slots())
                        .mapToObj(slot ->
                                slot == Sql.NOW ? "now" : sql.parameters().get(slot))
                        .toList())
                .isEqualTo(used);
    }
}
