-- Format 2.

-- A mirror's copy names its place in each store that it came through. It is NULL for any other message.
ALTER TABLE topiccache_messages ADD COLUMN route TEXT;

-- The version of the last removal that took a message before its expiry. It shows that gap whatever the clock said.
ALTER TABLE topiccache_topics ADD COLUMN gone_early_version INTEGER NOT NULL DEFAULT 0;

-- The message with which the topic's row began, or 0 if that is not known. No later loss of it has been forgotten.
ALTER TABLE topiccache_topics ADD COLUMN first_sequence INTEGER NOT NULL DEFAULT 0;

INSERT INTO topiccache_format VALUES (2);
