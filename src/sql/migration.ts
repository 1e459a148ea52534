// The migration that lets PostgreSQL issue a snowflake's IDs. It is one statement, so it is atomic in any tool.
import { PRESETS } from "../formats/presets.js";
import { isoTime } from "../formats/time.js";
import { parseWorkers } from "../issuing/index.js";
import { NEW_NAME_WARNING } from "../records/definition.js";
import { HELD_BY_DATABASE } from "../records/share.js";
import { CREATE_SCHEMA, CREATE_TABLE } from "../stores/postgres/schema.js";
import {
  clockTick,
  firstAtFunction,
  isHeld,
  LOCK_CLASS,
  makeWorkerFunction,
  nextFunction,
  sequencesGrant,
  stateFunction,
  timeFunction,
} from "./functions.js";
import { type Plan, planOf, type SqlOptions } from "./plan.js";
import { exhausted, refuseNewer, sealed } from "./refusals.js";
import { fail, indent, literal } from "./text.js";

/** Not `random()`, which repeats after `setseed`. */
const RANDOM_TEXT = "replace(gen_random_uuid()::text, '-', '')";

export async function snowflakeMigration(name: string, options: SqlOptions = {}): Promise<string> {
  const plan = await planOf(name, options);
  const { stem, layout } = plan;
  const steps = [lockRecords, checkDefinition, findOwnWorker, checkWitness, checkDoubt, passLostWorkers, takeWorker];
  const blocks = [...steps, stateFunction, nextFunction, timeFunction, firstAtFunction].map((step) =>
    indent(1, step(plan)),
  );
  return `-- Hapax: the snowflake "${name}" as ${stem}_next(), for PostgreSQL 13 and later.
-- Run it in the database that is the store. It may be run again. A role that calls the function needs:
--   GRANT USAGE ON SCHEMA hapax TO the_role;
--   ${sequencesGrant(plan)}the_role;
DO $hapax$
DECLARE
  wanted jsonb := ${literal(JSON.stringify(plan.definition))};
  clock bigint := ${clockTick(layout)};
  space jsonb;
  named jsonb;
  is_new boolean;
  is_wider boolean := false;
  is_held boolean := false;
  advice text := 'Stop one, or widen --workers, and run this again.';
  first_worker bigint;
  next_worker bigint;
  worker_key text;
  own_key text;
  worker_text text;
  worker jsonb;
  modulus int;
  start_tick bigint;
BEGIN
  ${blocks.join("\n\n  ")}
END
$hapax$;
`;
}

/** The next value of the jsonb `record`, which may be null, with these `fields` set. */
function revised(record: string, fields: string, more = ""): string {
  const revision = `coalesce((${record} ->> 'revision')::bigint, 0) + 1`;
  const head = `'format', 1, 'revision', ${revision}, 'token', ${RANDOM_TEXT}`;
  return `((coalesce(${record}, '{}') - 'witnessed') || jsonb_build_object(${head}, ${fields})${more})::text`;
}

/** Whoever seals must wait for these locks, and lists the workers only after that. So it finds the one taken here. */
function lockRecords(plan: Plan): string {
  const [spaceKey, definitionKey] = [plan.keys.space, plan.keys.definition].map(literal);
  const createIfMissing = (look: string, create: string): string => `IF NOT EXISTS (${look}) THEN
  BEGIN
    ${create};
  EXCEPTION WHEN unique_violation OR duplicate_schema OR duplicate_table OR duplicate_object THEN
  END;
END IF;`;
  return `PERFORM pg_advisory_xact_lock(${LOCK_CLASS}, 0);
${createIfMissing("SELECT FROM pg_namespace WHERE nspname = 'hapax'", CREATE_SCHEMA)}
${createIfMissing("SELECT FROM pg_tables WHERE schemaname = 'hapax' AND tablename = 'records'", CREATE_TABLE)}

-- Lock the record of the whole store and that of the name, and write them if they are missing.
INSERT INTO hapax.records (key, value) VALUES (${spaceKey}, ${revised("space", `'name', ${RANDOM_TEXT}`)}) ON CONFLICT DO NOTHING;
SELECT value INTO STRICT space FROM hapax.records WHERE key = ${spaceKey} FOR SHARE;
INSERT INTO hapax.records (key, value) VALUES (${definitionKey}, ${revised("named", "'definition', wanted")}) ON CONFLICT DO NOTHING;
is_new := FOUND;
SELECT value INTO STRICT named FROM hapax.records WHERE key = ${definitionKey} FOR UPDATE;
${["space", "named"].map((record) => `${refuseNewer(record)}\nIF ${record} -> 'seal' IS NOT NULL THEN\n  ${sealed(plan, record)}\nEND IF;`).join("\n")}`;
}

