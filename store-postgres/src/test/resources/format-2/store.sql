SELECT pg_catalog.set_config('search_path', '', false);

CREATE SCHEMA topiccache_fixture;

CREATE PROCEDURE topiccache_fixture.topiccache_append(IN ids text[], IN topics text[], IN sizes bigint[], IN lifetimes bigint[], IN not_afters bigint[], IN key_ids text[], IN header_blocks bytea[], IN payloads bytea[], IN idempotency_keys text[], IN schedule_keys text[], IN positions bigint[], IN claims bigint[], IN schema_path text, IN lock_key bigint, IN channel text, IN node text, IN clock bigint, IN settings_version bigint, IN key_window bigint, IN doubt_after bigint, IN mirror_name text, IN mirror_expected text, IN mirror_next text, INOUT outcome bigint[], INOUT reasons text[], IN routes text[] DEFAULT '{}'::text[], IN lock_wait text DEFAULT NULL::text)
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

CREATE FUNCTION topiccache_fixture.topiccache_random() RETURNS bigint
    LANGUAGE sql
    AS $$ SELECT pg_catalog.uuid_hash_extended(pg_catalog.gen_random_uuid(), 0) $$;

CREATE TABLE topiccache_fixture.topiccache_chunks (
    chunk bigint NOT NULL,
    next_expiry bigint NOT NULL
);

CREATE TABLE topiccache_fixture.topiccache_consumers (
    name text NOT NULL COLLATE pg_catalog."C",
    version bigint NOT NULL,
    low_item bigint DEFAULT '-9223372036854775807'::bigint NOT NULL,
    progress text NOT NULL,
    definition text NOT NULL
)
WITH (fillfactor='50');

CREATE TABLE topiccache_fixture.topiccache_epochs (
    first_sequence bigint NOT NULL,
    id bigint NOT NULL
);

