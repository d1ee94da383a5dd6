package dev.topiccache.sql.internal.transfer;

import static dev.topiccache.sql.internal.jdbc.SqlBuilder.NEVER;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ONE;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.unindexed;

import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.Transfer.ConsumerItem;
import dev.topiccache.spi.Transfer.EpochItem;
import dev.topiccache.spi.Transfer.KeyItem;
import dev.topiccache.spi.Transfer.LetterItem;
import dev.topiccache.spi.Transfer.MessageItem;
import dev.topiccache.spi.Transfer.MirrorItem;
import dev.topiccache.spi.Transfer.PendingItem;
import dev.topiccache.spi.Transfer.Sealed;
import dev.topiccache.spi.Transfer.Section;
import dev.topiccache.spi.Transfer.TopicItem;
import dev.topiccache.spi.Transfer.WaitingItem;
import dev.topiccache.sql.internal.consumers.ConsumerColumns;
import dev.topiccache.sql.internal.consumers.LetterColumns;
import dev.topiccache.sql.internal.consumers.PendingColumns;
import dev.topiccache.sql.internal.consumers.PendingRow;
import dev.topiccache.sql.internal.jdbc.BodyTable;
import dev.topiccache.sql.internal.jdbc.Call;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.StoreTable;
import dev.topiccache.sql.internal.log.LogTables;
import dev.topiccache.sql.internal.waiting.WaitingColumns;
import java.util.List;
import java.util.function.Consumer;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.Select;
import org.jooq.impl.DSL;

/** Maps each section of a store to its table. */
final class Sections {
    private static final int ROWS_PER_DELETE = 4000;

    private final SqlBuilder q;

    Sections(SqlBuilder q) {
        this.q = q;
    }

    SectionTable<?> of(Section section) {
        return switch (section) {
            case EPOCHS -> epochs();
            case TOPICS -> topics();
            case MESSAGES -> messages();
            case KEYS -> idempotencyKeys();
            case WAITING -> waiting();
            case CONSUMERS -> consumers();
            case PENDING -> pending();
            case LETTERS -> letters();
            case MIRRORS -> mirrors();
        };
    }

    private SectionTable<EpochItem> epochs() {
        LogTables.Epochs e = new LogTables.Epochs(q);
        List<Field<?>> columns = List.of(e.id, e.firstSequence);
        return new SectionTable<>(
                EpochItem.class,
                q.render(page(e, columns, e.firstSequence.gt(number("after")), e.firstSequence)),
                q.render(q.changes.insertRows(e, columns)),
                deleteSome(e, e.firstSequence),
                row -> new EpochItem(new LogReader.Epoch(row.number(e.id), row.number(e.firstSequence))),
                (read, after) ->
                        read.with("after", after == null ? -1 : after.epoch().firstSequence()),
                items -> items.part(EpochItem::epoch)
                        .number(e.id, LogReader.Epoch::id)
                        .number(e.firstSequence, LogReader.Epoch::firstSequence));
    }

