-- Format 2. Run it with the store's schema first in the search path.

-- Takes every table that is changed below, or none. Nodes and hosts are using them, each in its own order, and whoever
-- needs one queues behind a wait for it. So each attempt lets go before anyone's check for deadlocks is due, and work
-- goes on until the next. The session's lock_timeout bounds all attempts together.
DO $$
DECLARE
    tables   text[] := '{totals, messages, topics, chunks, consumers, pending, letters, waiting}';
    given    text := current_setting('lock_timeout');
    give_up  timestamptz := clock_timestamp() + nullif(given::interval, '0');
    longest  interval := least(current_setting('deadlock_timeout')::interval / 2, '1s');
    allowed  interval := longest / 8;
    ends     timestamptz;
    name     text;
BEGIN
    -- This mode holds up no reader or writer. Waiting for it makes an autovacuum give way.
    FOREACH name IN ARRAY tables LOOP
        EXECUTE format('LOCK TABLE topiccache_%s IN SHARE UPDATE EXCLUSIVE MODE', name);
    END LOOP;
    LOOP
        ends := clock_timestamp() + allowed;
        BEGIN
            FOREACH name IN ARRAY tables LOOP
                PERFORM set_config('lock_timeout',
                    greatest(1, ceil(1000 * extract(epoch FROM ends - clock_timestamp())))::text, true);
                EXECUTE format('LOCK TABLE topiccache_%s IN ACCESS EXCLUSIVE MODE', name);
            END LOOP;
            EXIT;
        EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
            IF clock_timestamp() > give_up THEN
                RAISE lock_not_available USING MESSAGE = format(
                    'the store was not migrated, as open transactions kept topiccache_%s in use for %s', name, given);
            END IF;
        END;
        PERFORM pg_sleep_for(2 * allowed);
        allowed := least(2 * allowed, longest);
    END LOOP;
    PERFORM set_config('lock_timeout', given, true);
END
$$;

-- Where the last few removals were, newest first. With it, a node need not check its whole buffer after each.
ALTER TABLE topiccache_totals ADD COLUMN recent_removals text NOT NULL DEFAULT '';

-- When a consumer with an inactivity limit was last used, and when to look whether it has outlasted that. 0 is unknown.
ALTER TABLE topiccache_consumers ADD COLUMN used_at bigint NOT NULL DEFAULT 0;
ALTER TABLE topiccache_consumers ADD COLUMN check_at bigint NOT NULL DEFAULT 0;
CREATE INDEX topiccache_consumers_check ON topiccache_consumers (check_at);

-- A mirror's copy names its place in each store that it came through. It is NULL for any other message.
ALTER TABLE topiccache_messages ADD COLUMN route text;

-- A row of pending is parked while it waits for a retry. Its consumer counts the items of those rows, and how many of
-- them have had several attempts. No row that is not parked has an item below low_out. These three hold only while
-- counted_version is the consumer's version. Each index spells its columns so that it fits only its own statements.
ALTER TABLE topiccache_consumers ADD COLUMN counted_version bigint NOT NULL DEFAULT -1;
ALTER TABLE topiccache_consumers ADD COLUMN parked_items bigint NOT NULL DEFAULT 0;
ALTER TABLE topiccache_consumers ADD COLUMN parked_redelivered bigint NOT NULL DEFAULT 0;
ALTER TABLE topiccache_consumers ADD COLUMN low_out bigint NOT NULL DEFAULT -9223372036854775807;
ALTER TABLE topiccache_pending ADD COLUMN parked smallint NOT NULL DEFAULT 0;
CREATE INDEX topiccache_pending_out ON topiccache_pending ((consumer || ''), (item + 0)) WHERE parked = 0;
CREATE INDEX topiccache_pending_due ON topiccache_pending ((consumer || ''), available_at, (item + 0)) WHERE parked = 1;
CREATE INDEX topiccache_pending_expiry ON topiccache_pending ((consumer || ''), expires_at) WHERE parked + 0 = 1;

