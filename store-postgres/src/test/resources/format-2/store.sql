SELECT pg_catalog.set_config('search_path', '', false);

CREATE SCHEMA topiccache_fixture;

CREATE PROCEDURE topiccache_fixture.topiccache_append(IN ids text[], IN topics text[], IN sizes bigint[], IN lifetimes bigint[], IN not_afters bigint[], IN key_ids text[], IN header_blocks bytea[], IN payloads bytea[], IN idempotency_keys text[], IN schedule_keys text[], IN positions bigint[], IN claims bigint[], IN schema_path text, IN lock_key bigint, IN channel text, IN node text, IN clock bigint, IN settings_version bigint, IN key_window bigint, IN doubt_after bigint, IN mirror_name text, IN mirror_expected text, IN mirror_next text, INOUT outcome bigint[], INOUT reasons text[], IN routes text[] DEFAULT '{}'::text[], IN lock_wait text DEFAULT NULL::text, IN groups integer[] DEFAULT '{}'::integer[], IN expected bigint[] DEFAULT '{}'::bigint[], IN compacted boolean[] DEFAULT '{}'::boolean[])
    LANGUAGE plpgsql
    AS $$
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

CREATE PROCEDURE topiccache_fixture.topiccache_append_1(IN ids text[], IN topics text[], IN sizes bigint[], IN lifetimes bigint[], IN not_afters bigint[], IN key_ids text[], IN header_blocks bytea[], IN payloads bytea[], IN idempotency_keys text[], IN schedule_keys text[], IN positions bigint[], IN claims bigint[], IN schema_path text, IN lock_key bigint, IN channel text, IN node text, IN clock bigint, IN settings_version bigint, IN key_window bigint, IN doubt_after bigint, IN mirror_name text, IN mirror_expected text, IN mirror_next text, INOUT outcome bigint[], INOUT reasons text[])
    LANGUAGE plpgsql
    AS $$
DECLARE
    ignored    text;
    head       bigint;
    head_time  bigint;
    present    bigint;
    epoch      bigint;
    fresh      boolean;
    same_place boolean;
    in_doubt   boolean;
    careful    boolean := doubt_after < 9223372036854775807 OR cardinality(idempotency_keys) > 0;
    taken      bigint[] := '{}';
    numbers    bigint[] := '{}';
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
    -- Plans are kept, and one made for an empty table must still be right for a full one.
    ignored := set_config('search_path', schema_path, true) || set_config('lock_timeout', '5s', true)
        || set_config('plan_cache_mode', 'force_generic_plan', true) || set_config('enable_seqscan', 'off', true)
        || set_config('enable_bitmapscan', 'off', true) || set_config('jit', 'off', true);
    ignored := pg_advisory_xact_lock(lock_key);

    SELECT greatest(t.folded, m.sequence), greatest(t.folded_time, m.published_at), e.id,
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
    head_time := greatest(head_time, present);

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
                (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload)
            SELECT head + coalesce(u.number, u.n), head_time, least(head_time + u.lifetime, u.not_after),
                   u.size, u.topic, u.id, u.key_id, u.headers, u.payload
            FROM (SELECT generate_series(1, cardinality(ids)) AS n, unnest(ids) AS id, unnest(topics) AS topic,
                         unnest(sizes) AS size, unnest(lifetimes) AS lifetime, unnest(not_afters) AS not_after,
                         unnest(key_ids) AS key_id, unnest(header_blocks) AS headers, unnest(payloads) AS payload,
                         unnest(numbers) AS number, unnest(reasons) AS reason) u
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
        SELECT u.topic, u.key, u.id, head + u.number, head_time, head_time + key_window
        FROM unnest(topics, idempotency_keys, ids, numbers, reasons) u(topic, key, id, number, reason)
        WHERE u.key IS NOT NULL AND u.reason IS NULL
        ON CONFLICT (topic, idempotency_key) DO UPDATE
        SET id = excluded.id, sequence = excluded.sequence,
            published_at = excluded.published_at, lapses_at = excluded.lapses_at;
    END IF;
    IF cardinality(schedule_keys) > 0 THEN
        DELETE FROM topiccache_waiting w
        WHERE w.state + 0 = 0 AND w.due_at + 0 <> 0 AND w.position = ANY (ARRAY(
            SELECT unnest(ARRAY(
                SELECT r.position FROM topiccache_waiting r WHERE r.topic = u.topic AND r.schedule_key = u.key))
            FROM unnest(topics, schedule_keys, reasons) u(topic, key, reason)
            WHERE u.key IS NOT NULL AND u.reason IS NULL));
    END IF;

    IF appended = 0 THEN
        -- Finding an original does not prove that a synchronous standby has it. A commit that writes waits for that.
        UPDATE topiccache_format SET version = version;
    ELSIF same_place IS NOT TRUE THEN
        epoch := topiccache_random();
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
        ignored := set_config('lock_timeout', '0', true);
        ignored := pg_notify(channel, node || (head + appended));
        COMMIT;
    END IF;
END
$$;

