package dev.topiccache.sql.internal.transfer;

import static dev.topiccache.sql.internal.jdbc.MessageValues.numbers;
import static dev.topiccache.sql.internal.jdbc.MessageValues.texts;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.NEVER;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.ZERO;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.excluded;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.given;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.number;
import static dev.topiccache.sql.internal.jdbc.SqlBuilder.text;

import dev.topiccache.spi.LogReader;
import dev.topiccache.spi.Transfer.ConsumerItem;
import dev.topiccache.spi.Transfer.EpochItem;
import dev.topiccache.spi.Transfer.Item;
import dev.topiccache.spi.Transfer.KeyItem;
import dev.topiccache.spi.Transfer.LetterItem;
import dev.topiccache.spi.Transfer.MessageItem;
import dev.topiccache.spi.Transfer.MirrorItem;
import dev.topiccache.spi.Transfer.PendingItem;
import dev.topiccache.spi.Transfer.Sealed;
import dev.topiccache.spi.Transfer.Section;
import dev.topiccache.spi.Transfer.TopicItem;
import dev.topiccache.spi.Transfer.WaitingItem;
import dev.topiccache.spi.WaitingTable;
import dev.topiccache.sql.internal.consumers.ConsumerTables;
import dev.topiccache.sql.internal.consumers.PendingRow;
import dev.topiccache.sql.internal.jdbc.BodyTable;
import dev.topiccache.sql.internal.jdbc.MessageValues;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.Sql;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import dev.topiccache.sql.internal.jdbc.StoreTable;
import dev.topiccache.sql.internal.log.LogTables;
import dev.topiccache.sql.internal.waiting.WaitingColumns;
import dev.topiccache.sql.internal.waiting.WaitingResults;
import java.util.List;
import java.util.function.Function;
import org.jooq.Condition;
import org.jooq.Field;
import org.jooq.Query;
import org.jooq.Select;
import org.jooq.impl.DSL;

/** Maps each section of a store to its table. */
final class Sections {
    private static final int ROWS_PER_DELETE = 4000;
    /** The {@code dispatch} of a waiting row that has been replaced. An item says that by its claim. */
    private static final long REPLACED = 2;

    private final SqlBuilder q;

    Sections(SqlBuilder q) {
        this.q = q;
    }

    SectionTable<?> of(Section section) {
        return switch (section) {
            case EPOCHS -> epochs();
            case TOPICS -> topics();
            case MESSAGES -> messages();
            case KEYS -> keys();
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
                read(page(e, columns, e.firstSequence.gt(number("first")), e.firstSequence)),
                insert(e, columns),
                deleteSome(e, e.firstSequence),
                row -> new EpochItem(new LogReader.Epoch(row.getLong(1), row.getLong(2))),
                after -> List.of(after == null ? -1L : after.epoch().firstSequence()),
                items -> new Object[] {
                    numbers(items, item -> item.epoch().id()),
                    numbers(items, item -> item.epoch().firstSequence())
                });
    }

    private SectionTable<TopicItem> topics() {
        LogTables.TopicRows p = new LogTables.TopicRows(q);
        List<Field<?>> mark = List.of(p.topic, p.goneSequence, p.goneTime, p.goneVersion, p.goneAliveAt);
        List<Field<?>> columns = SqlBuilder.concat(mark, List.of(p.emptiedAt));
        Condition remembered = p.goneSequence.plus(ZERO).gt(ZERO).or(p.messages.eq(ZERO));
        return new SectionTable<>(
                TopicItem.class,
                read(page(
                        p,
                        SqlBuilder.concat(mark, List.of(DSL.coalesce(p.emptiedAt, NEVER))),
                        p.topic.gt(text("first")).and(remembered),
                        p.topic)),
                q.render(
                        q.dsl.insertInto(p.table, SqlBuilder.concat(columns, List.of(p.messages, p.bytes)))
                                .select(DSL.select(given(mark))
                                        .select(DSL.nullif(given(p.emptiedAt), NEVER), ZERO, ZERO)
                                        .from(q.rows(columns))
                                        .where(DSL.trueCondition()))
                                .onConflictDoNothing(),
                        SqlBuilder.names(columns)),
                deleteSome(p, p.topic),
                row -> new TopicItem(
                        new LogReader.Watermark(
                                row.getString(1), row.getLong(2), row.getLong(3), row.getLong(4), row.getLong(5)),
                        row.getLong(6)),
                after -> List.of(after == null ? "" : after.watermark().topic()),
                items -> new Object[] {
                    texts(items, item -> item.watermark().topic()),
                    numbers(items, item -> item.watermark().sequence()),
                    numbers(items, item -> item.watermark().time()),
                    numbers(items, item -> item.watermark().version()),
                    numbers(items, item -> item.watermark().aliveAt()),
                    numbers(items, TopicItem::emptiedAt)
                });
    }

