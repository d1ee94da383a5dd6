package dev.topiccache.postgres;

import dev.topiccache.spi.StoreException;
import dev.topiccache.sql.internal.jdbc.Database;
import dev.topiccache.sql.internal.jdbc.Dialect;
import dev.topiccache.sql.internal.jdbc.Sql;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Reads and folds {@code topiccache_tally}, which the migration explains.
 *
 * <p>The notes that are not folded yet are those of the transactions that the summary's snapshot does not show: the
 * later ones, and those that were open and have ended since. Asking for just these passes over the folded notes, which
 * are dead rows too.
 */
final class Tally {
    private static final int NOTES_PER_FOLD = 10_000;
    private static final Logger log = LoggerFactory.getLogger(Tally.class);

    /** Defines {@code floors}, as {@link Dialect#waitingFloors} describes it. */
    static final String FLOORS = inSchema("""
            summary as (
              select ctid as address, *, case when xmin = cast(written_by as xid) then seen end as folded
              from :tally where xid = '0' order by xid desc, note desc limit 1),
            notes as not materialized (
              select ctid as address, * from :tally
              where xid >= (select coalesce(pg_snapshot_xmax(folded), '1') from summary)
              union all
              select ctid, * from :tally
              where xid = any(array(select was_open from summary, pg_snapshot_xip(folded) was_open
                                    where pg_visible_in_snapshot(was_open, pg_current_snapshot())))),
            floors as (
              select cast(sum(waiting) as bigint) as waiting, cast(sum(touched) as bigint) as unfolded,
                     :lowest(at_once), :lowest(timed_at), :lowest(timed_position), :lowest(claim_at),
                     :lowest(claim_position), :lowest(replaced_at), :lowest(recurring_at), :lowest(unsettled)
              from (select :columns from summary union all select :columns from notes) parts)""");

    // One statement, so a client that stalls holds no lock. Whoever locks the summary folds, and others do nothing. A
    // fold that a crash takes back is done again, so it need not wait for the disk.
    private static final Sql FOLD = Sql.of("with " + FLOORS + inSchema("""
            , mine as (
              select ctid as address, set_config('synchronous_commit', 'off', true) from :tally
              where ctid = (select address from summary) for update skip locked),
            taken as (select address, waiting from notes where exists (select from mine) limit :most),
            gone as (
              delete from :tally
              where ctid = any(array(select address from mine union all select address from taken))),
            timed as (
              select available_at, position from :waiting
              where dispatch = 0 and (available_at, position + 0)
                    >= ((select timed_at from floors), (select timed_position from floors))
              order by available_at, position + 0 limit 1),
            claimable as (
              select available_at, position from :waiting
              where dispatch = 1 and (available_at, position + 0)
                    >= ((select claim_at from floors), (select claim_position from floors))
              order by available_at, position + 0 limit 1)
            insert into :tally (xid, :columns, seen, written_by)
            select '0', waiting + (select coalesce(sum(waiting), 0) from taken), 0,
                   (select position from :waiting
                    where dispatch = 0 and available_at <= 0
                      and (available_at, position + 0) >= (0, (select at_once from floors))
                    order by available_at, position + 0 limit 1),
                   (select available_at from timed), (select position from timed),
                   (select available_at from claimable), (select position from claimable),
                   (select available_at from :waiting
                    where dispatch = 2 and available_at >= (select replaced_at from floors)
                    order by available_at limit 1),
                   (select available_at from :waiting
                    where dispatch = 3 and available_at >= (select recurring_at from floors)
                    order by available_at limit 1),
                   (select position from :waiting
                    where unsettled = 1 and position + 0 >= (select unsettled from floors)
                    order by position + 0 limit 1),
                   case when (select count(*) from taken) < :most then pg_current_snapshot() else folded end,
                   pg_current_xact_id()
            from summary where exists (select from mine)
            returning 1"""));

    private Tally() {}

    private static String inSchema(String text) {
        String schema = '"' + Sql.SCHEMA + "\".";
        return text.replace(":tally", schema + "topiccache_tally")
                .replace(":waiting", schema + "topiccache_waiting")
                .replace(":most", Integer.toString(NOTES_PER_FOLD))
                .replace(
                        ":columns",
                        "waiting, touched, at_once, timed_at, timed_position, claim_at, claim_position,"
                                + " replaced_at, recurring_at, unsettled")
                .replaceAll(":lowest\\((\\w+)\\)", "coalesce(min($1), " + Long.MAX_VALUE + ") as $1");
    }

    /** Folds some of the notes. The tally is right without that, so a failure is not the caller's. */
    static void fold(Database database) {
        try {
            database.read(session -> session.call(FOLD).numbers());
        } catch (StoreException e) {
            log.debug("The tally of waiting messages was not folded, and will be later: {}", e.getMessage());
        }
    }
}
