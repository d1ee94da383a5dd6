package dev.topiccache.sql.internal.consumers;

import static dev.topiccache.sql.internal.consumers.LetterStatements.STEP;

import dev.topiccache.Topics;
import dev.topiccache.spi.DeadLetterTable;
import dev.topiccache.spi.TopicPrefixes;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.ResultRow;
import dev.topiccache.sql.internal.jdbc.Session;
import dev.topiccache.sql.internal.jdbc.SqlBuilder;
import java.sql.SQLException;
import java.util.ArrayList;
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
    public List<Letter> listOfTopic(String consumer, String topic, long afterId, int maxRows, long maxBytes) {
        return database.read(session -> session.call(sql.listOfTopic)
                .with("consumer", consumer)
                .with("topic", topic)
                .with("after", afterId)
                .with("limit", maxRows)
                .withByteLimit(maxBytes)
                .page(sql.l::letter, letter -> letter.message().body().length(), maxBytes));
    }

    @Override
    public QueueRow queueOfTopic(String consumer, String topic) {
        return database.read(session -> session.call(sql.queueOfTopic)
                .with("consumer", consumer)
                .with("topic", topic)
                .one(row -> new QueueRow(consumer, row.number(sql.letterCount), row.number(sql.lastLetter))));
    }

    @Override
    public Map<String, Long> firstOfEachTopic(String consumer, boolean redriven) {
        return database.read(session -> sql.firstOfEachTopic(session, consumer, redriven));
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

    /**
     * Takes letters from the index of topics for as long as most of what that gives is wanted. A pattern's fixed start
     * can cover many letters that it does not match, and an id cannot say how far among those a step came. So then the
     * steps go through all letters by id.
     */
    @Override
    public OptionalLong purge(Topics topics, long afterId) {
        return database.write(Database.Intent.REMOVE, session -> {
            if (afterId == 0) {
                List<Map.Entry<Long, String>> near = near(session, topics);
                long[] ids = matching(topics, near);
                boolean allGone = delete(session, ids);
                if (near.size() < STEP && allGone) {
                    return OptionalLong.empty();
                }
                if (2 * ids.length >= STEP || !allGone) {
                    return OptionalLong.of(0);
                }
            }
            List<Map.Entry<Long, String>> step =
                    session.call(sql.topicsAfter).with("after", afterId).list(this::idAndTopic);
            if (!delete(session, matching(topics, step))) {
                return OptionalLong.of(afterId);
            }
            return step.size() < STEP
                    ? OptionalLong.empty()
                    : OptionalLong.of(step.get(STEP - 1).getKey());
        });
    }

    /** Reads letters that have one of the names or a pattern's fixed start: all of them, or at least a step. */
    private List<Map.Entry<Long, String>> near(Session session, Topics topics) throws SQLException {
        List<String> prefixes = TopicPrefixes.of(topics);
        List<String> names = TopicPrefixes.namesOutside(topics, prefixes);
        List<Map.Entry<Long, String>> found = new ArrayList<>();
        if (!names.isEmpty()) {
            found.addAll(session.call(sql.ofNames).withTexts("topics", names).list(this::idAndTopic));
        }
        for (int i = 0; i < prefixes.size() && found.size() < STEP; i++) {
            found.addAll(session.call(sql.ofRange)
                    .with("from", prefixes.get(i))
                    .with("to", TopicPrefixes.upperBound(prefixes.get(i)))
                    .list(this::idAndTopic));
        }
        return found;
    }

    private Map.Entry<Long, String> idAndTopic(ResultRow row) throws SQLException {
        return Map.entry(row.number(sql.l.letter), row.text(sql.l.topic));
    }

    private static long[] matching(Topics topics, List<Map.Entry<Long, String>> letters) {
        return letters.stream()
                .filter(letter -> topics.matches(letter.getValue()))
                .mapToLong(Map.Entry::getKey)
                .toArray();
    }

    /** Returns false if one was gone. A redriven one may have failed meanwhile, and be there under an unseen id. */
    private boolean delete(Session session, long[] ids) throws SQLException {
        return ids.length == 0 || session.call(sql.delete).with("ids", ids).update() == ids.length;
    }
}