    private SectionTable<TopicItem> topics() {
        LogTables.TopicRows t = new LogTables.TopicRows(q);
        List<Field<?>> watermark = List.of(t.topic, t.goneSequence, t.goneTime, t.goneVersion, t.goneAliveAt);
        List<Field<?>> columns = SqlBuilder.concat(watermark, List.of(t.emptiedAt));
        Field<Long> emptiedOrNever = DSL.coalesce(t.emptiedAt, NEVER).as("emptied_or_never");
        Condition remembered = unindexed(t.goneSequence).gt(ZERO).or(t.messages.eq(ZERO));
        return new SectionTable<>(
                TopicItem.class,
                q.render(page(
                        t,
                        SqlBuilder.concat(watermark, List.of(emptiedOrNever)),
                        t.topic.gt(text("after")).and(remembered),
                        t.topic)),
                q.render(q.changes.unlessPresent(q.dsl.insertInto(
                                t.table, SqlBuilder.concat(columns, List.of(t.messages, t.bytes)))
                        .select(DSL.select(given(watermark))
                                .select(DSL.nullif(given(t.emptiedAt), NEVER), ZERO, ZERO)
                                .from(q.rows(columns))
                                .where(DSL.trueCondition())))),
                deleteSome(t, t.topic),
                row -> new TopicItem(
                        new LogReader.Watermark(
                                row.text(t.topic),
                                row.number(t.goneSequence),
                                row.number(t.goneTime),
                                row.number(t.goneVersion),
                                row.number(t.goneAliveAt)),
                        row.number(emptiedOrNever)),
                (read, after) -> read.with(
                        "after", after == null ? "" : after.watermark().topic()),
                items -> items.number(t.emptiedAt, TopicItem::emptiedAt)
                        .part(TopicItem::watermark)
                        .text(t.topic, LogReader.Watermark::topic)
                        .number(t.goneSequence, LogReader.Watermark::sequence)
                        .number(t.goneTime, LogReader.Watermark::time)
                        .number(t.goneVersion, LogReader.Watermark::version)
                        .number(t.goneAliveAt, LogReader.Watermark::aliveAt));
    }

    private SectionTable<MessageItem> messages() {
        LogTables.Messages m = new LogTables.Messages(q);
        return withBodies(
                MessageItem.class,
                m,
                m.sequence,
                SqlBuilder.concat(m.rowColumns, List.of(m.size)),
                row -> new MessageItem(m.row(row), row.integer(m.size)),
                items -> m.bindRows(items.number(m.size, MessageItem::size).part(MessageItem::row)));
    }

    private SectionTable<KeyItem> idempotencyKeys() {
        LogTables.UsedKeys k = new LogTables.UsedKeys(q);
        List<Field<?>> columns = List.of(k.topic, k.key, k.id, k.sequence, k.publishedAt, k.lapsesAt);
        // The index orders by time alone, so this bounds what must be sorted to a page and the keys that lapse with it.
        Field<Long> beyondPage = SqlBuilder.scalar(
                DSL.select(k.lapsesAt)
                        .from(k.byIndex("lapse"))
                        .where(k.lapsesAt.gt(number("time")))
                        .orderBy(k.lapsesAt)
                        .limit(ONE)
                        .offset(SqlBuilder.LIMIT),
                NEVER);
        Condition later = k.lapsesAt
                .between(number("time"), beyondPage)
                .and(unindexed(k.lapsesAt).gt(number("time")).or(k.sequence.gt(number("sequence"))));
        return new SectionTable<>(
                KeyItem.class,
                q.render(page(k, columns, later, k.lapsesAt, k.sequence)),
                q.render(q.changes
                        .insertRows(k, columns)
                        .onConflict(k.topic, k.key)
                        .doUpdate()
                        .set(k.id, DSL.excluded(k.id))
                        .set(k.sequence, DSL.excluded(k.sequence))
                        .set(k.publishedAt, DSL.excluded(k.publishedAt))
                        .set(k.lapsesAt, DSL.excluded(k.lapsesAt))),
                deleteSome(k, k.topic, k.key),
                row -> new KeyItem(
                        row.text(k.topic),
                        row.text(k.key),
                        row.text(k.id),
                        row.number(k.sequence),
                        row.number(k.publishedAt),
                        row.number(k.lapsesAt)),
                (read, after) -> read.with("time", after == null ? Long.MIN_VALUE : after.lapsesAt())
                        .with("sequence", after == null ? 0 : after.sequence()),
                items -> items.text(k.topic, KeyItem::topic)
                        .text(k.key, KeyItem::key)
                        .text(k.id, KeyItem::id)
                        .number(k.sequence, KeyItem::sequence)
                        .number(k.publishedAt, KeyItem::publishedAt)
                        .number(k.lapsesAt, KeyItem::lapsesAt));
    }

    private SectionTable<WaitingItem> waiting() {
        WaitingColumns w = new WaitingColumns(q, null);
        return withBodies(WaitingItem.class, w, w.position, w.allColumns, w::item, w::bindItems);
    }