/** The layout is compiled into the functions, so of the options left out only `workers` can adopt the stored value. */
function checkDefinition({ name, layout, definition, declaresWorkers, keys }: Plan): string {
  const presets = Object.entries(PRESETS).filter(([, { fields }]) => fields === layout.text);
  const spellings = [layout.text, ...presets.map(([preset]) => preset)].map(literal).join(", ");
  const mismatch = fail(
    "DEFINITION_MISMATCH",
    `"${name}" is already defined as `,
    // Another kind's definition may have a secret.
    {
      sql: "CASE named #>> '{definition,kind}' WHEN 'snowflake' THEN named -> 'definition' ELSE named #> '{definition,kind}' END",
    },
    ", not ",
    { sql: "wanted" },
    `. Make this SQL with the flags of its definition, whose workers can only grow. ${NEW_NAME_WARNING}.`,
  );
  const [first, last] = parseWorkers(definition.workers);
  const widen = `
IF first_worker < ${first} OR next_worker > ${last} THEN
  ${mismatch}
ELSIF first_worker > ${first} OR next_worker < ${last} THEN
  named := jsonb_set(named, '{definition,workers}', wanted -> 'workers');
  UPDATE hapax.records SET value = ${revised("named", "'definition', named -> 'definition'")} WHERE key = ${literal(keys.definition)};
  SELECT true, ${first}, ${last} INTO is_wider, first_worker, next_worker;
END IF;`;
  return `IF ((named -> 'definition') - 'layout' - 'workers' = wanted - 'layout' - 'workers' AND named #>> '{definition,layout}' IN (${spellings})) IS NOT TRUE THEN
  ${mismatch}
END IF;
first_worker := split_part(named #>> '{definition,workers}', '-', 1);
next_worker := split_part(named #>> '{definition,workers}', '-', 2);${declaresWorkers ? widen : ""}`;
}

/** The bits of the worker that `worker_key` names. */
function bitsOfKey({ keys }: Plan): string {
  return `substr(worker_key, ${keys.workers.length + 1})::bigint`;
}

function hasSameFields(plan: Plan): string {
  const { worker } = plan.layout;
  const workerMask = worker ? ((1n << BigInt(worker.bits)) - 1n) << BigInt(worker.shift) : 0n;
  return `(${bitsOfKey(plan)} & ~(${workerMask}::bigint) = ${plan.extraBits})`;
}

/** Only the sequences know how far a worker has got. So without them it is never used again, whatever its label. */
function findOwnWorker(plan: Plan): string {
  const { stem, keys } = plan;
  const fix = "Choose other names with --function.";
  const objects = [
    ...["counter", "shift"].map((suffix) => `to_regclass('${stem}_${suffix}')`),
    ...["next()", "state()", "time(bigint)", "first_at(timestamptz)"].map(
      (suffix) => `to_regprocedure('${stem}_${suffix}')`,
    ),
  ];
  return `-- A run before this one may have left a worker, with the sequences that say how far it has got.
IF to_regprocedure('${stem}_worker()') IS NOT NULL THEN
  own_key := ${stem}_worker();
  worker_key := own_key;
  IF NOT starts_with(worker_key, ${literal(keys.workers)}) THEN
    ${fail("INVALID_OPTION", `${stem}_next() belongs to another name or prefix: it has `, { sql: "worker_key" }, `. ${fix}`)}
  ELSIF NOT ${hasSameFields(plan)} THEN
    ${fail("INVALID_OPTION", `${stem}_next() was made with other values of --field. ${fix}`)}
  END IF;
  SELECT value INTO worker FROM hapax.records WHERE key = worker_key;
  is_held := (${isHeld(plan, "worker")}
    AND pg_sequence_last_value(to_regclass('${stem}_counter')) IS NOT NULL
    AND pg_sequence_last_value(to_regclass('${stem}_shift')) IS NOT NULL) IS TRUE;
ELSIF num_nonnulls(${objects.join(", ")}) > 0
  AND (strpos(pg_get_functiondef(to_regprocedure('${stem}_next()')), '${stem}_worker()') > 0) IS NOT TRUE THEN
  ${fail("INVALID_OPTION", `A function or a sequence ${stem}_* is in the way, and there is no ${stem}_worker() to say whose it is. ${fix}`)}
END IF;`;
}

/**
 * SQL cannot reach a witness, which may hold a ceiling or a floor that the store has lost. One that is not yet required
 * promises nothing, and the sync that makes it so copies this worker to it.
 */
function checkWitness(): string {
  const steps =
    "Run `hapax witness sync` and `hapax witness remove`, then this migration, then `hapax witness sync` again.";
  return `IF space -> 'witnessOf' IS NOT NULL THEN
  ${fail("INVALID_OPTION", "This database is a witness, of ", { sql: "space ->> 'witnessOf'" }, ". Run this in the store.")}
ELSIF space #> '{witness,required}' IS NOT NULL AND (is_new OR is_wider OR NOT is_held) THEN
  ${fail("INVALID_OPTION", `The store requires its witness, which SQL cannot write to. ${steps}`)}
END IF;`;
}