-- A topic's dead letters, and the topics of each queue with their letters in the log's order.
CREATE INDEX topiccache_letters_topic ON topiccache_letters (topic);
CREATE INDEX topiccache_letters_order ON topiccache_letters ((consumer || ''), (redriven + 0), (topic || ''), sequence);

-- The messages of each chunk of which only a part has expired, in the order of their expiry. A sweep lists them, up to
-- listed_through, when it first finds the chunk so. keeps is 1 if some were taken off the list to stay past their expiry.
CREATE TABLE topiccache_expiries (
    chunk      bigint NOT NULL,
    expires_at bigint NOT NULL,
    sequence   bigint NOT NULL,
    PRIMARY KEY (chunk, expires_at, sequence)
);
ALTER TABLE topiccache_chunks ADD COLUMN listed_through bigint NOT NULL DEFAULT 0;
ALTER TABLE topiccache_chunks ADD COLUMN keeps bigint NOT NULL DEFAULT 0;
-- A fingerprint of the limits per topic that the log is trimmed to, XOR the trimmed_version that had them.
ALTER TABLE topiccache_totals ADD COLUMN trimmed_limits bigint NOT NULL DEFAULT 0;

-- Many topics may use one idempotency key. The topic is spelled so that no query by topic alone can take this index.
DROP INDEX topiccache_waiting_key;
CREATE INDEX topiccache_waiting_key ON topiccache_waiting (idempotency_key, (topic || '')) WHERE idempotency_key IS NOT NULL;

-- The version of the last removal that took a message before its expiry. It shows that gap whatever the clock said.
ALTER TABLE topiccache_topics ADD COLUMN gone_early_version bigint NOT NULL DEFAULT 0;

-- The message with which the topic's row began, or 0 if that is not known. No later loss of it has been forgotten.
ALTER TABLE topiccache_topics ADD COLUMN first_sequence bigint NOT NULL DEFAULT 0;

-- Deliveries that a host has acknowledged in its own transaction. Each stays until a node has deleted its pending item.
CREATE TABLE topiccache_acks (
    consumer text COLLATE "C" NOT NULL,
    item     bigint NOT NULL,
    lease    bigint NOT NULL,
    PRIMARY KEY (consumer, item, lease)
) WITH (autovacuum_vacuum_scale_factor = 0.02);

-- Only the primary key can answer a condition on position, and only the last index one on due_at + 0. A planner that
-- takes the table to be empty would otherwise walk a whole index for them.
DROP INDEX topiccache_waiting_available, topiccache_waiting_due, topiccache_waiting_unsettled, topiccache_waiting_aside;
CREATE INDEX topiccache_waiting_available ON topiccache_waiting (dispatch, available_at, (position + 0));
CREATE INDEX topiccache_waiting_due ON topiccache_waiting (due_at, (position + 0));
CREATE INDEX topiccache_waiting_unsettled ON topiccache_waiting ((position + 0)) WHERE unsettled = 1;
CREATE INDEX topiccache_waiting_aside ON topiccache_waiting ((due_at + 0), (position + 0)) WHERE state = 2;