    private SectionTable<MessageItem> messages() {
        LogTables.Messages m = new LogTables.Messages(q);
        return withBodies(
                MessageItem.class,
                m,
                m.sequence,
                SqlBuilder.concat(m.rowColumns, List.of(m.size)),
                row -> new MessageItem(LogTables.Messages.row(row), row.getInt(9)),
                items -> LogTables.Messages.values(
                        items.stream().map(MessageItem::row).toList(), numbers(items, MessageItem::size)));
    }

    private SectionTable<KeyItem> keys() {
        LogTables.UsedKeys k = new LogTables.UsedKeys(q);
        List<Field<?>> columns = List.of(k.topic, k.key, k.id, k.sequence, k.publishedAt, k.lapsesAt);
        // The index orders by time alone, so this bounds what must be sorted to a page and the keys that lapse with it.
        Field<Long> beyondPage = SqlBuilder.scalar(
                DSL.select(k.lapsesAt)
                        .from(k.table)
                        .where(k.lapsesAt.gt(number("first")))
                        .orderBy(k.lapsesAt)
                        .limit(SqlBuilder.ONE)
                        .offset(number("limit")),
                NEVER);
        Condition later = k.lapsesAt
                .between(number("first"), beyondPage)
                .and(SqlBuilder.unindexed(k.lapsesAt).gt(number("first")).or(k.sequence.gt(number("second"))));
        return new SectionTable<>(
                KeyItem.class,
                read(page(k, columns, later, k.lapsesAt, k.sequence)),
                q.render(
                        q.dsl.insertInto(k.table, columns)
                                .select(DSL.select(given(columns))
                                        .from(q.rows(columns))
                                        .where(DSL.trueCondition()))
                                .onConflict(k.topic, k.key)
                                .doUpdate()
                                .set(k.id, excluded(k.id))
                                .set(k.sequence, excluded(k.sequence))
                                .set(k.publishedAt, excluded(k.publishedAt))
                                .set(k.lapsesAt, excluded(k.lapsesAt)),
                        SqlBuilder.names(columns)),
                deleteSome(k, k.topic, k.key),
                row -> new KeyItem(
                        row.getString(1),
                        row.getString(2),
                        row.getString(3),
                        row.getLong(4),
                        row.getLong(5),
                        row.getLong(6)),
                after -> after == null ? List.of(Long.MIN_VALUE, 0L) : List.of(after.lapsesAt(), after.sequence()),
                items -> new Object[] {
                    texts(items, KeyItem::topic), texts(items, KeyItem::key), texts(items, KeyItem::id),
                    numbers(items, KeyItem::sequence), numbers(items, KeyItem::publishedAt),
                            numbers(items, KeyItem::lapsesAt)
                });
    }

    private SectionTable<WaitingItem> waiting() {
        WaitingColumns w = new WaitingColumns(q, null);
        return withBodies(
                WaitingItem.class,
                w,
                w.position,
                SqlBuilder.concat(w.columns, List.of(w.dispatch, w.availableAt, w.claim)),
                row -> new WaitingItem(
                        WaitingResults.read(row),
                        row.getLong(15) != 0,
                        row.getLong(16),
                        row.getLong(15) == REPLACED ? WaitingTable.REPLACED : row.getLong(17),
                        row.getLong(WaitingResults.UNSETTLED_COLUMN) != 0),
                items -> new Object[] {
                    numbers(items, WaitingItem::key),
                    texts(items, WaitingItem::messageId),
                    texts(items, WaitingItem::topic),
                    texts(items, item -> item.body().keyId()),
                    MessageValues.blobs(items, item -> item.body().headers()),
                    MessageValues.blobs(items, item -> item.body().payload()),
                    numbers(items, item -> item.row().content().ttl()),
                    texts(items, item -> item.row().content().idempotencyKey()),
                    texts(items, item -> item.row().content().scheduleKey()),
                    numbers(items, item -> item.row().dueAt()),
                    numbers(items, item -> WaitingResults.code(item.row().state())),
                    numbers(items, item -> item.row().attempts()),
                    texts(items, item -> item.row().lastError()),
                    numbers(items, item -> item.unsettled() ? 1 : 0),
                    numbers(items, item -> item.claim() == WaitingTable.REPLACED ? REPLACED : item.dispatch() ? 1 : 0),
                    numbers(items, WaitingItem::availableAt),
                    numbers(items, WaitingItem::claim)
                });
    }

