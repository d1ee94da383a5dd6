-- Format 2.

-- Where the last few removals were, newest first. With it, a node need not check its whole buffer after each.
ALTER TABLE topiccache_totals ADD COLUMN recent_removals TEXT NOT NULL DEFAULT '';

-- When a consumer with an inactivity limit was last used, and when to look whether it has outlasted that. 0 is unknown.
ALTER TABLE topiccache_consumers ADD COLUMN used_at INTEGER NOT NULL DEFAULT 0;
ALTER TABLE topiccache_consumers ADD COLUMN check_at INTEGER NOT NULL DEFAULT 0;
CREATE INDEX topiccache_consumers_check ON topiccache_consumers (check_at);

-- A mirror's copy names its place in each store that it came through. It is NULL for any other message.
ALTER TABLE topiccache_messages ADD COLUMN route TEXT;

-- A row of pending is parked while it waits for a retry. Its consumer counts the items of those rows, and how many of
-- them have had several attempts. No row that is not parked has an item below low_out. These three hold only while
-- counted_version is the consumer's version. Each index spells its columns so that it fits only its own statements.
ALTER TABLE topiccache_consumers ADD COLUMN counted_version INTEGER NOT NULL DEFAULT -1;
ALTER TABLE topiccache_consumers ADD COLUMN parked_items INTEGER NOT NULL DEFAULT 0;
ALTER TABLE topiccache_consumers ADD COLUMN parked_redelivered INTEGER NOT NULL DEFAULT 0;
ALTER TABLE topiccache_consumers ADD COLUMN low_out INTEGER NOT NULL DEFAULT -9223372036854775807;
ALTER TABLE topiccache_pending ADD COLUMN parked INTEGER NOT NULL DEFAULT 0;
CREATE INDEX topiccache_pending_out ON topiccache_pending ((consumer || ''), (item + 0)) WHERE parked = 0;
CREATE INDEX topiccache_pending_due ON topiccache_pending ((consumer || ''), available_at, (item + 0)) WHERE parked = 1;
CREATE INDEX topiccache_pending_expiry ON topiccache_pending ((consumer || ''), expires_at) WHERE parked + 0 = 1;

-- A topic's dead letters, and the topics of each queue with their letters in the log's order.
CREATE INDEX topiccache_letters_topic ON topiccache_letters (topic);
CREATE INDEX topiccache_letters_order ON topiccache_letters ((consumer || ''), (redriven + 0), (topic || ''), sequence);

-- The messages of each chunk of which only a part has expired, in the order of their expiry. A sweep lists them, up to
-- listed_through, when it first finds the chunk so. keeps is 1 if some were taken off the list to stay past their expiry.
CREATE TABLE topiccache_expiries (
    chunk      INTEGER NOT NULL,
    expires_at INTEGER NOT NULL,
    sequence   INTEGER NOT NULL,
    PRIMARY KEY (chunk, expires_at, sequence)
) WITHOUT ROWID;
ALTER TABLE topiccache_chunks ADD COLUMN listed_through INTEGER NOT NULL DEFAULT 0;
ALTER TABLE topiccache_chunks ADD COLUMN keeps INTEGER NOT NULL DEFAULT 0;
-- A fingerprint of the limits per topic that the log is trimmed to, XOR the trimmed_version that had them.
ALTER TABLE topiccache_totals ADD COLUMN trimmed_limits INTEGER NOT NULL DEFAULT 0;

-- One row, which counts the waiting rows.
CREATE TABLE topiccache_tally (
    one     INTEGER PRIMARY KEY CHECK (one = 1),
    waiting INTEGER NOT NULL
);
INSERT INTO topiccache_tally SELECT 1, count(*) FROM topiccache_waiting;
CREATE TRIGGER topiccache_waiting_inserted AFTER INSERT ON topiccache_waiting BEGIN
    UPDATE topiccache_tally SET waiting = waiting + 1 WHERE one = 1;
END;
CREATE TRIGGER topiccache_waiting_deleted AFTER DELETE ON topiccache_waiting BEGIN
    UPDATE topiccache_tally SET waiting = waiting - 1 WHERE one = 1;
END;

-- Many topics may use one idempotency key. The topic is spelled so that no query by topic alone can take this index.
DROP INDEX topiccache_waiting_key;
CREATE INDEX topiccache_waiting_key ON topiccache_waiting (idempotency_key, (topic || '')) WHERE idempotency_key IS NOT NULL;

-- The version of the last removal that took a message before its expiry. It shows that gap whatever the clock said.
ALTER TABLE topiccache_topics ADD COLUMN gone_early_version INTEGER NOT NULL DEFAULT 0;

-- The message with which the topic's row began, or 0 if that is not known. No later loss of it has been forgotten.
ALTER TABLE topiccache_topics ADD COLUMN first_sequence INTEGER NOT NULL DEFAULT 0;

-- Deliveries that a host has acknowledged in its own transaction. Each stays until a node has deleted its pending item.
CREATE TABLE topiccache_acks (
    consumer TEXT NOT NULL,
    item     INTEGER NOT NULL,
    lease    INTEGER NOT NULL,
    PRIMARY KEY (consumer, item, lease)
) WITHOUT ROWID;

INSERT INTO topiccache_format VALUES (2);
