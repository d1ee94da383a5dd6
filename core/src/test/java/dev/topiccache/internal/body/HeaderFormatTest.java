package dev.topiccache.internal.body;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;
import net.jqwik.api.constraints.IntRange;

class HeaderFormatTest {
    @Provide
    Arbitrary<Map<String, String>> headers() {
        // Characters of one to four bytes.
        Arbitrary<String> character = Arbitraries.of("a", "B", " ", "\0", "é", "€", "😀");
        Arbitrary<String> name = character.list().ofMinSize(1).ofMaxSize(6).map(parts -> String.join("", parts));
        Arbitrary<String> value = Combinators.combine(
                        character, Arbitraries.integers().between(0, 300))
                .as(String::repeat);
        return Arbitraries.maps(name, value).ofMaxSize(5);
    }

    @Property(seed = "1", tries = 150)
    void readsWhatItWroteInOrderFromWithinABuffer(@ForAll("headers") Map<String, String> headers) {
        byte[] encoded = HeaderFormat.encode(headers);
        byte[] surrounded = ByteBuffer.allocate(encoded.length + 8)
                .putInt(-1)
                .put(encoded)
                .putInt(-1)
                .array();

        Map<String, String> decoded = HeaderFormat.decode(ByteBuffer.wrap(surrounded, 4, encoded.length));

        assertThat(List.copyOf(decoded.entrySet())).isEqualTo(List.copyOf(headers.entrySet()));
    }

    @Example
    void writesTheLengthsAndThenTheTexts() {
        Map<String, String> headers = new LinkedHashMap<>();
        headers.put("b", "é");
        headers.put("aa", "");

        assertThat(HexFormat.of().formatHex(HeaderFormat.encode(headers))).isEqualTo("01000262c3a9" + "0200006161");
    }

    @Example
    void readsLengthsWithoutASign() {
        Map<String, String> longest = Map.of("n".repeat(255), "v".repeat(65_535));

        assertThat(HeaderFormat.decode(ByteBuffer.wrap(HeaderFormat.encode(longest))))
                .isEqualTo(longest);
    }

    @Property(seed = "1")
    void refusesAHeaderThatWasCutShort(@ForAll @IntRange(min = 1, max = 11) int length) {
        byte[] encoded = HeaderFormat.encode(Map.of("name", "value"));

        assertThatThrownBy(() -> HeaderFormat.decode(ByteBuffer.wrap(encoded, 0, length)))
                .isInstanceOf(BufferUnderflowException.class);
    }

    @Example
    void refusesZeroedBytes() {
        assertThatThrownBy(() -> HeaderFormat.decode(ByteBuffer.allocate(3)))
                .isInstanceOf(BufferUnderflowException.class);
    }
}