    private SectionTable<ConsumerItem> consumers() {
        ConsumerTables.Rows c = new ConsumerTables.Rows(q);
        return new SectionTable<>(
                ConsumerItem.class,
                read(page(c, c.columns, c.name.gt(text("first")), c.name)),
                insert(c, c.columns),
                deleteSome(c, c.name),
                row -> new ConsumerItem(ConsumerTables.Rows.read(row)),
                after -> List.of(after == null ? "" : after.row().name()),
                items -> new Object[] {
                    texts(items, item -> item.row().name()),
                            numbers(items, item -> item.row().version()),
                    texts(items, item -> item.row().definition()),
                            texts(items, item -> item.row().progress())
                });
    }

    private SectionTable<PendingItem> pending() {
        ConsumerTables.Items p = new ConsumerTables.Items(q);
        List<Field<?>> columns = SqlBuilder.concat(p.columns, List.of(p.consumer));
        return new SectionTable<PendingItem>(
                PendingItem.class,
                read(page(
                        p,
                        columns,
                        DSL.condition("({0}, {1}) > (@first, @second)", p.consumer, p.item),
                        p.consumer,
                        p.item)),
                insert(p, columns),
                deleteSome(p, p.consumer, p.item),
                (row, after) -> {
                    String consumer = row.getString(columns.size());
                    long passed = after != null && after.consumer().equals(consumer)
                            ? after.pending().item()
                            : Long.MIN_VALUE;
                    return PendingRow.read(row).items().stream()
                            .filter(item -> item.item() > passed)
                            .<Item>map(item -> new PendingItem(consumer, item))
                            .toList();
                },
                after -> after == null
                        ? List.of("", 0L)
                        : List.of(after.consumer(), after.pending().item()),
                items -> PendingRow.values(
                        PendingRow.singles(
                                items.stream().map(PendingItem::pending).toList()),
                        texts(items, PendingItem::consumer)));
    }

    private SectionTable<LetterItem> letters() {
        ConsumerTables.Letters l = new ConsumerTables.Letters(q);
        return withBodies(
                LetterItem.class,
                l,
                l.letter,
                l.columns,
                row -> new LetterItem(ConsumerTables.Letters.read(row)),
                items -> ConsumerTables.Letters.values(
                        items.stream().map(LetterItem::letter).toList(),
                        numbers(items, LetterItem::key),
                        numbers(items, item -> item.letter().deadAt()),
                        numbers(items, item -> item.letter().redriven() ? 1 : 0)));
    }

    private SectionTable<MirrorItem> mirrors() {
        LogTables.MirrorRows m = new LogTables.MirrorRows(q);
        List<Field<?>> columns = List.of(m.name, m.position);
        return new SectionTable<>(
                MirrorItem.class,
                read(page(m, columns, m.name.gt(text("first")), m.name)),
                insert(m, columns),
                deleteSome(m, m.name),
                row -> new MirrorItem(row.getString(1), row.getString(2)),
                after -> List.of(after == null ? "" : after.name()),
                items -> new Object[] {texts(items, MirrorItem::name), texts(items, MirrorItem::position)});
    }

    private <T extends Sealed> SectionTable<T> withBodies(
            Class<T> type,
            BodyTable table,
            Field<Long> key,
            List<Field<?>> columns,
            Session.Mapper<Item> mapper,
            Function<List<T>, Object[]> values) {
        return new SectionTable<>(
                type,
                read(q.withinBytes(page(table, columns, key.gt(number("first")), key), key.getName())),
                insert(table, columns),
                deleteSome(table, key),
                mapper,
                after -> List.of(after == null ? 0L : after.key()),
                values);
    }

    private Select<?> page(StoreTable table, List<Field<?>> columns, Condition after, Field<?>... order) {
        return q.dsl.select(columns)
                .from(table.table)
                .where(after)
                .orderBy(order)
                .limit(number("limit"));
    }

    private Sql read(Query page) {
        return q.render(page, "first", "second", "limit", "bytes");
    }

    private Sql insert(StoreTable table, List<Field<?>> columns) {
        return q.render(
                q.dsl.insertInto(table.table, columns)
                        .select(DSL.select(given(columns)).from(q.rows(columns))),
                SqlBuilder.names(columns));
    }

    Sql deleteSome(StoreTable table, Field<?>... key) {
        return q.render(q.dsl.deleteFrom(table.table)
                .where(q.amongFirst(table, List.of(key), DSL.noCondition(), List.of(key), ROWS_PER_DELETE)));
    }
}