-- Counts the waiting rows, and says where the live ones begin in each index, so that no query walks over the dead ones
-- that an open transaction keeps from being vacuumed. Each statement on topiccache_waiting adds a note under its
-- transaction's xid: no row is updated, so nobody waits for a host. Nodes fold the notes into the one row with xid 0,
-- which stands for every transaction that the snapshot "seen" shows. That snapshot counts only while written_by is the
-- row's own xmin, which it is not after a restore.
--
-- touched is how many rows the statement changed. The columns after it are lower bounds, or NULL for no row at all.
CREATE TABLE topiccache_tally (
    xid            xid8 NOT NULL,
    note           bigint GENERATED BY DEFAULT AS IDENTITY,
    waiting        bigint NOT NULL,
    touched        bigint NOT NULL,
    at_once        bigint,
    timed_at       bigint,
    timed_position bigint,
    claim_at       bigint,
    claim_position bigint,
    replaced_at    bigint,
    recurring_at   bigint,
    unsettled      bigint,
    seen           pg_snapshot,
    written_by     xid8,
    PRIMARY KEY (xid, note)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
INSERT INTO topiccache_tally
    (xid, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, unsettled)
SELECT '0', count(*), 0, 0, 1, 0, 0, 0, 0, 0 FROM topiccache_waiting;

-- It has its owner's rights, so that a role which may write to the outbox needs no new grant. A session keeps its plans,
-- which must not scan the catalog because that was small when they were made.
CREATE FUNCTION topiccache_note() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog SET enable_seqscan = off AS $$
DECLARE
    ignored text;
BEGIN
    -- On a table of another schema, it would run that schema's code with those rights.
    IF to_regnamespace(quote_ident(TG_TABLE_SCHEMA))::oid IS DISTINCT FROM (
        SELECT pronamespace FROM pg_catalog.pg_proc
        WHERE oid = (SELECT tgfoid FROM pg_catalog.pg_trigger WHERE tgrelid = TG_RELID AND tgname = TG_NAME)) THEN
        RAISE 'topiccache_note serves only the tables of its own schema';
    END IF;
    ignored := set_config('search_path', 'pg_catalog, ' || quote_ident(TG_TABLE_SCHEMA) || ', pg_temp', true);
    IF TG_OP = 'DELETE' THEN
        INSERT INTO topiccache_tally (xid, waiting, touched)
        SELECT pg_current_xact_id(), -count(*), count(*) FROM gone HAVING count(*) > 0;
    ELSE
        INSERT INTO topiccache_tally (xid, waiting, touched, at_once, timed_at, timed_position, claim_at,
                                      claim_position, replaced_at, recurring_at, unsettled)
        SELECT pg_current_xact_id(), CASE WHEN TG_OP = 'INSERT' THEN count(*) ELSE 0 END, count(*),
               min(position) FILTER (WHERE dispatch = 0 AND available_at = 0),
               min(available_at) FILTER (WHERE dispatch = 0 AND available_at > 0),
               min(position) FILTER (WHERE dispatch = 0 AND available_at > 0),
               min(available_at) FILTER (WHERE dispatch = 1), min(position) FILTER (WHERE dispatch = 1),
               min(available_at) FILTER (WHERE dispatch = 2), min(available_at) FILTER (WHERE dispatch = 3),
               min(position) FILTER (WHERE unsettled = 1)
        FROM written HAVING count(*) > 0;
    END IF;
    RETURN NULL;
END
$$;
CREATE TRIGGER topiccache_waiting_inserted AFTER INSERT ON topiccache_waiting
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION topiccache_note();
CREATE TRIGGER topiccache_waiting_updated AFTER UPDATE ON topiccache_waiting
    REFERENCING NEW TABLE AS written EXECUTE FUNCTION topiccache_note();
CREATE TRIGGER topiccache_waiting_deleted AFTER DELETE ON topiccache_waiting
    REFERENCING OLD TABLE AS gone EXECUTE FUNCTION topiccache_note();

-- Nodes of format 1 go on calling the new procedure, without the arguments that have defaults. The old one
-- stays under another name: a call of it that waits for this migration would fail after its commit if it were dropped.
ALTER PROCEDURE topiccache_append(
    text[], text[], bigint[], bigint[], bigint[], text[], bytea[], bytea[], text[], text[], bigint[], bigint[],
    text, bigint, text, text, bigint, bigint, bigint, bigint, text, text, text, bigint[], text[])
    RENAME TO topiccache_append_1;

-- Returns the sequence of a topic's newest message, as the class Conditions means it: negated for a tombstone, and 0
-- if there is none. It probes each segment that is not folded yet, and then only those in which the topic has messages.
-- The caller sets the search path and the planner.
CREATE FUNCTION topiccache_newest(wanted text, compacted boolean, head bigint, present bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
    probed   bigint := head >> 14;
    unfolded bigint;
    newest   bigint;
BEGIN
    WHILE probed IS NOT NULL LOOP
        SELECT CASE WHEN m.expires_at <= present THEN 0
                    WHEN substr(m.headers, 1, 1) = decode('00', 'hex') THEN -m.sequence ELSE m.sequence END
        INTO newest
        FROM topiccache_messages m
        WHERE m.sequence >> 14 = probed AND m.topic = wanted AND (compacted OR m.expires_at > present)
        ORDER BY m.sequence + 0 DESC LIMIT 1;
        EXIT WHEN FOUND;
        IF unfolded IS NULL THEN
            SELECT (t.folded + 1) >> 14 INTO unfolded FROM topiccache_totals t WHERE t.one = 1;
        END IF;
        IF probed > unfolded THEN
            probed := probed - 1;
        ELSE
            SELECT s.segment INTO probed
            FROM topiccache_eras e, LATERAL (
                SELECT g.segment
                FROM topiccache_segments g WHERE g.era = e.era AND g.topic = wanted AND g.segment < probed
                ORDER BY g.segment DESC LIMIT 1) s
            WHERE e.era <= probed >> 7
            ORDER BY e.era DESC LIMIT 1;
        END IF;
    END LOOP;
    RETURN coalesce(newest, 0);
END
$$;

-- Judges a batch's conditions in order, as the class Conditions does. It adds 'taken' to the reasons for the messages
-- of each group in which one fails.
CREATE FUNCTION topiccache_judge(
    topics text[], header_blocks bytea[], groups int[], expected bigint[], compacted boolean[],
    head bigint, present bigint, INOUT reasons text[])
LANGUAGE plpgsql AS $$
DECLARE
    -- For each message, a number that those of one topic share.
    slots    bigint[] := ARRAY(SELECT dense_rank() OVER (ORDER BY u.topic)
                               FROM unnest(topics) WITH ORDINALITY u(topic, n) ORDER BY u.n);
    -- For each slot, the newest sequence as topiccache_newest gives it, or NULL while that is not known.
    newest   bigint[] := array_fill(NULL::bigint, ARRAY[cardinality(topics)]);
    -- For each message, what its slot held before it.
    replaced bigint[] := newest;
    start    int;
    holds    boolean;
BEGIN
    FOR i IN 1 .. cardinality(topics) LOOP
        IF groups[i] IS DISTINCT FROM groups[i - 1] THEN
            start := i;
            holds := true;
        END IF;
        CONTINUE WHEN reasons[i] IS NOT NULL;
        IF holds AND expected[i] >= 0 THEN
            IF newest[slots[i]] IS NULL THEN
                newest[slots[i]] := topiccache_newest(topics[i], compacted[i], head, present);
            END IF;
            holds := expected[i] IN (abs(newest[slots[i]]), greatest(newest[slots[i]], 0));
            IF NOT holds THEN
                FOR j IN REVERSE i - 1 .. start LOOP
                    CONTINUE WHEN reasons[j] IS NOT NULL;
                    newest[slots[j]] := replaced[j];
                    reasons[j] := 'taken';
                    head := head - 1;
                END LOOP;
            END IF;
        END IF;
        IF holds THEN
            head := head + 1;
            replaced[i] := newest[slots[i]];
            newest[slots[i]] := CASE WHEN substr(header_blocks[i], 1, 1) = decode('00', 'hex') THEN -head ELSE head END;
        ELSE
            reasons[i] := 'taken';
        END IF;
    END LOOP;
END
$$;

-- Appends a batch and commits inside itself, so the log's lock is never held while the server waits for a client.
-- It must be called with auto-commit on. An array that a batch has no use for is empty.
--
-- outcome is {previous head, time, epoch}, or empty if the settings or the mirror's position have moved on.
-- reasons is empty, or has for each message NULL (appended), 'taken', 'doubt', or its original's
-- 'id epoch sequence time'.
CREATE PROCEDURE topiccache_append(
    ids text[], topics text[], sizes bigint[], lifetimes bigint[], not_afters bigint[],
    key_ids text[], header_blocks bytea[], payloads bytea[],
    idempotency_keys text[], schedule_keys text[], positions bigint[], claims bigint[],
    schema_path text, lock_key bigint, channel text, node text, clock bigint,
    settings_version bigint, key_window bigint, doubt_after bigint,
    mirror_name text, mirror_expected text, mirror_next text,
    INOUT outcome bigint[], INOUT reasons text[], routes text[] DEFAULT '{}', lock_wait text DEFAULT NULL,
    groups int[] DEFAULT '{}', expected bigint[] DEFAULT '{}', compacted boolean[] DEFAULT '{}')
LANGUAGE plpgsql AS $$
DECLARE
    ignored    text;
    head       bigint;
    head_time  bigint;
    present    bigint;
    epoch      bigint;
    fresh      boolean;
    stepped    boolean;
    same_place boolean;
    in_doubt   boolean;
    careful    boolean := doubt_after < 9223372036854775807 OR cardinality(idempotency_keys) > 0
                          OR cardinality(groups) > 0;
    taken      bigint[] := '{}';
    numbers    bigint[] := '{}';
    replaced   bigint[];
    appended   bigint;
BEGIN
    -- Each statement must see what the lock's last holder committed.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        COMMIT;
        SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
    END IF;
    IF current_setting('synchronous_commit') = 'off' THEN
        ignored := set_config('synchronous_commit', 'on', true);
    END IF;
    -- A session that keeps these settings gives no path.
    IF schema_path IS NOT NULL THEN
        -- Only a warning tells of a cancelled wait for a standby.
        ignored := set_config('client_min_messages', 'warning', true);
        -- Plans are kept, and one made for an empty table must still be right for a full one.
        ignored := set_config('search_path', schema_path, true)
            || set_config('lock_timeout', coalesce(lock_wait, '5s'), true)
            || set_config('plan_cache_mode', 'force_generic_plan', true) || set_config('enable_seqscan', 'off', true)
            || set_config('enable_bitmapscan', 'off', true) || set_config('jit', 'off', true);
    END IF;
    ignored := pg_advisory_xact_lock(lock_key);

    SELECT greatest(t.folded, m.sequence),
           CASE WHEN m.sequence >= t.folded THEN m.published_at ELSE t.folded_time END, e.id,
           s.version = settings_version, t.removed_through > doubt_after,
           i.started_at = pg_postmaster_start_time() AND i.epoch_xmin = e.xmin
               AND i.log_file = pg_relation_filepath('topiccache_messages')
    INTO head, head_time, epoch, fresh, in_doubt, same_place
    FROM topiccache_totals t
    CROSS JOIN topiccache_settings s
    CROSS JOIN (SELECT id, xmin FROM topiccache_epochs ORDER BY first_sequence DESC LIMIT 1) e
    LEFT JOIN (SELECT sequence, published_at FROM topiccache_messages ORDER BY sequence DESC LIMIT 1) m ON true
    LEFT JOIN topiccache_instance i ON true
    WHERE t.one = 1;

    IF fresh AND mirror_name <> '' THEN
        fresh := mirror_expected = coalesce((SELECT position FROM topiccache_mirrors WHERE name = mirror_name), '');
        IF fresh THEN
            INSERT INTO topiccache_mirrors (name, position) VALUES (mirror_name, mirror_next)
            ON CONFLICT (name) DO UPDATE SET position = excluded.position;
        END IF;
    END IF;
    outcome := '{}';
    reasons := '{}';
    IF fresh IS NOT TRUE THEN
        COMMIT;
        RETURN;
    END IF;
    present := coalesce(clock, (date_part('epoch', clock_timestamp()) * 1000000)::bigint);
    -- The log's time waits out a step back of up to an hour. It follows a longer one, in a new epoch.
    stepped := head_time - present > 3600000000;
    head_time := CASE WHEN stepped THEN present ELSE greatest(head_time, present) END;

    IF cardinality(positions) > 0 THEN
        WITH deleted AS (
            DELETE FROM topiccache_waiting w
            WHERE w.position = ANY (positions) AND w.state <> 2
              AND w.claim = CASE WHEN cardinality(claims) = 0 THEN 0
                                 ELSE claims[array_position(positions, w.position)] END
            RETURNING w.position)
        SELECT coalesce(array_agg(position), '{}') INTO taken FROM deleted;
        careful := careful OR cardinality(taken) < cardinality(positions);
    END IF;

    -- The unique index guards a first attempt, which spares it a lookup for each id.
    LOOP
        IF careful THEN
            WITH judged AS MATERIALIZED (
                SELECT u.n, CASE
                    WHEN u.position <> 0 AND cardinality(taken) < cardinality(positions)
                         AND u.position <> ALL (taken) THEN 'taken'
                    ELSE coalesce(
                        (SELECT concat_ws(' ', o.id,
                                    (SELECT e.id FROM topiccache_epochs e WHERE e.first_sequence <= o.sequence
                                     ORDER BY e.first_sequence DESC LIMIT 1),
                                    o.sequence, o.published_at)
                         FROM (SELECT m.id, m.sequence, m.published_at FROM topiccache_messages m WHERE m.id = u.id
                               UNION ALL
                               SELECT k.id, k.sequence, k.published_at FROM topiccache_keys k
                               WHERE k.topic = u.topic AND k.idempotency_key = u.key AND k.lapses_at + 0 > present
                               LIMIT 1) o),
                        CASE WHEN in_doubt THEN 'doubt' END)
                    END AS reason
                FROM unnest(ids, topics, idempotency_keys, positions) WITH ORDINALITY u(id, topic, key, position, n))
            SELECT coalesce(array_agg(reason ORDER BY n), '{}'), coalesce(array_agg(number ORDER BY n), '{}')
            INTO reasons, numbers
            FROM (SELECT n, reason, count(*) FILTER (WHERE reason IS NULL) OVER (ORDER BY n) AS number FROM judged) j;
            IF cardinality(groups) > 0 THEN
                reasons := topiccache_judge(topics, header_blocks, groups, expected, compacted, head, present, reasons);
                numbers := ARRAY(SELECT count(*) FILTER (WHERE u.reason IS NULL) OVER (ORDER BY u.n)
                                 FROM unnest(reasons) WITH ORDINALITY u(reason, n) ORDER BY u.n);
            END IF;
        END IF;
        BEGIN
            INSERT INTO topiccache_messages
                (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route)
            SELECT head + coalesce(u.number, u.n), head_time, least(present + u.lifetime, u.not_after),
                   u.size, u.topic, u.id, u.key_id, u.headers, u.payload, u.route
            FROM (SELECT generate_series(1, cardinality(ids)) AS n, unnest(ids) AS id, unnest(topics) AS topic,
                         unnest(sizes) AS size, unnest(lifetimes) AS lifetime, unnest(not_afters) AS not_after,
                         unnest(key_ids) AS key_id, unnest(header_blocks) AS headers, unnest(payloads) AS payload,
                         unnest(numbers) AS number, unnest(reasons) AS reason, unnest(routes) AS route) u
            WHERE u.reason IS NULL;
            GET DIAGNOSTICS appended = ROW_COUNT;
            EXIT;
        EXCEPTION WHEN unique_violation THEN
            IF careful THEN
                RAISE;
            END IF;
            careful := true;
        END;
    END LOOP;

    IF cardinality(idempotency_keys) > 0 THEN
        INSERT INTO topiccache_keys (topic, idempotency_key, id, sequence, published_at, lapses_at)
        SELECT u.topic, u.key, u.id, head + u.number, head_time, present + key_window
        FROM unnest(topics, idempotency_keys, ids, numbers, reasons) u(topic, key, id, number, reason)
        WHERE u.key IS NOT NULL AND u.reason IS NULL
        ON CONFLICT (topic, idempotency_key) DO UPDATE
        SET id = excluded.id, sequence = excluded.sequence,
            published_at = excluded.published_at, lapses_at = excluded.lapses_at;
    END IF;
    IF cardinality(schedule_keys) > 0 THEN
        replaced := ARRAY(
            SELECT unnest(ARRAY(
                SELECT r.position FROM topiccache_waiting r WHERE r.topic = u.topic AND r.schedule_key = u.key))
            FROM unnest(topics, schedule_keys, reasons) u(topic, key, reason)
            WHERE u.key IS NOT NULL AND u.reason IS NULL);
        IF cardinality(replaced) > 0 THEN
            DELETE FROM topiccache_waiting w
            WHERE w.position = ANY (replaced) AND w.state + 0 <> 2 AND w.claim = 0 AND w.due_at + 0 <> 0;
            -- A row that is being dispatched or is set aside stays. With dispatch = 2 it is never claimed again.
            UPDATE topiccache_waiting w SET dispatch = 2
            WHERE w.position = ANY (replaced) AND w.state + 0 <> 0 AND w.due_at + 0 <> 0;
        END IF;
    END IF;

    IF appended = 0 THEN
        -- Finding an original does not prove that a synchronous standby has it. A commit that writes waits for that.
        UPDATE topiccache_format SET version = version;
    ELSIF stepped OR same_place IS NOT TRUE THEN
        -- An id below 2^40 tells readers that times fall where the epoch begins.
        epoch := topiccache_random() & CASE WHEN stepped THEN (1::bigint << 40) - 1 ELSE -1 END;
        WITH opened AS (INSERT INTO topiccache_epochs (first_sequence, id) VALUES (head + 1, epoch) RETURNING xmin)
        INSERT INTO topiccache_instance
        SELECT 1, pg_postmaster_start_time(), pg_relation_filepath('topiccache_messages'), opened.xmin FROM opened
        ON CONFLICT (one) DO UPDATE
        SET started_at = excluded.started_at, log_file = excluded.log_file, epoch_xmin = excluded.epoch_xmin;
    END IF;
    outcome := ARRAY[head, head_time, epoch];
    COMMIT;

    -- A notifying commit holds a lock for the whole cluster, so the hint has a transaction of its own, with no flush.
    IF appended > 0 AND channel <> '' THEN
        -- Its failure cannot be caught, as it may come from the COMMIT. So the caller is first told the outcome, at a
        -- level that no setting hides. A node of format 1 would take a lock timeout for a batch that was not stored.
        RAISE INFO '% %', appended, array_to_string(outcome, ' ') USING ERRCODE = 'TC001';
        ignored := set_config('lock_timeout', CASE WHEN lock_wait IS NULL THEN '0' ELSE '250ms' END, true);
        ignored := pg_notify(channel, node || (head + appended));
        COMMIT;
    END IF;
END
$$;

-- Appends one message that has no key and no condition, in one statement. Its session must have the settings that
-- topiccache_append makes for itself. If that one has more to do than insert, such as open an epoch, this one stores
-- nothing and leaves outcome NULL. A repeated id fails on the unique index.
CREATE PROCEDURE topiccache_append_one(
    new_id text, new_topic text, new_size bigint, lifetime bigint, not_after bigint,
    new_key_id text, new_headers bytea, new_payload bytea,
    lock_key bigint, channel text, node text, clock bigint, settings_version bigint, epoch bigint,
    INOUT outcome bigint[])
LANGUAGE plpgsql AS $$
DECLARE
    ignored text;
    present bigint;
BEGIN
    -- A reload of the server's configuration can turn this off at any time.
    IF current_setting('synchronous_commit') = 'off' THEN
        ignored := set_config('synchronous_commit', 'on', true);
    END IF;
    ignored := pg_advisory_xact_lock(lock_key);
    present := coalesce(clock, (date_part('epoch', clock_timestamp()) * 1000000)::bigint);
    INSERT INTO topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload)
    SELECT m.sequence + 1, greatest(m.published_at, present), least(present + lifetime, not_after),
           new_size, new_topic, new_id, new_key_id, new_headers, new_payload
    FROM (SELECT sequence, published_at FROM topiccache_messages ORDER BY sequence DESC LIMIT 1) m,
         (SELECT id, xmin FROM topiccache_epochs ORDER BY first_sequence DESC LIMIT 1) e,
         topiccache_totals t, topiccache_settings s, topiccache_instance i
    WHERE t.one = 1 AND m.sequence >= t.folded AND m.published_at - present <= 3600000000
      AND s.version = settings_version AND e.id = epoch
      AND i.started_at = pg_postmaster_start_time() AND i.epoch_xmin = e.xmin
      AND i.log_file = pg_relation_filepath('topiccache_messages'::regclass)
    RETURNING ARRAY[sequence - 1, published_at, epoch] INTO outcome;
    COMMIT;

    -- The hint is sent as topiccache_append sends it.
    IF outcome IS NOT NULL AND channel <> '' THEN
        RAISE INFO '1 %', array_to_string(outcome, ' ') USING ERRCODE = 'TC001';
        ignored := set_config('lock_timeout', '250ms', true);
        ignored := pg_notify(channel, node || (outcome[1] + 1));
        COMMIT;
    END IF;
END
$$;

-- The new routines take over the old procedure's owner and grants.
DO $$
DECLARE
    name    text;
    fresh   text;
    former  pg_proc;
    granted record;
BEGIN
    SELECT * INTO former FROM pg_proc WHERE oid = format('%I.topiccache_append_1', current_schema())::regproc;
    FOREACH name IN ARRAY ARRAY['append', 'append_one', 'newest', 'judge'] LOOP
        fresh := format('%I.topiccache_%s', current_schema(), name);
        EXECUTE format('ALTER ROUTINE %s OWNER TO %s', fresh, former.proowner::regrole);
        EXECUTE format('REVOKE ALL ON ROUTINE %s FROM PUBLIC', fresh);
        FOR granted IN SELECT * FROM aclexplode(coalesce(former.proacl, acldefault('f', former.proowner))) LOOP
            EXECUTE format('GRANT EXECUTE ON ROUTINE %s TO %s %s', fresh,
                CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END,
                CASE WHEN granted.is_grantable THEN 'WITH GRANT OPTION' END);
        END LOOP;
    END LOOP;
END
$$;

-- Each new table takes over those of an old one that is used in the same way. The trigger runs as its table's owner.
DO $$
DECLARE
    pair    text[];
    fresh   text;
    former  pg_class;
    granted record;
BEGIN
    FOREACH pair SLICE 1 IN ARRAY ARRAY[['acks', 'pending'], ['expiries', 'chunks'], ['tally', 'chunks']] LOOP
        fresh := format('%I.topiccache_%s', current_schema(), pair[1]);
        SELECT * INTO former FROM pg_class WHERE oid = format('%I.topiccache_%s', current_schema(), pair[2])::regclass;
        EXECUTE format('ALTER TABLE %s OWNER TO %s', fresh, former.relowner::regrole);
        FOR granted IN SELECT * FROM aclexplode(former.relacl) LOOP
            EXECUTE format('GRANT %s ON TABLE %s TO %s %s', granted.privilege_type, fresh,
                CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END,
                CASE WHEN granted.is_grantable THEN 'WITH GRANT OPTION' END);
        END LOOP;
    END LOOP;
    EXECUTE format('ALTER FUNCTION %I.topiccache_note OWNER TO %s', current_schema(), former.relowner::regrole);
END
$$;

INSERT INTO topiccache_format VALUES (2);
