// The functions that a migration makes.
//
// An ID's place is its tick and its sequence field as one number: `nextval(counter) + shift`. The counter never gives a
// number twice and the shift only rises, so of two calls the one with the later number has the higher place, provided
// that each adds the shift as it was at its nextval. Both are sequences, which no rollback sets back. The clock only
// says when to raise the shift.
import type { Layout } from "../formats/layout.js";
import type { Plan } from "./plan.js";
import { exhausted, refuseNewer, sealed } from "./refusals.js";
import { fail, indent, literal } from "./text.js";

/** The first key of Hapax's advisory locks: "hapx" in ASCII. */
export const LOCK_CLASS = 0x68617078;
/** A call tries again only after it has raised the shift, or another has, which happens about once a tick. */
const MAX_TRIES = 10_000;

export function clockTick({ epochMs, tickMs }: Layout): string {
  return `floor((date_part('epoch', clock_timestamp()) * 1000 - (${epochMs})) / ${tickMs})::bigint`;
}

/** Comparing the clock with this is quicker than `clockTick`. */
function endOfTick({ epochMs, tickMs }: Layout, tick: string): string {
  return `timestamptz 'epoch' + (${tick} * ${tickMs} + (${epochMs + tickMs})) * interval '1 millisecond'`;
}

/** Whether the jsonb `record` is that of a worker which this function has for good. */
export function isHeld({ layout, holder }: Plan, record: string): string {
  return `(${record} ->> 'holder' = ${literal(holder)} AND (${record} ->> 'ceiling')::numeric >= ${layout.maxTick})`;
}

/** The statement that records which worker the sequences belong to. `key` is an expression. */
export function makeWorkerFunction({ stem }: Plan, key: string): string {
  const start = `CREATE OR REPLACE FUNCTION ${stem}_worker() RETURNS text LANGUAGE sql IMMUTABLE AS `;
  return `EXECUTE ${literal(start)} || quote_literal('SELECT ' || quote_literal(${key}) || '::text');`;
}

/**
 * All that a call needs of the records, or null if the worker is not held. It reads with its owner's rights, since the
 * table also has the keys of codes, which no caller may see.
 */
export function stateFunction(plan: Plan): string {
  const { stem, keys } = plan;
  return `CREATE OR REPLACE FUNCTION ${stem}_state() RETURNS jsonb LANGUAGE plpgsql
SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $state$
DECLARE
  named jsonb;
  worker jsonb;
BEGIN
  SELECT value INTO named FROM hapax.records WHERE key = ${literal(keys.definition)};
  SELECT value INTO worker FROM hapax.records WHERE key = ${stem}_worker();
  RETURN CASE WHEN named IS NOT NULL AND ${isHeld(plan, "worker")}
    THEN jsonb_build_object('format', named -> 'format', 'floor', named -> 'floor', 'seal', named -> 'seal') END;
END
$state$;
GRANT EXECUTE ON FUNCTION ${stem}_state() TO PUBLIC;`;
}

/** The grant that a caller needs for the sequences, but for its role. */
export function sequencesGrant({ stem }: Plan): string {
  return `GRANT USAGE, UPDATE ON SEQUENCE ${stem}_counter, ${stem}_shift TO `;
}

/**
 * The records are read once for each transaction and tick, and a setting that ends with the transaction remembers the
 * tick. So a floor or a seal needs no command to know of this function, and holds wherever the clock stands.
 */
export function nextFunction(plan: Plan): string {
  const { layout, stem } = plan;
  const { bits, readShift, checked, id } = termsOf(plan);
  return `CREATE OR REPLACE FUNCTION ${stem}_next() RETURNS bigint LANGUAGE plpgsql AS $next$
DECLARE
  shift bigint := ${readShift};
  place bigint := nextval('${stem}_counter') + shift;
BEGIN
  IF shift = ${readShift} AND clock_timestamp() < ${endOfTick(layout, `(place >> ${bits})`)}
    AND current_setting(${checked}, true) = (place >> ${bits})::text THEN
    RETURN ${id};
  END IF;
  DECLARE
    lowest bigint := ${clockTick(layout)};
    named jsonb := ${stem}_state();
  BEGIN
    ${indent(2, checkState(plan))}

    ${indent(2, catchUp(plan))}
  END;
END
$next$;`;
}

/** The expressions that both ways through the function use. */
function termsOf({
  layout,
  stem,
  keys,
}: Plan): { bits: number } & Record<"lastInTick" | "readShift" | "checked" | "id", string> {
  const { bits, shift } = layout.sequence;
  const lastInTick = String((1n << BigInt(bits)) - 1n);
  const workerBits = `substr(${stem}_worker(), ${keys.workers.length + 1})::bigint`;
  return {
    bits,
    lastInTick,
    readShift: `pg_sequence_last_value('${stem}_shift')`,
    checked: `'${stem}_checked'`,
    id: `((place >> ${bits}) << ${layout.time.shift}) | ((place & ${lastInTick}) << ${shift}) | ${workerBits}`,
  };
}