CREATE PROCEDURE topiccache_fixture.topiccache_append_one(IN new_id text, IN new_topic text, IN new_size bigint, IN lifetime bigint, IN not_after bigint, IN new_key_id text, IN new_headers bytea, IN new_payload bytea, IN lock_key bigint, IN channel text, IN node text, IN clock bigint, IN settings_version bigint, IN epoch bigint, INOUT outcome bigint[])
    LANGUAGE plpgsql
    AS $$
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

CREATE FUNCTION topiccache_fixture.topiccache_judge(topics text[], header_blocks bytea[], groups integer[], expected bigint[], compacted boolean[], head bigint, present bigint, INOUT reasons text[]) RETURNS text[]
    LANGUAGE plpgsql
    AS $$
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

CREATE FUNCTION topiccache_fixture.topiccache_newest(wanted text, compacted boolean, head bigint, present bigint) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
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

CREATE FUNCTION topiccache_fixture.topiccache_note() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog'
    SET enable_seqscan TO 'off'
    AS $$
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

CREATE FUNCTION topiccache_fixture.topiccache_random() RETURNS bigint
    LANGUAGE sql
    AS $$ SELECT pg_catalog.uuid_hash_extended(pg_catalog.gen_random_uuid(), 0) $$;

CREATE TABLE topiccache_fixture.topiccache_acks (
    consumer text NOT NULL COLLATE pg_catalog."C",
    item bigint NOT NULL,
    lease bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02');

CREATE TABLE topiccache_fixture.topiccache_chunks (
    chunk bigint NOT NULL,
    next_expiry bigint NOT NULL,
    listed_through bigint DEFAULT 0 NOT NULL,
    keeps bigint DEFAULT 0 NOT NULL
);

CREATE TABLE topiccache_fixture.topiccache_consumers (
    name text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    low_item bigint DEFAULT '-9223372036854775807'::bigint NOT NULL,
    progress text NOT NULL,
    definition text NOT NULL,
    used_at bigint DEFAULT 0 NOT NULL,
    check_at bigint DEFAULT 0 NOT NULL,
    counted_version bigint DEFAULT '-1'::integer NOT NULL,
    parked_items bigint DEFAULT 0 NOT NULL,
    parked_redelivered bigint DEFAULT 0 NOT NULL,
    low_out bigint DEFAULT '-9223372036854775807'::bigint NOT NULL
)
WITH (fillfactor='50');

CREATE TABLE topiccache_fixture.topiccache_epochs (
    first_sequence bigint NOT NULL,
    id bigint NOT NULL
);

CREATE TABLE topiccache_fixture.topiccache_eras (
    era bigint NOT NULL
);

CREATE TABLE topiccache_fixture.topiccache_expiries (
    chunk bigint NOT NULL,
    expires_at bigint NOT NULL,
    sequence bigint NOT NULL
);

CREATE TABLE topiccache_fixture.topiccache_format (
    version integer NOT NULL
);

CREATE UNLOGGED TABLE topiccache_fixture.topiccache_instance (
    one integer NOT NULL,
    started_at timestamp with time zone NOT NULL,
    log_file text NOT NULL,
    epoch_xmin xid NOT NULL,
    CONSTRAINT topiccache_instance_one_check CHECK ((one = 1))
);

CREATE TABLE topiccache_fixture.topiccache_keys (
    topic text NOT NULL COLLATE pg_catalog."C",
    idempotency_key text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    sequence bigint NOT NULL,
    published_at bigint NOT NULL,
    lapses_at bigint NOT NULL
);

CREATE TABLE topiccache_fixture.topiccache_letters (
    letter bigint NOT NULL,
    dead_at bigint NOT NULL,
    epoch bigint NOT NULL,
    sequence bigint NOT NULL,
    published_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    attempts integer NOT NULL,
    redriven smallint DEFAULT 0 NOT NULL,
    consumer text NOT NULL COLLATE pg_catalog."C",
    topic text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    last_error text NOT NULL,
    key_id text COLLATE pg_catalog."C",
    headers bytea,
    payload bytea NOT NULL
);

ALTER TABLE topiccache_fixture.topiccache_letters ALTER COLUMN letter ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME topiccache_fixture.topiccache_letters_letter_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE topiccache_fixture.topiccache_messages (
    sequence bigint NOT NULL,
    published_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    size integer NOT NULL,
    topic text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    key_id text COLLATE pg_catalog."C",
    headers bytea,
    payload bytea NOT NULL,
    route text
)
WITH (autovacuum_vacuum_scale_factor='0.05');

CREATE TABLE topiccache_fixture.topiccache_mirrors (
    name text NOT NULL COLLATE pg_catalog."C",
    "position" text NOT NULL
);

CREATE TABLE topiccache_fixture.topiccache_pending (
    item bigint NOT NULL,
    available_at bigint NOT NULL,
    expires_at bigint NOT NULL,
    lease bigint NOT NULL,
    first_item bigint NOT NULL,
    items integer NOT NULL,
    attempts integer NOT NULL,
    consumer text NOT NULL COLLATE pg_catalog."C",
    last_error text NOT NULL,
    members bytea,
    parked smallint DEFAULT 0 NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000');

CREATE TABLE topiccache_fixture.topiccache_segments (
    era bigint NOT NULL,
    topic text NOT NULL COLLATE pg_catalog."C",
    segment bigint NOT NULL,
    messages integer NOT NULL
);

CREATE TABLE topiccache_fixture.topiccache_settings (
    one integer NOT NULL,
    store_id bigint NOT NULL,
    version bigint NOT NULL,
    mode text NOT NULL,
    document text NOT NULL,
    CONSTRAINT topiccache_settings_one_check CHECK ((one = 1))
);

CREATE TABLE topiccache_fixture.topiccache_tally (
    xid xid8 NOT NULL,
    note bigint NOT NULL,
    waiting bigint NOT NULL,
    touched bigint NOT NULL,
    at_once bigint,
    timed_at bigint,
    timed_position bigint,
    claim_at bigint,
    claim_position bigint,
    replaced_at bigint,
    recurring_at bigint,
    unsettled bigint,
    seen pg_snapshot,
    written_by xid8
)
WITH (autovacuum_vacuum_scale_factor='0', autovacuum_vacuum_threshold='1000');

ALTER TABLE topiccache_fixture.topiccache_tally ALTER COLUMN note ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME topiccache_fixture.topiccache_tally_note_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE topiccache_fixture.topiccache_topics (
    topic text NOT NULL COLLATE pg_catalog."C",
    messages bigint NOT NULL,
    bytes bigint NOT NULL,
    gone_sequence bigint DEFAULT 0 NOT NULL,
    gone_time bigint DEFAULT 0 NOT NULL,
    gone_version bigint DEFAULT 0 NOT NULL,
    gone_alive_at bigint DEFAULT 0 NOT NULL,
    emptied_at bigint,
    gone_early_version bigint DEFAULT 0 NOT NULL,
    first_sequence bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='50');

CREATE TABLE topiccache_fixture.topiccache_totals (
    one integer NOT NULL,
    folded bigint DEFAULT 0 NOT NULL,
    folded_time bigint DEFAULT 0 NOT NULL,
    folding_through bigint DEFAULT 0 NOT NULL,
    folding_after text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C",
    trimmed bigint DEFAULT 0 NOT NULL,
    trimmed_version bigint DEFAULT 0 NOT NULL,
    published bigint DEFAULT 0 NOT NULL,
    messages bigint DEFAULT 0 NOT NULL,
    bytes bigint DEFAULT 0 NOT NULL,
    topics bigint DEFAULT 0 NOT NULL,
    removals bigint DEFAULT 0 NOT NULL,
    removed_through bigint DEFAULT 0 NOT NULL,
    forgotten_through bigint DEFAULT 0 NOT NULL,
    forgotten_time bigint DEFAULT 0 NOT NULL,
    recent_removals text DEFAULT ''::text NOT NULL,
    trimmed_limits bigint DEFAULT 0 NOT NULL,
    CONSTRAINT topiccache_totals_one_check CHECK ((one = 1))
);

CREATE TABLE topiccache_fixture.topiccache_waiting (
    "position" bigint NOT NULL,
    due_at bigint NOT NULL,
    available_at bigint NOT NULL,
    claim bigint DEFAULT 0 NOT NULL,
    ttl bigint NOT NULL,
    dispatch smallint NOT NULL,
    state smallint DEFAULT 0 NOT NULL,
    attempts smallint DEFAULT 0 NOT NULL,
    unsettled smallint NOT NULL,
    topic text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    idempotency_key text COLLATE pg_catalog."C",
    schedule_key text COLLATE pg_catalog."C",
    last_error text,
    key_id text COLLATE pg_catalog."C",
    headers bytea,
    payload bytea NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.02');

ALTER TABLE topiccache_fixture.topiccache_waiting ALTER COLUMN "position" ADD GENERATED BY DEFAULT AS IDENTITY (
    SEQUENCE NAME topiccache_fixture.topiccache_waiting_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

INSERT INTO topiccache_fixture.topiccache_acks (consumer, item, lease) VALUES ('mailer', 8, 783081814956899041);

INSERT INTO topiccache_fixture.topiccache_chunks (chunk, next_expiry, listed_through, keeps) VALUES (0, 1767398400000000, 7, 0);

INSERT INTO topiccache_fixture.topiccache_consumers (name, version, low_item, progress, definition, used_at, check_at, counted_version, parked_items, parked_redelivered, low_out) VALUES ('auditor', 2435062256937457114, -9223372036854775807, '0 m1-K6D4kR-0SOsAAAAAAAAAAAAAAAAAAAAA0oEA 0 -9223372036854775808 - 1767232800000000 1767232800000000 false 0 COMPLETE 12', 'PT1H 1000 50 PT1S PT5M inactivityLimit:PT87600H handlerTimeout:PT2M
paused
news
orders.*', 1767232800000000, 0, 2435062256937457114, 0, 0, -9223372036854775807);
INSERT INTO topiccache_fixture.topiccache_consumers (name, version, low_item, progress, definition, used_at, check_at, counted_version, parked_items, parked_redelivered, low_out) VALUES ('mailer', 2822690118138303127, 8, '0 m1-MpxoAv-oausAAAAAAAAACwAGR0nzR4gAyoiS 0 -9223372036854775808 - 1767232800000000 1767232800000000 false 0 COMPLETE 12', 'PT5M 20 3 PT2S PT1M
active
jobs.mail', 0, 0, 2822690118138303127, 1, 0, 8);
INSERT INTO topiccache_fixture.topiccache_consumers (name, version, low_item, progress, definition, used_at, check_at, counted_version, parked_items, parked_redelivered, low_out) VALUES ('ordered', 3622891720026252440, 8, '0 m1-MpxoAv-oausAAAAAAAAADAAGR0nzR4gAqkaI 0 -9223372036854775808 - 1767232800000000 1767232800000000 false 0 COMPLETE 12
9 1767232800000000 0 9223372036854775807
8 9 12 jobs.mail', 'PT1H 1000 50 PT1S PT5M order:waitAtDeadLetters
active
jobs.mail', 0, 0, 3622891720026252440, 0, 0, 8);

INSERT INTO topiccache_fixture.topiccache_epochs (first_sequence, id) VALUES (0, 3143785842090461419);
INSERT INTO topiccache_fixture.topiccache_epochs (first_sequence, id) VALUES (1, 3646904160351709931);

INSERT INTO topiccache_fixture.topiccache_eras (era) VALUES (0);

INSERT INTO topiccache_fixture.topiccache_expiries (chunk, expires_at, sequence) VALUES (0, 1769817600000000, 1);
INSERT INTO topiccache_fixture.topiccache_expiries (chunk, expires_at, sequence) VALUES (0, 1767398400000000, 2);
INSERT INTO topiccache_fixture.topiccache_expiries (chunk, expires_at, sequence) VALUES (0, 1769817600000000, 3);
INSERT INTO topiccache_fixture.topiccache_expiries (chunk, expires_at, sequence) VALUES (0, 1767830400000000, 4);
INSERT INTO topiccache_fixture.topiccache_expiries (chunk, expires_at, sequence) VALUES (0, 1769817600000000, 5);
INSERT INTO topiccache_fixture.topiccache_expiries (chunk, expires_at, sequence) VALUES (0, 1767492000000000, 7);

INSERT INTO topiccache_fixture.topiccache_format (version) VALUES (1);
INSERT INTO topiccache_fixture.topiccache_format (version) VALUES (2);

INSERT INTO topiccache_fixture.topiccache_instance (one, started_at, log_file, epoch_xmin) VALUES (1, '2026-12-30 23:04:08.493515+00', 'base/5/19320', '937');

INSERT INTO topiccache_fixture.topiccache_keys (topic, idempotency_key, id, sequence, published_at, lapses_at) VALUES ('orders.1', 'pay-1', '01MB4K4XYD00QR4QXMQ293TBXS', 5, 1767225600000000, 1767398400000000);

INSERT INTO topiccache_fixture.topiccache_letters (letter, dead_at, epoch, sequence, published_at, expires_at, attempts, redriven, consumer, topic, id, last_error, key_id, headers, payload) VALUES (1, 1767232800000000, 3646904160351709931, 10, 1767232800000000, 1769824800000000, 1, 0, 'mailer', 'jobs.mail', '01MB4K4Y8A00F6JGYAD073HKMQ', 'no such address', 'new', NULL, '\x01edcae0204971d48243aa4ab99f4caa3a0000000b46afd6ec61fcb420d65bb42bf20e0c90f9400e381b9638ae1ccb5d70a499abf9e837');
INSERT INTO topiccache_fixture.topiccache_letters (letter, dead_at, epoch, sequence, published_at, expires_at, attempts, redriven, consumer, topic, id, last_error, key_id, headers, payload) VALUES (2, 1767232800000000, 3646904160351709931, 11, 1767232800000000, 1769824800000000, 1, 1, 'mailer', 'jobs.mail', '01MB4K4Y8B00BKK65FX16EZ0S8', 'mailbox full', 'new', NULL, '\x01edcae0204971d48243aa4ab99f4caa3a0000000cc8a82c36e0087b9ef40e65665db7034cadbfcfa6fbbc60f600813d99dd2b9cba792d5f4be011114b7f6a');

INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (1, 1767225600000000, 1769817600000000, 30, 'orders.1', '01MB4K4XS800QF4K231SWCK4GK', NULL, '\x040005747970656f7264657204000a6e6f74656e61c3af766520e29c93', '\x63726561746564', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (2, 1767225600000000, 1767398400000000, 0, 'orders.1', '01MB4K4XTG00BF9AFQ2NHQ9W0C', NULL, NULL, '\x', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (3, 1767225600000000, 1769817600000000, 7, 'files.größe', '01MB4K4XTM004VTKY6SXSJRY8K', NULL, NULL, '\x00017f80ff5c27', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (4, 1767225600000000, 1767830400000000, 8, 'news', '01MB4K4XTQ001K55T2AJ5HZ89G', NULL, NULL, '\x6d6972726f726564', 'm1-qBYlf70iKQUAAAAAAAAAAQAGR0hGIEAApnDy');
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (5, 1767225600000000, 1769817600000000, 12, 'orders.1', '01MB4K4XYD00QR4QXMQ293TBXS', 'old', NULL, '\x016e4db0f3c96f22664e6009f3cd6092aa00000000f08b30f7a8734200250b5546418ad0f5e73a8fbdcf4a46dbc4e7ad557228549977a8a4', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (7, 1767232800000000, 1767492000000000, 4, 'metrics.cpu', '01MB4K4Y74007W0EQ10P53HYWX', 'new', NULL, '\x01edcae0204971d48243aa4ab99f4caa3a000000053a52d598f2f057c3caba7a2bc71eceef737d30fe4bcebf33', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (8, 1767232800000000, 1769824800000000, 11, 'jobs.mail', '01MB4K4Y8600BB0PMZEJQ4G6JP', 'new', NULL, '\x01edcae0204971d48243aa4ab99f4caa3a000000067ac31eed26083a2040348ea467ce98f44e735b0d61a27c69225a962d5e49af47b1a2', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (9, 1767232800000000, 1769824800000000, 17, 'jobs.mail', '01MB4K4Y8900EK7609S75CHPC0', 'new', NULL, '\x01edcae0204971d48243aa4ab99f4caa3a00000007f45e059a5d2a9ccd04687a4076a6117d87fb38b34ccce6321c0df1bcc9c75b41bc7ed1a9d9f5ba14', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (10, 1767232800000000, 1769824800000000, 11, 'jobs.mail', '01MB4K4Y8A00F6JGYAD073HKMQ', 'new', NULL, '\x01edcae0204971d48243aa4ab99f4caa3a00000008c5a3505229e51fa7598387291979862155399f68bd3f62b07bfe9297255ffadd21cc', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (11, 1767232800000000, 1769824800000000, 19, 'jobs.mail', '01MB4K4Y8B00BKK65FX16EZ0S8', 'new', NULL, '\x01edcae0204971d48243aa4ab99f4caa3a00000009597c158a5f087f8ab52ec4ef87747785bb8842e11fca1d339ce24dd9f49f6069661202841eecf8f4c435', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (12, 1767232800000000, 1769824800000000, 15, 'jobs.mail', '01MB4K4Y8C009QSYA6N7NHH3BW', 'new', NULL, '\x01edcae0204971d48243aa4ab99f4caa3a0000000adeb851a23c33323e24dbf7e8b1fbdf1e70925f87dde16f69d06f535ccc002b23c1a62dfeead8', NULL);

INSERT INTO topiccache_fixture.topiccache_mirrors (name, "position") VALUES ('news', 'm1-qBYlf70iKQUAAAAAAAAAAQAGR0hGIEAApnDy 0 -9223372036854775808 - 0 1767225600000000 false 0 COMPLETE 1');

INSERT INTO topiccache_fixture.topiccache_pending (item, available_at, expires_at, lease, first_item, items, attempts, consumer, last_error, members, parked) VALUES (8, 1767233100000000, 1769824800000000, 783081814956899041, 8, 1, 1, 'mailer', '', NULL, 0);
INSERT INTO topiccache_fixture.topiccache_pending (item, available_at, expires_at, lease, first_item, items, attempts, consumer, last_error, members, parked) VALUES (9, 1767232860000000, 1769824800000000, 0, 9, 1, 1, 'mailer', 'its worker asked for a retry', NULL, 1);

INSERT INTO topiccache_fixture.topiccache_segments (era, topic, segment, messages) VALUES (0, 'files.größe', 0, 1);
INSERT INTO topiccache_fixture.topiccache_segments (era, topic, segment, messages) VALUES (0, 'news', 0, 1);
INSERT INTO topiccache_fixture.topiccache_segments (era, topic, segment, messages) VALUES (0, 'orders.1', 0, 3);
INSERT INTO topiccache_fixture.topiccache_segments (era, topic, segment, messages) VALUES (0, 'metrics.cpu', 0, 1);

INSERT INTO topiccache_fixture.topiccache_settings (one, store_id, version, mode, document) VALUES (1, 3438217134901724584, 9, 'OPEN, but this node must be upgraded to read format 2', 'consumers.ceilings=PT1H+1000+50+PT1S+PT5M
consumers.inactivity=1767232800000000
encryption.changes=2
encryption.current=new
encryption.in-use.new=f9c388ada594633b4017994eaa154dba
encryption.in-use.old=1cafaa057e9c7ee22a7057ab03655386
encryption.plain-rows=true
needs-format-2=
retention-changes=3f9cd80f-1343-491a-9430-a479cf556be5+b072c669-3ca3-49a6-a850-d2c6b59f9c91+
retention-queue-changes=1
retention.age=PT720H
retention.bytes=1073741824
retention.full=REFUSE_NEW
retention.keys=PT48H
retention.rule.0=metrics.%3E
retention.rule.0.age=PT72H
retention.rule.0.bytes=4096
retention.rule.0.messages=1
retention.rule.1=flags.*
retention.rule.1.compacted=
retention.rule.2=queue.%3E
retention.rule.2.acknowledged=');

INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('0', 1, 0, 0, 0, 1, 0, 0, 0, 0, NULL, 0, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('956', 2, 1, 1, NULL, 1767312000000000, 1, NULL, NULL, NULL, NULL, 1, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('956', 3, 0, 1, NULL, 1767312000000000, 1, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('958', 4, 1, 1, NULL, NULL, NULL, 1767312001000000, 2, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('959', 5, 1, 1, NULL, NULL, NULL, 1767225600000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('961', 6, 1, 1, NULL, NULL, NULL, NULL, NULL, NULL, 1853625600000000, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('963', 7, 1, 1, NULL, NULL, NULL, 1853632800000000, 5, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('964', 8, 0, 1, NULL, NULL, NULL, 1767225720000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('965', 9, 0, 1, NULL, NULL, NULL, 1767225601000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('969', 10, 0, 1, NULL, NULL, NULL, 1767226320000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('970', 11, 0, 1, NULL, NULL, NULL, 1767226202000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('971', 12, 0, 1, NULL, NULL, NULL, 1767226920000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('972', 13, 0, 1, NULL, NULL, NULL, 1767226804000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('973', 14, 0, 1, NULL, NULL, NULL, 1767227520000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('974', 15, 0, 1, NULL, NULL, NULL, 1767227408000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('975', 16, 0, 1, NULL, NULL, NULL, 1767228120000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('976', 17, 0, 1, NULL, NULL, NULL, 1767228016000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('977', 18, 0, 1, NULL, NULL, NULL, 1767228720000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('978', 19, 0, 1, NULL, NULL, NULL, 1767228632000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('979', 20, 0, 1, NULL, NULL, NULL, 1767229320000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('980', 21, 0, 1, NULL, NULL, NULL, 1767229264000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('981', 22, 0, 1, NULL, NULL, NULL, 1767229920000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('982', 23, 0, 1, NULL, NULL, NULL, 1767229928000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('983', 24, 0, 1, NULL, NULL, NULL, 1767230520000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('984', 25, 0, 1, NULL, NULL, NULL, 1767230656000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('985', 26, 0, 1, NULL, NULL, NULL, 1767231120000000, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('986', 27, 0, 1, NULL, NULL, NULL, 9223372036854775807, 3, NULL, NULL, NULL, NULL, NULL);
INSERT INTO topiccache_fixture.topiccache_tally (xid, note, waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position, replaced_at, recurring_at, unsettled, seen, written_by) VALUES ('1025', 28, 1, 1, 6, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO topiccache_fixture.topiccache_topics (topic, messages, bytes, gone_sequence, gone_time, gone_version, gone_alive_at, emptied_at, gone_early_version, first_sequence) VALUES ('files.größe', 1, 7, 0, 0, 0, 0, NULL, 0, 3);
INSERT INTO topiccache_fixture.topiccache_topics (topic, messages, bytes, gone_sequence, gone_time, gone_version, gone_alive_at, emptied_at, gone_early_version, first_sequence) VALUES ('news', 1, 8, 0, 0, 0, 0, NULL, 0, 4);
INSERT INTO topiccache_fixture.topiccache_topics (topic, messages, bytes, gone_sequence, gone_time, gone_version, gone_alive_at, emptied_at, gone_early_version, first_sequence) VALUES ('orders.1', 3, 42, 0, 0, 0, 0, NULL, 0, 1);
INSERT INTO topiccache_fixture.topiccache_topics (topic, messages, bytes, gone_sequence, gone_time, gone_version, gone_alive_at, emptied_at, gone_early_version, first_sequence) VALUES ('metrics.cpu', 1, 4, 6, 1767232799000000, 1767232800000000, 1767232799999999, NULL, 0, 6);

INSERT INTO topiccache_fixture.topiccache_totals (one, folded, folded_time, folding_through, folding_after, trimmed, trimmed_version, published, messages, bytes, topics, removals, removed_through, forgotten_through, forgotten_time, recent_removals, trimmed_limits) VALUES (1, 7, 1767232800000000, 0, '', 7, 7, 7, 6, 61, 4, 1767232800000000, 6, 0, 0, '~ 0 hefjjgirk0 6 1;', 3919656225463874332);

INSERT INTO topiccache_fixture.topiccache_waiting ("position", due_at, available_at, claim, ttl, dispatch, state, attempts, unsettled, topic, id, idempotency_key, schedule_key, last_error, key_id, headers, payload) VALUES (1, 1767312000000000, 1767312000000000, 0, 0, 0, 0, 0, 0, 'reminders', '01MB4K4XZS00PC96N77T4QMSQN', NULL, 'timer', NULL, 'old', NULL, '\x016e4db0f3c96f22664e6009f3cd6092aa00000001b105a34149d8321a7eed3ac36a6100e4373509e065cc8acb24a26498fe17ef9a3f4e2b5dfb1ae5');
INSERT INTO topiccache_fixture.topiccache_waiting ("position", due_at, available_at, claim, ttl, dispatch, state, attempts, unsettled, topic, id, idempotency_key, schedule_key, last_error, key_id, headers, payload) VALUES (2, 1767312001000000, 1767312001000000, 0, 0, 1, 0, 0, 0, 'reminders', '01MB4K4Y28007Q6J8DC9SSA3DP', NULL, NULL, NULL, 'new', NULL, '\x01edcae0204971d48243aa4ab99f4caa3a000000000e5ece27cbc50acc1d32b82600aee26fd012a361bf81ead18a62d3a3c9476be845ddcbb4');
INSERT INTO topiccache_fixture.topiccache_waiting ("position", due_at, available_at, claim, ttl, dispatch, state, attempts, unsettled, topic, id, idempotency_key, schedule_key, last_error, key_id, headers, payload) VALUES (4, 0, 1853625600000000, 4, 0, 3, 0, 0, 0, 'digests', '01MB4K4Y2V0005AK53J4252BRA', '	digest', NULL, 'dispatched every PT24000H', 'new', NULL, '\x01edcae0204971d48243aa4ab99f4caa3a000000027c8b5c55af0b2834d2e16729062e44eeffb3bbc7d2ef03322dfb7f9e6a');
INSERT INTO topiccache_fixture.topiccache_waiting ("position", due_at, available_at, claim, ttl, dispatch, state, attempts, unsettled, topic, id, idempotency_key, schedule_key, last_error, key_id, headers, payload) VALUES (5, 1853632800000000, 1853632800000000, 0, 2592000000000, 1, 0, 0, 0, 'flags.old', '01MB4K4Y3200E5JBKC9XP9KPYR', NULL, NULL, NULL, 'new', '\x00', '\x01edcae0204971d48243aa4ab99f4caa3a00000003c73fe28a5df11ad7a72eaa0993a58520e41d8565daa4053f9b90af6019');
INSERT INTO topiccache_fixture.topiccache_waiting ("position", due_at, available_at, claim, ttl, dispatch, state, attempts, unsettled, topic, id, idempotency_key, schedule_key, last_error, key_id, headers, payload) VALUES (3, 1767225600000000, 9223372036854775807, 0, 0, 1, 2, 10, 0, 'reminders', '01MB4K4Y2F002KX13S6P2D80FH', NULL, NULL, 'java.lang.IllegalStateException', 'new', NULL, '\x01edcae0204971d48243aa4ab99f4caa3a000000012dcf482c284b80c7aca82d0570ad89dc69b68fa2f96cc5fce60a2e4581');
INSERT INTO topiccache_fixture.topiccache_waiting ("position", due_at, available_at, claim, ttl, dispatch, state, attempts, unsettled, topic, id, idempotency_key, schedule_key, last_error, key_id, headers, payload) VALUES (6, 0, 0, 0, 0, 0, 0, 0, 0, 'orders.2', '01MB4K4YAA0068H1Q5Z4CHJ6F0', NULL, NULL, NULL, 'new', NULL, '\x01edcae0204971d48243aa4ab99f4caa3a0000000d305c1c040422bba871fc27d22eaa990a367bbf487a0c264ed6c8d62eaecf63a8c4168e');

SELECT pg_catalog.setval('topiccache_fixture.topiccache_letters_letter_seq', 2, true);

SELECT pg_catalog.setval('topiccache_fixture.topiccache_tally_note_seq', 28, true);

SELECT pg_catalog.setval('topiccache_fixture.topiccache_waiting_position_seq', 6, true);

ALTER TABLE ONLY topiccache_fixture.topiccache_acks
    ADD CONSTRAINT topiccache_acks_pkey PRIMARY KEY (consumer, item, lease);

ALTER TABLE ONLY topiccache_fixture.topiccache_chunks
    ADD CONSTRAINT topiccache_chunks_pkey PRIMARY KEY (chunk);

ALTER TABLE ONLY topiccache_fixture.topiccache_consumers
    ADD CONSTRAINT topiccache_consumers_pkey PRIMARY KEY (name);

ALTER TABLE ONLY topiccache_fixture.topiccache_epochs
    ADD CONSTRAINT topiccache_epochs_pkey PRIMARY KEY (first_sequence);

ALTER TABLE ONLY topiccache_fixture.topiccache_eras
    ADD CONSTRAINT topiccache_eras_pkey PRIMARY KEY (era);

ALTER TABLE ONLY topiccache_fixture.topiccache_expiries
    ADD CONSTRAINT topiccache_expiries_pkey PRIMARY KEY (chunk, expires_at, sequence);

ALTER TABLE ONLY topiccache_fixture.topiccache_format
    ADD CONSTRAINT topiccache_format_pkey PRIMARY KEY (version);

ALTER TABLE ONLY topiccache_fixture.topiccache_instance
    ADD CONSTRAINT topiccache_instance_pkey PRIMARY KEY (one);

ALTER TABLE ONLY topiccache_fixture.topiccache_keys
    ADD CONSTRAINT topiccache_keys_pkey PRIMARY KEY (topic, idempotency_key);

ALTER TABLE ONLY topiccache_fixture.topiccache_letters
    ADD CONSTRAINT topiccache_letters_pkey PRIMARY KEY (letter);

ALTER TABLE ONLY topiccache_fixture.topiccache_messages
    ADD CONSTRAINT topiccache_messages_pkey PRIMARY KEY (sequence);

ALTER TABLE ONLY topiccache_fixture.topiccache_mirrors
    ADD CONSTRAINT topiccache_mirrors_pkey PRIMARY KEY (name);

ALTER TABLE ONLY topiccache_fixture.topiccache_pending
    ADD CONSTRAINT topiccache_pending_pkey PRIMARY KEY (consumer, item);

ALTER TABLE ONLY topiccache_fixture.topiccache_segments
    ADD CONSTRAINT topiccache_segments_pkey PRIMARY KEY (era, topic, segment);

ALTER TABLE ONLY topiccache_fixture.topiccache_settings
    ADD CONSTRAINT topiccache_settings_pkey PRIMARY KEY (one);

ALTER TABLE ONLY topiccache_fixture.topiccache_tally
    ADD CONSTRAINT topiccache_tally_pkey PRIMARY KEY (xid, note);

ALTER TABLE ONLY topiccache_fixture.topiccache_topics
    ADD CONSTRAINT topiccache_topics_pkey PRIMARY KEY (topic);

ALTER TABLE ONLY topiccache_fixture.topiccache_totals
    ADD CONSTRAINT topiccache_totals_pkey PRIMARY KEY (one);

ALTER TABLE ONLY topiccache_fixture.topiccache_waiting
    ADD CONSTRAINT topiccache_waiting_pkey PRIMARY KEY ("position");

CREATE INDEX topiccache_chunks_expiry ON topiccache_fixture.topiccache_chunks USING btree (next_expiry);

CREATE INDEX topiccache_consumers_check ON topiccache_fixture.topiccache_consumers USING btree (check_at);

CREATE INDEX topiccache_keys_lapse ON topiccache_fixture.topiccache_keys USING btree (lapses_at);

CREATE INDEX topiccache_letters_order ON topiccache_fixture.topiccache_letters USING btree (((consumer || ''::text)), ((redriven + 0)), ((topic || ''::text)), sequence);

CREATE INDEX topiccache_letters_queue ON topiccache_fixture.topiccache_letters USING btree (redriven, consumer, ((letter + 0)));

CREATE INDEX topiccache_letters_topic ON topiccache_fixture.topiccache_letters USING btree (topic);

CREATE UNIQUE INDEX topiccache_messages_id ON topiccache_fixture.topiccache_messages USING btree (id);

CREATE INDEX topiccache_messages_topic ON topiccache_fixture.topiccache_messages USING btree (((sequence >> 14)), topic, ((sequence + 0)));

CREATE INDEX topiccache_pending_due ON topiccache_fixture.topiccache_pending USING btree (((consumer || ''::text)), available_at, ((item + 0))) WHERE (parked = 1);

CREATE INDEX topiccache_pending_expiry ON topiccache_fixture.topiccache_pending USING btree (((consumer || ''::text)), expires_at) WHERE ((parked + 0) = 1);

CREATE INDEX topiccache_pending_out ON topiccache_fixture.topiccache_pending USING btree (((consumer || ''::text)), ((item + 0))) WHERE (parked = 0);

CREATE INDEX topiccache_topics_emptied ON topiccache_fixture.topiccache_topics USING btree (emptied_at) WHERE (emptied_at IS NOT NULL);

CREATE INDEX topiccache_topics_gone ON topiccache_fixture.topiccache_topics USING btree (gone_sequence) WHERE (gone_sequence > 0);

CREATE INDEX topiccache_waiting_aside ON topiccache_fixture.topiccache_waiting USING btree (((due_at + 0)), (("position" + 0))) WHERE (state = 2);

CREATE INDEX topiccache_waiting_available ON topiccache_fixture.topiccache_waiting USING btree (dispatch, available_at, (("position" + 0)));

CREATE INDEX topiccache_waiting_due ON topiccache_fixture.topiccache_waiting USING btree (due_at, (("position" + 0)));

CREATE INDEX topiccache_waiting_id ON topiccache_fixture.topiccache_waiting USING btree (id);

CREATE INDEX topiccache_waiting_key ON topiccache_fixture.topiccache_waiting USING btree (idempotency_key, ((topic || ''::text))) WHERE (idempotency_key IS NOT NULL);

CREATE INDEX topiccache_waiting_topic ON topiccache_fixture.topiccache_waiting USING btree (topic, schedule_key);

CREATE INDEX topiccache_waiting_unsettled ON topiccache_fixture.topiccache_waiting USING btree ((("position" + 0))) WHERE (unsettled = 1);

CREATE TRIGGER topiccache_waiting_deleted AFTER DELETE ON topiccache_fixture.topiccache_waiting REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION topiccache_fixture.topiccache_note();

CREATE TRIGGER topiccache_waiting_inserted AFTER INSERT ON topiccache_fixture.topiccache_waiting REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION topiccache_fixture.topiccache_note();

CREATE TRIGGER topiccache_waiting_updated AFTER UPDATE ON topiccache_fixture.topiccache_waiting REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION topiccache_fixture.topiccache_note();
