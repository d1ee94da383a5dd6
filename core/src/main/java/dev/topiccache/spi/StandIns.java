package dev.topiccache.spi;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.Topics;
import dev.topiccache.spi.LogReader.Watermark;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/**
 * The names under which a store keeps the watermarks of erased topics. A <em>stand-in</em> has a 24-bit checksum in the
 * place of each level. A reader turns its names and patterns into stand-ins in the same way, and so still finds its gap.
 */
public final class StandIns {
    // With these a stand-in fits in a name's 255 bytes. Deeper topics share a stand-in.
    private static final int MAX_LEVELS = 31;
    private static final int MAX_NAMES_TO_JOIN = 5000;
    private static final Pattern FORM = Pattern.compile("~[0-9a-f]{6}(\\.~[0-9a-f]{6})*");

    private StandIns() {}

    /**
     * {@return a topic's stand-in, or for a pattern one that matches the stand-ins of its topics}
     *
     * @param topic a name or a pattern
     */
    public static String of(String topic) {
        return Arrays.stream(topic.split("\\.", -1))
                .limit(MAX_LEVELS)
                .map(level -> level.equals("*") || level.equals(">") ? level : checksum(level))
                .collect(Collectors.joining("."));
    }

    private static String checksum(String level) {
        CRC32C crc = new CRC32C();
        crc.update(level.getBytes(UTF_8));
        return "~" + HexFormat.of().toHexDigits(crc.getValue(), 6);
    }

    /**
     * {@return whether a name has the form of a stand-in}
     *
     * @param name the name
     */
    public static boolean isStandIn(String name) {
        return FORM.matcher(name).matches();
    }

    /**
     * {@return the selections under which a reader's watermarks can be} Look in them in order: a watermark that an
     * erasure moves meanwhile is then found in one or the other.
     *
     * @param topics the reader's topics
     */
    public static List<Topics> searchOrder(Topics topics) {
        if (topics.patterns().contains(">")) {
            return List.of(topics);
        }
        List<String> names = Stream.concat(topics.names().stream(), topics.patterns().stream())
                .map(StandIns::of)
                .collect(Collectors.toCollection(ArrayList::new));
        if (!topics.patterns().isEmpty() || names.size() > MAX_NAMES_TO_JOIN) {
            return List.of(topics, Topics.matching(names));
        }
        names.addAll(topics.names());
        return List.of(Topics.of(names));
    }

    /**
     * {@return a stand-in's watermark once it also covers an erased topic's}
     *
     * @param standIn what the stand-in has so far, with 0 for every number if it is new
     * @param erased what the erased topic had
     */
    public static StoredWatermark merge(StoredWatermark standIn, StoredWatermark erased) {
        Watermark own = standIn.watermark();
        Watermark other = erased.watermark();
        return new StoredWatermark(
                new Watermark(
                        own.topic(),
                        Math.max(own.sequence(), other.sequence()),
                        Math.max(own.time(), other.time()),
                        Math.max(own.version(), other.version()),
                        Math.max(own.aliveAt(), other.aliveAt())),
                Math.max(standIn.earlyVersion(), erased.earlyVersion()));
    }
}