/**
 * Fails unless the function may issue, and lifts `lowest` above the floor. From PostgreSQL 18 on, the shift is null for
 * a role that may not read it, as it is when it is unset.
 */
function checkState(plan: Plan): string {
  const { name, stem } = plan;
  const lost = `${stem}_next() has no worker of "${name}": its records or its sequences are missing, as in a copy of the schema alone or during a restore. If no restore is under way, run its migration again.`;
  return `IF shift IS NULL OR named IS NULL THEN
  IF NOT has_sequence_privilege('${stem}_shift', 'USAGE, SELECT') THEN
    ${fail("STORE_DENIED", `This role may not use ${stem}_shift. Run: ${sequencesGrant(plan)}`, { sql: "quote_ident(current_user)" })}
  END IF;
  ${fail("STORE_UNAVAILABLE", lost)}
END IF;
IF named -> 'format' IS DISTINCT FROM '1' THEN
  ${indent(1, refuseNewer("named"))}
  -- After a move the worker is held in the target too.
  IF named #>> '{seal,cause}' <> 'move' OR named #> '{seal,wasRetired}' = 'true' THEN
    ${indent(2, sealed(plan, "named"))}
  END IF;
END IF;
lowest := greatest(lowest, (named ->> 'floor')::bigint + 1);`;
}

/**
 * Returns an ID whose tick is `lowest` or later. That stays as it is, so a slow call does not chase the clock.
 *
 * Each value of the shift has a lock of its own, and only its holder replaces that value. With one lock for all, each
 * tick's callers would queue behind those of the ticks before. The key is odd, since 0 is the migration's.
 */
function catchUp(plan: Plan): string {
  const { layout, stem } = plan;
  const { bits, lastInTick, readShift, checked, id } = termsOf(plan);
  return `FOR tries IN 1..${MAX_TRIES} LOOP
  IF greatest(lowest, place >> ${bits}) > ${layout.maxTick} THEN
    ${exhausted(plan)}
  END IF;
  IF shift = ${readShift} THEN
    IF place >> ${bits} >= lowest THEN
      RETURN CASE WHEN set_config(${checked}, (place >> ${bits})::text, true) IS NOT NULL THEN ${id} END;
    END IF;
    -- Rolling this block back lets the lock go at once, and leaves the sequence as it was set.
    BEGIN
      PERFORM pg_advisory_xact_lock(${LOCK_CLASS}, hashint8(shift) | 1);
      IF shift = ${readShift} THEN
        -- To a scattered start within the tick, so that the low bits are even at low traffic.
        shift := setval('${stem}_shift', (lowest << ${bits}) + (hashint8(place) & ${lastInTick}) - 1 - (place - shift));
      END IF;
      RAISE SQLSTATE 'HX000';
    EXCEPTION WHEN SQLSTATE 'HX000' THEN
    END;
  END IF;
  shift := ${readShift};
  place := nextval('${stem}_counter') + shift;
END LOOP;
${fail("STORE_UNAVAILABLE", `${stem}_shift changed during each of ${MAX_TRIES} tries. Nothing else may set it.`)}`;
}

export function timeFunction({ layout, stem }: Plan): string {
  const tick = `((id >> ${layout.time.shift}) & ${(1n << BigInt(layout.time.bits)) - 1n})`;
  return `CREATE OR REPLACE FUNCTION ${stem}_time(id bigint) RETURNS timestamptz LANGUAGE sql IMMUTABLE PARALLEL SAFE AS $time$
  SELECT (timestamp '1970-01-01' + (${tick} * ${layout.tickMs} + (${layout.epochMs})) * interval '1 millisecond') AT TIME ZONE 'UTC'
$time$;`;
}

/**
 * The lowest ID whose time is not before the argument, as `snowflakeRange` gives it. Whole seconds and their fraction
 * are read apart, since PostgreSQL 13 gives an epoch only as a float.
 */
export function firstAtFunction({ layout, stem, extraBits }: Plan): string {
  const aboveTime = extraBits - BigInt.asUintN(layout.time.shift, extraBits);
  const second = "date_trunc('second', moment AT TIME ZONE 'UTC')";
  const fraction = `date_part('microseconds', moment AT TIME ZONE 'UTC') - date_part('microseconds', ${second})`;
  const unixMs = `date_part('epoch', ${second}) * 1000 + coalesce(ceil((${fraction}) / 1000), 0)`;
  const tick = `least(greatest(ceil((${unixMs} - (${layout.epochMs})) / ${layout.tickMs}), 0), ${layout.maxTick + 1})`;
  return `CREATE OR REPLACE FUNCTION ${stem}_first_at(moment timestamptz) RETURNS bigint LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE AS $first$
  SELECT least(${aboveTime} + ${tick}::bigint::numeric * ${1n << BigInt(layout.time.shift)}, ${(1n << 63n) - 1n})::bigint
$first$;`;
}