CREATE TABLE topiccache_fixture.topiccache_eras (
    era bigint NOT NULL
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
    members bytea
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

CREATE TABLE topiccache_fixture.topiccache_topics (
    topic text NOT NULL COLLATE pg_catalog."C",
    messages bigint NOT NULL,
    bytes bigint NOT NULL,
    gone_sequence bigint DEFAULT 0 NOT NULL,
    gone_time bigint DEFAULT 0 NOT NULL,
    gone_version bigint DEFAULT 0 NOT NULL,
    gone_alive_at bigint DEFAULT 0 NOT NULL,
    emptied_at bigint,
    gone_early_version bigint DEFAULT 0 NOT NULL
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

INSERT INTO topiccache_fixture.topiccache_chunks (chunk, next_expiry) VALUES (0, 1767398400000000);

INSERT INTO topiccache_fixture.topiccache_consumers (name, version, low_item, progress, definition) VALUES ('auditor', 1948886807402652802, -9223372036854775807, '0 m1-GBlObtdQA_IAAAAAAAAAAAAAAAAAAAAACL6C 0 -9223372036854775808 - 1767232800000000 1767232800000000 false 0 COMPLETE 12', 'PT30S 1000 10 PT1S PT5M
paused
news
orders.*');
INSERT INTO topiccache_fixture.topiccache_consumers (name, version, low_item, progress, definition) VALUES ('mailer', 2824327165552178477, 8, '0 m1-JbkLbjcOV2AAAAAAAAAACwAGR0nzR4gAsB4X 0 -9223372036854775808 - 1767232800000000 1767232800000000 false 0 COMPLETE 12', 'PT5M 20 3 PT2S PT1M
active
jobs.mail');

INSERT INTO topiccache_fixture.topiccache_epochs (first_sequence, id) VALUES (0, 1736505369293751282);
INSERT INTO topiccache_fixture.topiccache_epochs (first_sequence, id) VALUES (1, 2718216418092799840);

INSERT INTO topiccache_fixture.topiccache_eras (era) VALUES (0);

INSERT INTO topiccache_fixture.topiccache_format (version) VALUES (1);
INSERT INTO topiccache_fixture.topiccache_format (version) VALUES (2);

INSERT INTO topiccache_fixture.topiccache_instance (one, started_at, log_file, epoch_xmin) VALUES (1, '2026-12-25 22:13:45.519477+00', 'base/5/16412', '730');

INSERT INTO topiccache_fixture.topiccache_keys (topic, idempotency_key, id, sequence, published_at, lapses_at) VALUES ('orders.1', 'pay-1', '01MAQM8YTC00JNTKPVEYDMYZ9B', 5, 1767225600000000, 1767398400000000);

INSERT INTO topiccache_fixture.topiccache_letters (letter, dead_at, epoch, sequence, published_at, expires_at, attempts, redriven, consumer, topic, id, last_error, key_id, headers, payload) VALUES (1, 1767232800000000, 2718216418092799840, 10, 1767232800000000, 1769824800000000, 1, 0, 'mailer', 'jobs.mail', '01MAQM900Q00B1JP8GK3JRWB4P', 'no such address', 'new', NULL, '\x01261dd3ade36389516bc684fd89b19f010000000987c8f40ece724e04fb2637c5f7c25c23c38173b0fcd8422e0ff8c3c12b62bb30194a');
INSERT INTO topiccache_fixture.topiccache_letters (letter, dead_at, epoch, sequence, published_at, expires_at, attempts, redriven, consumer, topic, id, last_error, key_id, headers, payload) VALUES (2, 1767232800000000, 2718216418092799840, 11, 1767232800000000, 1769824800000000, 1, 1, 'mailer', 'jobs.mail', '01MAQM900V00FMFG4C8DN7G6KV', 'mailbox full', 'new', NULL, '\x01261dd3ade36389516bc684fd89b19f010000000a347cbdeebe4c3d811638a0be51f9210b37fb81ad7a7178eb1b591bf91e8bd9877e1cf2d8cd2886164f15');

INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (1, 1767225600000000, 1769817600000000, 30, 'orders.1', '01MAQM8Y0800939F21X5PAS7E1', NULL, '\x040005747970656f7264657204000a6e6f74656e61c3af766520e29c93', '\x63726561746564', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (2, 1767225600000000, 1767398400000000, 0, 'orders.1', '01MAQM8Y5B009MRNCN94TXYED3', NULL, NULL, '\x', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (3, 1767225600000000, 1769817600000000, 7, 'files.größe', '01MAQM8Y5K005F3RYQN848RZ95', NULL, NULL, '\x00017f80ff5c27', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (4, 1767225600000000, 1767830400000000, 8, 'news', '01MAQM8Y5M006FMTGF5X338PWX', NULL, NULL, '\x6d6972726f726564', 'm1-OAp1T_9hyaAAAAAAAAAAAQAGR0hGIEAAN2Bh');
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (5, 1767225600000000, 1769817600000000, 12, 'orders.1', '01MAQM8YTC00JNTKPVEYDMYZ9B', 'old', NULL, '\x01da5050454c4af2eacb22549613ea3b16000000007979abec7d4b434456dc5a7d7f557ddba2e924bfa2941f65791524936d78590a015765', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (7, 1767232800000000, 1767492000000000, 4, 'metrics.cpu', '01MAQM8ZW20036VZW6AFT8E1WX', 'new', NULL, '\x01261dd3ade36389516bc684fd89b19f010000000335aa33cec13cfafd8d8c9e152bb762dcccbcbdcfee0b9e14', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (8, 1767232800000000, 1769824800000000, 11, 'jobs.mail', '01MAQM900800D3X5WJYS8V3CC2', 'new', NULL, '\x01261dd3ade36389516bc684fd89b19f010000000454218775b7d557e74027028ade2e145279471084532c035f42e2249a63c560301dcb', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (9, 1767232800000000, 1769824800000000, 17, 'jobs.mail', '01MAQM900K00863J99PK485EAF', 'new', NULL, '\x01261dd3ade36389516bc684fd89b19f0100000005ae07dbff0bc897df5768f4075cecbbf5591b6d8588bd4e886d4a7edb955c7ae31ae85c0f6adf14d1', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (10, 1767232800000000, 1769824800000000, 11, 'jobs.mail', '01MAQM900Q00B1JP8GK3JRWB4P', 'new', NULL, '\x01261dd3ade36389516bc684fd89b19f0100000006d6e10a227bc57d307e3d39e5fe793add7519e23b9957000dae6d46d6b2a3288cc857', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (11, 1767232800000000, 1769824800000000, 19, 'jobs.mail', '01MAQM900V00FMFG4C8DN7G6KV', 'new', NULL, '\x01261dd3ade36389516bc684fd89b19f01000000073a6632fcafe4ee945adde91d8d11f4610c0067158db9d6d03ce117d39729801b4453aac796d33c1e0ebe', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (12, 1767232800000000, 1769824800000000, 15, 'jobs.mail', '01MAQM901400C5KVRDXD7K6ZNB', 'new', NULL, '\x01261dd3ade36389516bc684fd89b19f0100000008ee3b20c4877d15da3855006785604848d58218dac431de780149f2aacf2e3f02bb8da1e59a13', NULL);

INSERT INTO topiccache_fixture.topiccache_mirrors (name, "position") VALUES ('news', 'm1-OAp1T_9hyaAAAAAAAAAAAQAGR0hGIEAAN2Bh 0 -9223372036854775808 - 0 1767225600000000 false 0 COMPLETE 1');

INSERT INTO topiccache_fixture.topiccache_pending (item, available_at, expires_at, lease, first_item, items, attempts, consumer, last_error, members) VALUES (9, 1767232860000000, 1769824800000000, 0, 9, 1, 1, 'mailer', 'its worker asked for a retry', NULL);

INSERT INTO topiccache_fixture.topiccache_segments (era, topic, segment, messages) VALUES (0, 'files.größe', 0, 1);
INSERT INTO topiccache_fixture.topiccache_segments (era, topic, segment, messages) VALUES (0, 'news', 0, 1);
INSERT INTO topiccache_fixture.topiccache_segments (era, topic, segment, messages) VALUES (0, 'orders.1', 0, 3);
INSERT INTO topiccache_fixture.topiccache_segments (era, topic, segment, messages) VALUES (0, 'metrics.cpu', 0, 1);

INSERT INTO topiccache_fixture.topiccache_settings (one, store_id, version, mode, document) VALUES (1, 7995353316968220733, 5, 'OPEN', 'consumers.ceilings=PT1H+1000+50+PT1S+PT5M
encryption.changes=2
encryption.current=new
encryption.in-use.new=f9c388ada594633b4017994eaa154dba
encryption.in-use.old=1cafaa057e9c7ee22a7057ab03655386
encryption.plain-rows=true
retention.age=PT720H
retention.bytes=1073741824
retention.full=REFUSE_NEW
retention.keys=PT48H
retention.rule.0=metrics.%3E
retention.rule.0.age=PT72H
retention.rule.0.bytes=4096
retention.rule.0.messages=1');

INSERT INTO topiccache_fixture.topiccache_topics (topic, messages, bytes, gone_sequence, gone_time, gone_version, gone_alive_at, emptied_at, gone_early_version) VALUES ('files.größe', 1, 7, 0, 0, 0, 0, NULL, 0);
INSERT INTO topiccache_fixture.topiccache_topics (topic, messages, bytes, gone_sequence, gone_time, gone_version, gone_alive_at, emptied_at, gone_early_version) VALUES ('news', 1, 8, 0, 0, 0, 0, NULL, 0);
INSERT INTO topiccache_fixture.topiccache_topics (topic, messages, bytes, gone_sequence, gone_time, gone_version, gone_alive_at, emptied_at, gone_early_version) VALUES ('orders.1', 3, 42, 0, 0, 0, 0, NULL, 0);
INSERT INTO topiccache_fixture.topiccache_topics (topic, messages, bytes, gone_sequence, gone_time, gone_version, gone_alive_at, emptied_at, gone_early_version) VALUES ('metrics.cpu', 1, 4, 6, 1767232800000000, 1767232800000000, 1767232800000000, NULL, 1767232800000000);

INSERT INTO topiccache_fixture.topiccache_totals (one, folded, folded_time, folding_through, folding_after, trimmed, trimmed_version, published, messages, bytes, topics, removals, removed_through, forgotten_through, forgotten_time) VALUES (1, 7, 1767232800000000, 0, '', 7, 4, 7, 6, 61, 4, 1767232800000000, 6, 0, 0);

INSERT INTO topiccache_fixture.topiccache_waiting ("position", due_at, available_at, claim, ttl, dispatch, state, attempts, unsettled, topic, id, idempotency_key, schedule_key, last_error, key_id, headers, payload) VALUES (1, 1767312000000000, 1767312000000000, 0, 0, 0, 0, 0, 0, 'reminders', '01MAQM8Z0W00PVKN47F0MRKBFY', NULL, 'timer', NULL, 'old', NULL, '\x01da5050454c4af2eacb22549613ea3b160000000163fa805270694689e98ae80b8adc7054cdfd6f0daf5776177b88e927a539204efca62b52338d19');
INSERT INTO topiccache_fixture.topiccache_waiting ("position", due_at, available_at, claim, ttl, dispatch, state, attempts, unsettled, topic, id, idempotency_key, schedule_key, last_error, key_id, headers, payload) VALUES (2, 1767312001000000, 1767312001000000, 0, 0, 1, 0, 0, 0, 'reminders', '01MAQM8Z8G0026APBHSSDY7FWG', NULL, NULL, NULL, 'new', NULL, '\x01261dd3ade36389516bc684fd89b19f0100000000a22e28d9ea3ebac0ce88116097bb49a8e34bb4b7d6735c5d633f4f486ea3458f7c8f04d2');
INSERT INTO topiccache_fixture.topiccache_waiting ("position", due_at, available_at, claim, ttl, dispatch, state, attempts, unsettled, topic, id, idempotency_key, schedule_key, last_error, key_id, headers, payload) VALUES (3, 1767225600000000, 9223372036854775807, 0, 0, 1, 2, 10, 0, 'reminders', '01MAQM8Z960071GBS1NJ3B3V22', NULL, NULL, 'java.lang.IllegalStateException', 'new', NULL, '\x01261dd3ade36389516bc684fd89b19f010000000156ae6d6eca052da5699be952c356295772780f5d4c1440802040ce1eb9');
INSERT INTO topiccache_fixture.topiccache_waiting ("position", due_at, available_at, claim, ttl, dispatch, state, attempts, unsettled, topic, id, idempotency_key, schedule_key, last_error, key_id, headers, payload) VALUES (4, 0, 0, 0, 0, 0, 0, 0, 0, 'orders.2', '01MAQM90DB001BCJS2DRF5E1EQ', NULL, NULL, NULL, 'new', NULL, '\x01261dd3ade36389516bc684fd89b19f010000000b1fe6972a20845ec515d3b78571a527d5c2c13d0c5201f0b804ad82392bb76c34b28ca9');

SELECT pg_catalog.setval('topiccache_fixture.topiccache_letters_letter_seq', 2, true);

SELECT pg_catalog.setval('topiccache_fixture.topiccache_waiting_position_seq', 4, true);

ALTER TABLE ONLY topiccache_fixture.topiccache_chunks
    ADD CONSTRAINT topiccache_chunks_pkey PRIMARY KEY (chunk);

ALTER TABLE ONLY topiccache_fixture.topiccache_consumers
    ADD CONSTRAINT topiccache_consumers_pkey PRIMARY KEY (name);

ALTER TABLE ONLY topiccache_fixture.topiccache_epochs
    ADD CONSTRAINT topiccache_epochs_pkey PRIMARY KEY (first_sequence);

ALTER TABLE ONLY topiccache_fixture.topiccache_eras
    ADD CONSTRAINT topiccache_eras_pkey PRIMARY KEY (era);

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

ALTER TABLE ONLY topiccache_fixture.topiccache_topics
    ADD CONSTRAINT topiccache_topics_pkey PRIMARY KEY (topic);

ALTER TABLE ONLY topiccache_fixture.topiccache_totals
    ADD CONSTRAINT topiccache_totals_pkey PRIMARY KEY (one);

ALTER TABLE ONLY topiccache_fixture.topiccache_waiting
    ADD CONSTRAINT topiccache_waiting_pkey PRIMARY KEY ("position");

CREATE INDEX topiccache_chunks_expiry ON topiccache_fixture.topiccache_chunks USING btree (next_expiry);

CREATE INDEX topiccache_keys_lapse ON topiccache_fixture.topiccache_keys USING btree (lapses_at);

CREATE INDEX topiccache_letters_queue ON topiccache_fixture.topiccache_letters USING btree (redriven, consumer, ((letter + 0)));

CREATE UNIQUE INDEX topiccache_messages_id ON topiccache_fixture.topiccache_messages USING btree (id);

CREATE INDEX topiccache_messages_topic ON topiccache_fixture.topiccache_messages USING btree (((sequence >> 14)), topic, ((sequence + 0)));

CREATE INDEX topiccache_topics_emptied ON topiccache_fixture.topiccache_topics USING btree (emptied_at) WHERE (emptied_at IS NOT NULL);

CREATE INDEX topiccache_topics_gone ON topiccache_fixture.topiccache_topics USING btree (gone_sequence) WHERE (gone_sequence > 0);

CREATE INDEX topiccache_waiting_aside ON topiccache_fixture.topiccache_waiting USING btree (((due_at + 0)), (("position" + 0))) WHERE (state = 2);

CREATE INDEX topiccache_waiting_available ON topiccache_fixture.topiccache_waiting USING btree (dispatch, available_at, (("position" + 0)));

CREATE INDEX topiccache_waiting_due ON topiccache_fixture.topiccache_waiting USING btree (due_at, (("position" + 0)));

CREATE INDEX topiccache_waiting_id ON topiccache_fixture.topiccache_waiting USING btree (id);

CREATE INDEX topiccache_waiting_key ON topiccache_fixture.topiccache_waiting USING btree (idempotency_key) WHERE (idempotency_key IS NOT NULL);

CREATE INDEX topiccache_waiting_topic ON topiccache_fixture.topiccache_waiting USING btree (topic, schedule_key);

CREATE INDEX topiccache_waiting_unsettled ON topiccache_fixture.topiccache_waiting USING btree ((("position" + 0))) WHERE (unsettled = 1);