/** A store that has lost writes may show a worker as free, or a name as new, that is not. */
function checkDoubt(): string {
  const advice = "Run `hapax doctor`, then `hapax recover` as it says, and then this again.";
  return `IF space -> 'doubt' IS NOT NULL AND NOT is_held THEN
  ${fail("STORE_CHANGED", `The store has been restored, failed over or cloned, and may have lost writes. ${advice}`)}
END IF;`;
}

/**
 * A copy of the schema has no records, and its rows may have IDs that are ahead of the clock. But it has the functions
 * that name their workers. Those are held again, so that no process takes them either. Workers are taken downwards, so
 * to go below them also passes those of the copies before.
 */
function passLostWorkers(plan: Plan): string {
  const { layout, stem, keys } = plan;
  const lost = revised("NULL::jsonb", `'ceiling', '${layout.maxTick}', 'holder', '${HELD_BY_DATABASE}an earlier copy'`);
  const advice = `Those that this schema had before it was copied, and all above them, are not used again. If no table has their IDs, run DROP FUNCTION ${stem}_worker(), and then this again.`;
  return `FOR worker_key IN SELECT split_part(prosrc, '''', 2) FROM pg_proc
  WHERE NOT is_held AND pronamespace = 'hapax'::regnamespace AND proname ~ '_worker$'
LOOP
  CONTINUE WHEN NOT starts_with(worker_key, ${literal(keys.workers)});
  CONTINUE WHEN NOT ${hasSameFields(plan)};
  INSERT INTO hapax.records (key, value) VALUES (worker_key, ${lost}) ON CONFLICT DO NOTHING;
  IF FOUND OR worker_key = own_key THEN
    next_worker := least(next_worker, ((${bitsOfKey(plan)} # ${plan.extraBits}) >> ${layout.worker?.shift ?? 0}) - 1);
    advice := ${literal(advice)};
  END IF;
END LOOP;`;
}

function takeWorker(plan: Plan): string {
  const { name, layout, keys, extraBits, holder } = plan;
  const inSite = " || CASE modulus WHEN 1 THEN '{}' ELSE jsonb_build_object('format', 3, 'modulus', modulus) END";
  const taken = revised("worker", `'ceiling', '${layout.maxTick}', 'holder', ${literal(holder)}`, inSite);
  return `-- Take the highest free worker for good, by the same swap as any process. A site takes only its own.
IF NOT is_held THEN
  IF clock < 0 THEN
    ${fail("BEFORE_EPOCH", `The clock is before the epoch ${isoTime(layout.epochMs)}. Set the clock right, or choose an earlier epoch.`)}
  END IF;
  LOOP
    IF next_worker < first_worker THEN
      ${fail("NO_FREE_WORKER", `The workers of "${name}" are all held, one by each running process. `, { sql: "advice" })}
    END IF;
    worker_key := concat(${literal(keys.workers)}, (next_worker << ${layout.worker?.shift ?? 0}) | ${extraBits});
    SELECT value, value INTO worker_text, worker FROM hapax.records WHERE key = worker_key;
    modulus := greatest(1, (space #>> '{share,modulus}')::int, (worker ->> 'modulus')::int);
    next_worker := next_worker - 1;
    CONTINUE WHEN mod(next_worker + 1, modulus) <> coalesce((space #>> '{share,residue}')::int, 0);
    IF FOUND THEN
      ${indent(3, refuseNewer("worker"))}
      CONTINUE WHEN ((worker ->> 'ceiling')::numeric < clock AND worker -> 'seal' IS NULL) IS NOT TRUE;
      UPDATE hapax.records SET value = ${taken} WHERE key = worker_key AND value = worker_text;
    ELSE
      INSERT INTO hapax.records (key, value) VALUES (worker_key, ${taken}) ON CONFLICT DO NOTHING;
    END IF;
    EXIT WHEN FOUND;
  END LOOP;
  start_tick := greatest((worker ->> 'ceiling')::bigint + 1, clock, (named ->> 'floor')::bigint + 1);
  IF start_tick > ${layout.maxTick} THEN
    ${exhausted(plan)}
  END IF;
  ${indent(1, makeSequences(plan))}
  ${makeWorkerFunction(plan, "worker_key")}
END IF;`;
}

/** A cache would give a session numbers out of turn. */
function makeSequences({ stem, layout }: Plan): string {
  return `IF to_regprocedure('${stem}_next()') IS NOT NULL OR own_key IS NOT NULL THEN
  DROP SEQUENCE IF EXISTS ${stem}_counter, ${stem}_shift;
END IF;
CREATE SEQUENCE ${stem}_counter AS bigint CACHE 1 NO CYCLE;
CREATE SEQUENCE ${stem}_shift AS bigint MINVALUE 0;
PERFORM setval('${stem}_counter', 1), setval('${stem}_shift', start_tick << ${layout.sequence.bits});`;
}
