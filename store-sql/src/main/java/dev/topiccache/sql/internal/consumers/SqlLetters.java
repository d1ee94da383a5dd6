package dev.topiccache.sql.internal.consumers;

import static dev.topiccache.sql.internal.consumers.LetterStatements.STEP;

import dev.topiccache.Topics;
import dev.topiccache.spi.DeadLetterTable;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;

/** The dead letters of a SQL store. */
public final class SqlLetters implements DeadLetterTable {
    private final Database database;
    private final LetterStatements sql;
    private final ConsumerChanges consumers;

    public SqlLetters(SqlBuilder q, Database database) {
        this.database = database;
        this.sql = q.once(LetterStatements.class, LetterStatements::new);
        this.consumers = ConsumerChanges.of(q);
    }

    @Override
    public List<Letter> list(String consumer, boolean redriven, long afterId, int maxRows, long maxBytes) {
        return database.read(session -> session.call(sql.list)
                .with("consumer", consumer)
                .with("redriven", redriven ? 1 : 0)
                .with("after", afterId)
                .with("limit", maxRows)
                .withByteLimit(maxBytes)
                .page(sql.l::letter, letter -> letter.message().body().length(), maxBytes));
    }

    @Override
    public Optional<Letter> find(long id) {
        return database.read(session -> session.call(sql.find).with("id", id).first(sql.l::letter));
    }

    @Override
    public List<QueueRow> queues(String from, int limit) {
        return database.read(session -> session.call(sql.queues)
                .with("from", from)
                .with("limit", limit)
                .list(row -> new QueueRow(
                        row.text(sql.l.consumer), row.number(sql.letterCount), row.number(sql.lastLetter))));
    }

    @Override
    public long countQueues() {
        return database.read(session -> session.call(sql.countQueues).number());
    }

    @Override
    public int take(String consumer, long fromId, long throughId, boolean toRedrive) {
        return database.write(Database.Intent.WRITE, session -> {
            if (toRedrive && !consumers.lock(session, consumer)) {
                return 0;
            }
            long[] ids = session.call(sql.lockRange)
                    .with("consumer", consumer)
                    .with("from", fromId)
                    .with("through", throughId)
                    .numbers();
            return session.call(toRedrive ? sql.redrive : sql.delete)
                    .with("ids", ids)
                    .update();
        });
    }

    @Override
    public OptionalLong purge(Topics topics, long afterId) {
        return database.write(Database.Intent.REMOVE, session -> {
            List<Map.Entry<Long, String>> step = session.call(sql.topicsAfter)
                    .with("after", afterId)
                    .list(row -> Map.entry(row.number(sql.l.letter), row.text(sql.l.topic)));
            long[] ids = step.stream()
                    .filter(letter -> topics.matches(letter.getValue()))
                    .mapToLong(Map.Entry::getKey)
                    .toArray();
            if (session.call(sql.delete).with("ids", ids).update() < ids.length) {
                // A redriven one may have failed meanwhile, and be there under an id that this step did not see.
                return OptionalLong.of(afterId);
            }
            return step.size() < STEP
                    ? OptionalLong.empty()
                    : OptionalLong.of(step.get(STEP - 1).getKey());
        });
    }
}
