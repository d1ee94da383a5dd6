-- Format 2. Run it with the store's schema first in the search path.

-- Where the last few removals were, newest first. With it, a node need not check its whole buffer after each.
ALTER TABLE topiccache_totals ADD COLUMN recent_removals text NOT NULL DEFAULT '';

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
-- A fingerprint of the limits per topic that the log is trimmed to.
ALTER TABLE topiccache_totals ADD COLUMN trimmed_limits bigint NOT NULL DEFAULT 0;

-- The version of the last removal that took a message before its expiry. It shows that gap whatever the clock said.
ALTER TABLE topiccache_topics ADD COLUMN gone_early_version bigint NOT NULL DEFAULT 0;

-- The message with which the topic's row began, or 0 if that is not known. No later loss of it has been forgotten.
ALTER TABLE topiccache_topics ADD COLUMN first_sequence bigint NOT NULL DEFAULT 0;

-- Only the primary key can answer a condition on position, and only the last index one on due_at + 0. A planner that
-- takes the table to be empty would otherwise walk a whole index for them.
DROP INDEX topiccache_waiting_available, topiccache_waiting_due, topiccache_waiting_unsettled, topiccache_waiting_aside;
CREATE INDEX topiccache_waiting_available ON topiccache_waiting (dispatch, available_at, (position + 0));
CREATE INDEX topiccache_waiting_due ON topiccache_waiting (due_at, (position + 0));
CREATE INDEX topiccache_waiting_unsettled ON topiccache_waiting ((position + 0)) WHERE unsettled = 1;
CREATE INDEX topiccache_waiting_aside ON topiccache_waiting ((due_at + 0), (position + 0)) WHERE state = 2;

-- Nodes of format 1 go on calling the new procedure, without the arguments that have defaults. The old one
-- stays under another name: a call of it that waits for this migration would fail after its commit if it were dropped.
ALTER PROCEDURE topiccache_append(
    text[], text[], bigint[], bigint[], bigint[], text[], bytea[], bytea[], text[], text[], bigint[], bigint[],
    text, bigint, text, text, bigint, bigint, bigint, bigint, text, text, text, bigint[], text[])
    RENAME TO topiccache_append_1;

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
    INOUT outcome bigint[], INOUT reasons text[], routes text[] DEFAULT '{}', lock_wait text DEFAULT NULL)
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
    careful    boolean := doubt_after < 9223372036854775807 OR cardinality(idempotency_keys) > 0;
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
    -- Only a warning tells of a cancelled wait for a standby.
    ignored := set_config('client_min_messages', 'warning', true);
    -- Plans are kept, and one made for an empty table must still be right for a full one.
    ignored := set_config('search_path', schema_path, true) || set_config('lock_timeout', coalesce(lock_wait, '5s'), true)
        || set_config('plan_cache_mode', 'force_generic_plan', true) || set_config('enable_seqscan', 'off', true)
        || set_config('enable_bitmapscan', 'off', true) || set_config('jit', 'off', true);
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
    LEFT JOIN topiccache_instance i ON true;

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

-- The new procedure takes over the old one's owner and grants.
DO $$
DECLARE
    fresh   text := format('%I.topiccache_append', current_schema());
    former  pg_proc;
    granted record;
BEGIN
    SELECT * INTO former FROM pg_proc WHERE oid = format('%I.topiccache_append_1', current_schema())::regproc;
    EXECUTE format('ALTER PROCEDURE %s OWNER TO %s', fresh, former.proowner::regrole);
    EXECUTE format('REVOKE ALL ON PROCEDURE %s FROM PUBLIC', fresh);
    FOR granted IN SELECT * FROM aclexplode(coalesce(former.proacl, acldefault('f', former.proowner))) LOOP
        EXECUTE format('GRANT EXECUTE ON PROCEDURE %s TO %s %s', fresh,
            CASE granted.grantee WHEN 0 THEN 'PUBLIC' ELSE granted.grantee::regrole::text END,
            CASE WHEN granted.is_grantable THEN 'WITH GRANT OPTION' END);
    END LOOP;
END
$$;

INSERT INTO topiccache_format VALUES (2);
