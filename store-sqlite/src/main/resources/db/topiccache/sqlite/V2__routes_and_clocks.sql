-- Format 2.

-- A mirror's copy names its place in each store that it came through. It is NULL for any other message.
ALTER TABLE topiccache_messages ADD COLUMN route TEXT;

INSERT INTO topiccache_format VALUES (2);
