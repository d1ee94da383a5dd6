package dev.topiccache.internal.read;

import static org.assertj.core.api.Assertions.assertThat;

import dev.topiccache.Continuity;
import dev.topiccache.Marker;
import java.util.Arrays;
import java.util.stream.Collectors;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.Combinators;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class BookmarkTest {
    @Provide
    Arbitrary<Bookmark> bookmarks() {
        return Combinators.combine(
                        Arbitraries.longs().list().ofSize(8),
                        Arbitraries.longs().greaterOrEqual(0),
                        Arbitraries.strings()
                                .alpha()
                                .numeric()
                                .withChars('-', '_')
                                .ofMinLength(2)
                                .ofMaxLength(30)
                                .injectNull(0.3),
                        Arbitraries.of(false, true),
                        Arbitraries.of(Continuity.class))
                .as((numbers, sequence, skipId, told, untold) -> new Bookmark(
                        new Marker(numbers.get(0), sequence, numbers.get(1)),
                        numbers.get(2),
                        numbers.get(3),
                        skipId,
                        numbers.get(4),
                        numbers.get(5),
                        told,
                        numbers.get(6),
                        untold,
                        numbers.get(7)));
    }

    @Property(seed = "1", tries = 200)
    void readsWhatItWrote(@ForAll("bookmarks") Bookmark bookmark) {
        assertThat(Bookmark.parse(bookmark.format())).isEqualTo(bookmark);
    }

    @Property(seed = "1", tries = 100)
    void theNineFieldsOfFormat1HaveNoStartHead(@ForAll("bookmarks") Bookmark bookmark) {
        String nineFields = Arrays.stream(bookmark.format().split(" ")).limit(9).collect(Collectors.joining(" "));

        assertThat(Bookmark.parse(nineFields).format()).isEqualTo(nineFields + " " + Long.MAX_VALUE);
    }

    @Example
    void keepsTheFieldsInTheOrderOfFormat1() {
        String marker = "m1-ZXFczbEgcY0AAAAAAAAAAQAGR0hGIEAA0QQF";
        Bookmark bookmark =
                new Bookmark(Marker.parse(marker), 1, -2, "id", 3, 4, true, 5, Continuity.COMPLETE, Long.MAX_VALUE);

        assertThat(Bookmark.parse(marker + " 1 -2 id 3 4 true 5 COMPLETE")).isEqualTo(bookmark);
        assertThat(bookmark.format()).isEqualTo(marker + " 1 -2 id 3 4 true 5 COMPLETE 9223372036854775807");
        assertThat(Bookmark.parse(marker + " 1 -2 - 3 4 true 5 COMPLETE").skipId())
                .isNull();
    }

    @Property(seed = "1", tries = 50)
    void withChangesOnlyTheRemovalsAndTheGap(
            @ForAll("bookmarks") Bookmark bookmark, @ForAll long removals, @ForAll Continuity untold) {
        String[] fields = bookmark.format().split(" ");
        fields[4] = Long.toString(removals);
        fields[8] = untold.name();

        assertThat(bookmark.with(removals, untold).format()).isEqualTo(String.join(" ", fields));
    }
}