    private SectionTable<ConsumerItem> consumers() {
        ConsumerColumns c = new ConsumerColumns(q);
        return new SectionTable<>(
                ConsumerItem.class,
                q.render(page(c, c.columns, c.name.gt(text("after")), c.name)),
                q.render(q.changes.insertRows(c, c.columns)),
                deleteSome(c, c.name),
                row -> new ConsumerItem(c.row(row)),
                (read, after) ->
                        read.with("after", after == null ? "" : after.row().name()),
                items -> c.bindRows(items.part(ConsumerItem::row)));
    }

    private SectionTable<PendingItem> pending() {
        PendingColumns p = new PendingColumns(q);
        Condition later = q.after(p.consumer, p.item, text("consumer"), number("item"));
        return new SectionTable<PendingItem>(
                PendingItem.class,
                q.render(page(p, p.allColumns, later, p.consumer, p.item)),
                q.render(q.changes.insertRows(p, p.allColumns)),
                deleteSome(p, p.consumer, p.item),
                (row, after) -> {
                    String consumer = row.text(p.consumer);
                    long passed = after != null && after.consumer().equals(consumer)
                            ? after.pending().item()
                            : Long.MIN_VALUE;
                    return p.row(row).items().stream()
                            .filter(item -> item.item() > passed)
                            .map(item -> new PendingItem(consumer, item))
                            .toList();
                },
                (read, after) -> read.with("consumer", after == null ? "" : after.consumer())
                        .with("item", after == null ? 0 : after.pending().item()),
                items -> p.bindRows(items.text(p.consumer, PendingItem::consumer)
                        .part(item -> new PendingRow(List.of(item.pending())))));
    }

    private SectionTable<LetterItem> letters() {
        LetterColumns l = new LetterColumns(q);
        return withBodies(
                LetterItem.class,
                l,
                l.letter,
                l.allColumns,
                row -> new LetterItem(l.letter(row)),
                items -> l.bindAll(items.part(LetterItem::letter)));
    }

    private SectionTable<MirrorItem> mirrors() {
        LogTables.MirrorRows m = new LogTables.MirrorRows(q);
        List<Field<?>> columns = List.of(m.name, m.position);
        return new SectionTable<>(
                MirrorItem.class,
                q.render(page(m, columns, m.name.gt(text("after")), m.name)),
                q.render(q.changes.insertRows(m, columns)),
                deleteSome(m, m.name),
                row -> new MirrorItem(row.text(m.name), row.text(m.position)),
                (read, after) -> read.with("after", after == null ? "" : after.name()),
                items -> items.text(m.name, MirrorItem::name).text(m.position, MirrorItem::position));
    }

    private <T extends Sealed> SectionTable<T> withBodies(
            Class<T> type,
            BodyTable table,
            Field<Long> primaryKey,
            List<Field<?>> columns,
            Call.Mapper<T> mapper,
            Consumer<Call.Rows<T>> bind) {
        return new SectionTable<>(
                type,
                q.render(table.withinBytes(
                        page(table, columns, primaryKey.gt(number("after")), primaryKey), primaryKey.getName())),
                q.render(q.changes.insertRows(table, columns)),
                deleteSome(table, primaryKey),
                mapper,
                (read, after) -> read.with("after", after == null ? 0 : after.key()),
                bind);
    }

    private Select<?> page(StoreTable table, List<Field<?>> columns, Condition after, Field<?>... order) {
        return q.dsl.select(columns)
                .from(table.table)
                .where(after)
                .orderBy(order)
                .limit(SqlBuilder.LIMIT);
    }

    Sql deleteSome(StoreTable table, Field<?>... primaryKey) {
        List<Field<?>> columns = List.of(primaryKey);
        return q.render(
                q.changes.deleteFirst(table, columns, DSL.noCondition(), columns, ROWS_PER_DELETE, DSL.noCondition()));
    }
}
