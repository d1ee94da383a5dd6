package dev.topiccache.sql.internal.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.topiccache.Topics;
import dev.topiccache.spi.TopicPrefixes;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.Table;
import org.jooq.impl.DSL;

/**
 * Lets the database select topics by pattern, with one statement for any number of patterns. A statement can seek by
 * each of the {@code @prefixes}, and test a name against the {@code @shapes}.
 *
 * <p>A <em>shape</em> is a pattern in the form of {@code like}, led by three digits for its number of levels. Shapes let
 * through all that the patterns match and may let through more, so the caller tests each name again.
 */
public final class PatternFilter {
    // Beyond this, testing a row against each shape costs more than sending it.
    private static final int MAX_SHAPES = 32;
    private static final List<String> ANY = List.of("%");
    private static final Field<String> PREFIX = DSL.field(DSL.name("prefixes", "value"), String.class);
    private static final Field<String> SHAPE = DSL.field(DSL.name("shapes", "value"), String.class);

    private PatternFilter() {}

    /** Returns the table to seek from for the {@code @prefixes}, which come from {@link TopicPrefixes#of}. */
    public static Table<?> prefixes(SqlBuilder q) {
        return DSL.table(q.seeksFromOuterRows() ? q.dialect.textTable("prefixes") : "(select 1) as prefixes");
    }

    /** Holds for the names that start with the present row of {@link #prefixes}, which may stand for all of them. */
    public static Condition underPrefix(SqlBuilder q, Field<String> topic) {
        String highest = TopicPrefixes.upperBound("");
        if (q.seeksFromOuterRows()) {
            return topic.ge(PREFIX).and(topic.lt(PREFIX.concat(DSL.inline(highest))));
        }
        return q.forAnyMember(DSL.condition(
                "{0} >= @prefixes and {0} < concat(@prefixes, {1})", topic, DSL.inline(highest.getBytes(UTF_8))));
    }

    /** Holds for the names that fit one of the {@code @shapes}. No index can serve it. */
    public static Condition fitsShapes(SqlBuilder q, Field<String> topic) {
        Field<Integer> dots = DSL.length(topic).minus(DSL.length(DSL.replace(topic, DSL.inline("."), DSL.inline(""))));
        Field<String> withLevels = dots.plus(DSL.inline(101)).concat(topic);
        return q.seeksFromOuterRows()
                ? SqlBuilder.exists(DSL.selectOne()
                        .from(DSL.table(q.dialect.textTable("shapes")))
                        .where(withLevels.like(SHAPE, '!')))
                : q.forAnyMember(withLevels.like(SqlBuilder.text("shapes"), '!'));
    }

    /** Tells whether {@link #shapes} stands for the selection itself, and not for all topics. */
    static boolean canFilter(Topics topics) {
        return topics.names().size() + topics.patterns().size() <= MAX_SHAPES;
    }

    /** Returns the shapes of a selection's names and patterns, for a statement that may meet any topic. */
    public static List<String> shapes(Topics topics) {
        return canFilter(topics)
                ? Stream.concat(
                                topics.names().stream().map(name -> "___" + escaped(name)),
                                topics.patterns().stream().map(pattern -> shape(levels(pattern))))
                        .toList()
                : ANY;
    }

    /**
     * Returns the shapes of patterns, for a statement that seeks by their prefixes. Many patterns that differ only there
     * share one shape.
     */
    public static List<String> shapesUnderPrefixes(Collection<String> patterns) {
        List<String> endings = patterns.stream()
                .map(pattern -> shape(withAnyPrefix(levels(pattern))))
                .distinct()
                .limit(MAX_SHAPES + 1)
                .toList();
        if (endings.size() > 1 && patterns.size() <= MAX_SHAPES) {
            return patterns.stream().map(pattern -> shape(levels(pattern))).toList();
        }
        return endings.size() <= MAX_SHAPES ? endings : ANY;
    }

    /** Tells whether each pattern has its only wildcard at its end, so that a prefix holds little else. */
    static boolean prefixesDecide(Collection<String> patterns) {
        return patterns.stream()
                .map(PatternFilter::levels)
                .allMatch(
                        levels -> levels.subList(0, levels.size() - 1).stream().noneMatch(PatternFilter::isWildcard));
    }

    private static List<String> levels(String pattern) {
        return Arrays.asList(pattern.split("\\.", -1));
    }

    private static List<String> withAnyPrefix(List<String> levels) {
        List<String> wider = new ArrayList<>(levels);
        for (int i = 0; !isWildcard(wider.get(i)); i++) {
            wider.set(i, "*");
        }
        return wider;
    }

    private static String shape(List<String> levels) {
        String depth = levels.get(levels.size() - 1).equals(">") ? "___" : Integer.toString(100 + levels.size());
        return depth
                + String.join(
                        ".",
                        levels.stream()
                                .map(level -> isWildcard(level) ? "%" : escaped(level))
                                .toList());
    }

    private static boolean isWildcard(String level) {
        return level.equals("*") || level.equals(">");
    }

    private static String escaped(String text) {
        return text.replace("!", "!!").replace("%", "!%").replace("_", "!_");
    }
}
