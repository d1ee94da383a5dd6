package dev.topiccache.internal.text;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Topics;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PatternWarningsTest {
    private final List<String> logged = new ArrayList<>();
    private final PatternWarnings warnings = new PatternWarnings(logged::add);

    @ParameterizedTest
    @ValueSource(
            strings = {
                "audit*",
                "audit**",
                "audit>",
                "audit-*",
                "audit.**",
                "audit.>>",
                "audit.*>",
                "audit.#",
                "audit/#",
                "audit/**",
                "audit.> ",
                " audit.>",
                "audit. >",
                "audit.>\u00A0",
                "\uFEFFaudit.>",
                "audit.\u200B>",
                "audit.\uFF1E",
                "audit\u3002\uFF1E",
                "audit\uFF0A",
                "audit.&gt;",
                "\"audit.>\"",
                "'audit.>'",
                "audit.>,",
                "^audit\\..*$"
            })
    void suggestsEverythingBelow(String typed) {
        assertThat(PatternTypos.probablyMeant(typed)).containsExactly("audit.>");
    }

    @ParameterizedTest
    @ValueSource(strings = {"audit.+", "audit/*", "audit/+", "audit:*", "audit.* ", "audit.\uFF0A", "audit.*\uFE0F"})
    void suggestsOneLevel(String typed) {
        assertThat(PatternTypos.probablyMeant(typed)).containsExactly("audit.*");
    }

    @Test
    void suggestsWildcardsBeforeTheEndAndListsApart() {
        assertThat(List.of("a/+/b", "a.#.b", "a*.b", "a. * .b"))
                .map(PatternTypos::probablyMeant)
                .containsOnly(List.of("a.*.b"));
        assertThat(PatternTypos.probablyMeant("*error")).containsExactly("*.error");
        assertThat(PatternTypos.probablyMeant("a.>, b.*")).containsExactly("a.>", "b.*");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "audit", "audit.>", "*.a.*", "a..b", "audit.", "lang.c++", "lang.C#", "chat.#general.>", "tel.+4912.*",
                "a*b", "a->b", "x>5", "tag.<html>", "a/b", "urn:a:b.*", "http://host/a.>", "Smith, John.*", "name ",
                "it's.*", "注文.*", "user.\uD83D\uDC68\u200D\uD83D\uDC69.>"
            })
    void saysNothingOfHonestPatterns(String pattern) {
        assertThat(warnings.checked(pattern)).isEqualTo(pattern);
        assertThat(logged).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "*", ">", "audit*", "a.**", "Ann <ann+news@example.org>", "50%", "a/*", "\n"})
    void saysNothingOfEscapedLevels(String text) {
        warnings.checked("inbox." + Topics.level(text));
        warnings.checked("inbox." + Topics.level(text) + ".>");
        assertThat(logged).isEmpty();
    }

    @Provide
    Arbitrary<String> punctuation() {
        return Arbitraries.strings().withChars("a.*>#+/ ,\"\\").ofMinLength(1).ofMaxLength(7);
    }

    @Property(seed = "1", tries = 3000)
    void whatIsSuggestedIsAValidPattern(@ForAll("punctuation") String typed) {
        if (!typed.startsWith(">.") && !typed.contains(".>.")) {
            PatternTypos.probablyMeant(typed).forEach(Checks::pattern);
        }
    }

    @Test
    void warnsOnceAndShowsWhatIsInvisible() {
        warnings.checked("audit.>\u200B");
        warnings.checked("audit.>\u200B");

        assertThat(logged)
                .containsExactly("The topic pattern \"audit.>\\u200B\" is probably meant to be \"audit.>\". Only a * or"
                        + " > that is a whole level between dots is a wildcard; all else matches only itself");
    }

    @Test
    void saysWhenItGivesUp() {
        for (int i = 0; i < 1000; i++) {
            warnings.checked("audit" + i + "*");
        }

        assertThat(logged).hasSize(256).last().asString().endsWith("Further patterns like it are not logged");
    }
}
