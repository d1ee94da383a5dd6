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
    emptied_at bigint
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

INSERT INTO topiccache_fixture.topiccache_consumers (name, version, low_item, progress, definition) VALUES ('auditor', 831762051168881011, -9223372036854775807, '0 m1-xbl64askX9EAAAAAAAAAAAAAAAAAAAAAyryo 0 -9223372036854775808 - 1767232800000000 1767232800000000 false 0 COMPLETE 12', 'PT30S 1000 10 PT1S PT5M
paused
news
orders.*');
INSERT INTO topiccache_fixture.topiccache_consumers (name, version, low_item, progress, definition) VALUES ('mailer', 668990711184630895, 8, '0 m1--6RF2rLr79QAAAAAAAAACwAGR0nzR4gAVlfD 0 -9223372036854775808 - 1767232800000000 1767232800000000 false 0 COMPLETE 12', 'PT5M 20 3 PT2S PT1M
active
jobs.mail');

INSERT INTO topiccache_fixture.topiccache_epochs (first_sequence, id) VALUES (0, -4199190067888758831);
INSERT INTO topiccache_fixture.topiccache_epochs (first_sequence, id) VALUES (1, -314049268402098220);

INSERT INTO topiccache_fixture.topiccache_eras (era) VALUES (0);

INSERT INTO topiccache_fixture.topiccache_format (version) VALUES (1);
INSERT INTO topiccache_fixture.topiccache_format (version) VALUES (2);

INSERT INTO topiccache_fixture.topiccache_instance (one, started_at, log_file, epoch_xmin) VALUES (1, '2026-12-25 21:38:53.370263+00', 'base/5/16412', '730');

INSERT INTO topiccache_fixture.topiccache_keys (topic, idempotency_key, id, sequence, published_at, lapses_at) VALUES ('orders.1', 'pay-1', '01MAQJ93CK00KAB4JMY9FJDZVP', 5, 1767225600000000, 1767398400000000);

INSERT INTO topiccache_fixture.topiccache_letters (letter, dead_at, epoch, sequence, published_at, expires_at, attempts, redriven, consumer, topic, id, last_error, key_id, headers, payload) VALUES (1, 1767232800000000, -314049268402098220, 10, 1767232800000000, 1769824800000000, 1, 0, 'mailer', 'jobs.mail', '01MAQJ94N700CA09CW1VT6GFVV', 'no such address', 'new', NULL, '\x01f8712d61fcb06a09388610ae56a14be400000009dccbc5851643bffb97fd629a06bfa0befcaf2bcd06b2274da4c5b116ae1d2f781d8e');
INSERT INTO topiccache_fixture.topiccache_letters (letter, dead_at, epoch, sequence, published_at, expires_at, attempts, redriven, consumer, topic, id, last_error, key_id, headers, payload) VALUES (2, 1767232800000000, -314049268402098220, 11, 1767232800000000, 1769824800000000, 1, 1, 'mailer', 'jobs.mail', '01MAQJ94NB00FKDANERS15NGDZ', 'mailbox full', 'new', NULL, '\x01f8712d61fcb06a09388610ae56a14be40000000afa8a51e3aad10c04ef89e1336131c2b4555a0d8e8aa5afe256836969125972963a4465bb3f86b6dddfb7');

INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (1, 1767225600000000, 1769817600000000, 30, 'orders.1', '01MAQJ92AG008MA9APH3JMANBC', NULL, '\x040005747970656f7264657204000a6e6f74656e61c3af766520e29c93', '\x63726561746564', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (2, 1767225600000000, 1767398400000000, 0, 'orders.1', '01MAQJ92FS00AV7H28A1GZJDJ9', NULL, NULL, '\x', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (3, 1767225600000000, 1769817600000000, 7, 'files.größe', '01MAQJ92G3006N8RMWVXNZWPP9', NULL, NULL, '\x00017f80ff5c27', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (4, 1767225600000000, 1767830400000000, 8, 'news', '01MAQJ92GD002P2S74YK95WZ3A', NULL, NULL, '\x6d6972726f726564', 'm1-5FxrplsJGwUAAAAAAAAAAQAGR0hGIEAAd2N6');
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (5, 1767225600000000, 1769817600000000, 12, 'orders.1', '01MAQJ93CK00KAB4JMY9FJDZVP', 'old', NULL, '\x019cd5d02fcd25d6cc7074e85a5d8b29410000000017dde05807398ed530b56b234300b322e7ff21b44c3524e74fa4942f0c501288aa2ea5', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (7, 1767232800000000, 1767492000000000, 4, 'metrics.cpu', '01MAQJ94HK001SDRBSNWZR7VVW', 'new', NULL, '\x01f8712d61fcb06a09388610ae56a14be4000000033a0b1fc7780b373b40ad9eb915dd48029cca90e9ea348463', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (8, 1767232800000000, 1769824800000000, 11, 'jobs.mail', '01MAQJ94MV00897DVS2X8YSQYV', 'new', NULL, '\x01f8712d61fcb06a09388610ae56a14be400000004d37f62b92c7746f10965ee2d266e3fd76597d028e8d5c92f49723f0d2bb65d82f7bd', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (9, 1767232800000000, 1769824800000000, 17, 'jobs.mail', '01MAQJ94MY00C5HSFXN53Y9NCB', 'new', NULL, '\x01f8712d61fcb06a09388610ae56a14be4000000059da249d21addd37dd1a051ab9a79079f1fe2e66ecc9fe243af44847853cf858dfd559e2b04f5ad67', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (10, 1767232800000000, 1769824800000000, 11, 'jobs.mail', '01MAQJ94N700CA09CW1VT6GFVV', 'new', NULL, '\x01f8712d61fcb06a09388610ae56a14be4000000063b9a41e683990f4ed56018e2777e812e0825ca883126affae793cbc34c5f65b4cfca', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (11, 1767232800000000, 1769824800000000, 19, 'jobs.mail', '01MAQJ94NB00FKDANERS15NGDZ', 'new', NULL, '\x01f8712d61fcb06a09388610ae56a14be400000007e3ae0e01957e7b6e8e1dbe4eb714ab7d7b2239d7cec6c5b4a297c0cf71d0123ab4c2f4049e03870b4ef4', NULL);
INSERT INTO topiccache_fixture.topiccache_messages (sequence, published_at, expires_at, size, topic, id, key_id, headers, payload, route) VALUES (12, 1767232800000000, 1769824800000000, 15, 'jobs.mail', '01MAQJ94NT00C6FQT6MTN7T61H', 'new', NULL, '\x01f8712d61fcb06a09388610ae56a14be400000008ebfbad964e2c94c5da2e6ba08b2532c9bc9d18f49b9381a4d9d0ed5c23cb3094622367e8143b', NULL);

INSERT INTO topiccache_fixture.topiccache_mirrors (name, "position") VALUES ('news', 'm1-5FxrplsJGwUAAAAAAAAAAQAGR0hGIEAAd2N6 0 -9223372036854775808 - 0 1767225600000000 false 0 COMPLETE 1');

INSERT INTO topiccache_fixture.topiccache_pending (item, available_at, expires_at, lease, first_item, items, attempts, consumer, last_error, members) VALUES (9, 1767232860000000, 1769824800000000, 0, 9, 1, 1, 'mailer', 'its worker asked for a retry', NULL);

INSERT INTO topiccache_fixture.topiccache_segments (era, topic, segment, messages) VALUES (0, 'files.größe', 0, 1);
INSERT INTO topiccache_fixture.topiccache_segments (era, topic, segment, messages) VALUES (0, 'news', 0, 1);
INSERT INTO topiccache_fixture.topiccache_segments (era, topic, segment, messages) VALUES (0, 'orders.1', 0, 3);
INSERT INTO topiccache_fixture.topiccache_segments (era, topic, segment, messages) VALUES (0, 'metrics.cpu', 0, 1);

INSERT INTO topiccache_fixture.topiccache_settings (one, store_id, version, mode, document) VALUES (1, 872028017941554625, 5, 'OPEN', 'consumers.ceilings=PT1H+1000+50+PT1S+PT5M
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

INSERT INTO topiccache_fixture.topiccache_topics (topic, messages, bytes, gone_sequence, gone_time, gone_version, gone_alive_at, emptied_at) VALUES ('files.größe', 1, 7, 0, 0, 0, 0, NULL);
INSERT INTO topiccache_fixture.topiccache_topics (topic, messages, bytes, gone_sequence, gone_time, gone_version, gone_alive_at, emptied_at) VALUES ('news', 1, 8, 0, 0, 0, 0, NULL);
INSERT INTO topiccache_fixture.topiccache_topics (topic, messages, bytes, gone_sequence, gone_time, gone_version, gone_alive_at, emptied_at) VALUES ('orders.1', 3, 42, 0, 0, 0, 0, NULL);
INSERT INTO topiccache_fixture.topiccache_topics (topic, messages, bytes, gone_sequence, gone_time, gone_version, gone_alive_at, emptied_at) VALUES ('metrics.cpu', 1, 4, 6, 1767232800000000, 1767232800000000, 1767491999999999, NULL);

INSERT INTO topiccache_fixture.topiccache_totals (one, folded, folded_time, folding_through, folding_after, trimmed, trimmed_version, published, messages, bytes, topics, removals, removed_through, forgotten_through, forgotten_time) VALUES (1, 7, 1767232800000000, 0, '', 7, 4, 7, 6, 61, 4, 1767232800000000, 6, 0, 0);

INSERT INTO topiccache_fixture.topiccache_waiting ("position", due_at, available_at, claim, ttl, dispatch, state, attempts, unsettled, topic, id, idempotency_key, schedule_key, last_error, key_id, headers, payload) VALUES (1, 1767312000000000, 1767312000000000, 0, 0, 0, 0, 0, 0, 'reminders', '01MAQJ93GR00Q5A8Q9A2YP1NN9', NULL, 'timer', NULL, 'old', NULL, '\x019cd5d02fcd25d6cc7074e85a5d8b2941000000019699abb2a12a5bb7b43e14e24fc1ba00c0c6068d34139d9f7ba018fff414fa80edb45e3d3aa151');
INSERT INTO topiccache_fixture.topiccache_waiting ("position", due_at, available_at, claim, ttl, dispatch, state, attempts, unsettled, topic, id, idempotency_key, schedule_key, last_error, key_id, headers, payload) VALUES (2, 1767312001000000, 1767312001000000, 0, 0, 1, 0, 0, 0, 'reminders', '01MAQJ93YM0018RGP8RFF8YR58', NULL, NULL, NULL, 'new', NULL, '\x01f8712d61fcb06a09388610ae56a14be400000000a61b1c66d873063e0904526f69b99fd93453567db126d96f119cc061995c1f8ab53b3bd1');
INSERT INTO topiccache_fixture.topiccache_waiting ("position", due_at, available_at, claim, ttl, dispatch, state, attempts, unsettled, topic, id, idempotency_key, schedule_key, last_error, key_id, headers, payload) VALUES (3, 1767225600000000, 9223372036854775807, 0, 0, 1, 2, 10, 0, 'reminders', '01MAQJ93ZK00676Z7SRJSGDPQ4', NULL, NULL, 'java.lang.IllegalStateException', 'new', NULL, '\x01f8712d61fcb06a09388610ae56a14be400000001df8998b97fa18927ffbb4a083cf4f35223e50d846b9fe97949b2dae58b');
INSERT INTO topiccache_fixture.topiccache_waiting ("position", due_at, available_at, claim, ttl, dispatch, state, attempts, unsettled, topic, id, idempotency_key, schedule_key, last_error, key_id, headers, payload) VALUES (4, 0, 0, 0, 0, 0, 0, 0, 0, 'orders.2', '01MAQJ9516006QYWFQ93ZM2S4G', NULL, NULL, NULL, 'new', NULL, '\x01f8712d61fcb06a09388610ae56a14be40000000bddf003e3327be2fb1f2c6ba057d6503076034f406a06ee3a6113f98c39662a274a4fda');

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
