import { HapaxError } from "../../errors.js";
import { checkOptionNames } from "../../options.js";
import type { Block } from "../../records/block.js";
import type { Counter, CounterTraits } from "../../records/counter.js";
import { printable } from "../../text.js";
import { Database } from "../postgres/database.js";
import { Relation } from "../postgres/relation.js";
import { persistenceRisks } from "../postgres/risks.js";
import { DURABLY, type Row } from "../postgres/session.js";
import { type PostgresDriverOptions, postgresTarget } from "../postgres/target.js";
import type { RiskOption } from "../shared/durability.js";
import { toName } from "./blocks.js";

export interface PostgresSequenceOptions extends RiskOption {
  /** Its name as the catalogue has it: unquoted, and case counts. */
  sequence: string;
  /** It may be left out if only one schema has the name, and that is on the `search_path`. */
  schema?: string;
}

/** Each number is one call of nextval in the server, so a larger reservation could outlast its deadline. */
const MOST_AT_ONCE = 100_000;

const DESCRIBE = `
  SELECT seqincrement AS step, seqcache AS cache, seqcycle AS cycles, relpersistence AS persistence,
    has_sequence_privilege(seqrelid, 'USAGE') AS allowed
  FROM pg_sequence JOIN pg_class ON pg_class.oid = seqrelid WHERE seqrelid = $1::regclass`;

// Draws no more than are left, since one nextval past the end would fail the statement and waste them all. Other
// users draw in between, so the numbers come back as unbroken runs.
//
// nextval logs one value in 32, and a commit that logged nothing waits for no flush, even if the record that covers
// its values is another session's and still in memory. The empty message makes this commit log something.
const DRAW = `
  WITH settings AS (
    SELECT seqrelid, seqincrement AS step,
      div(seqmax::numeric - coalesce(pg_sequence_last_value(seqrelid), seqstart), seqincrement) AS remaining
    FROM pg_sequence WHERE seqrelid = $1::regclass AND seqincrement > 0 AND NOT seqcycle
  ), drawn AS (
    SELECT nextval(seqrelid) AS value, step FROM settings, generate_series(1, greatest(1, least($2, remaining))::int)
  ), numbered AS (
    SELECT value, step, value - step::numeric * row_number() OVER (ORDER BY value) AS run FROM drawn
  )
  SELECT min(value) AS first, count(*) AS count, step,
    (SELECT ${DURABLY} || pg_logical_emit_message(true, 'hapax', ''::text)::text)
  FROM numbered GROUP BY run, step ORDER BY first`;

/**
 * A counter in a PostgreSQL `SEQUENCE`, which other programs may go on using. Its numbers are exactly those that
 * `nextval` gives, whatever the increment and the cache.
 *
 * @example
 * const counter = postgresSequenceCounter(url, { sequence: "orders_id_seq" });
 * const orderIds = hapax.sequence("orders", { counter });
 */
export function postgresSequenceCounter(
  server: string | PostgresDriverOptions,
  options: PostgresSequenceOptions,
): Counter {
  checkOptionNames("postgresSequenceCounter", options, ["sequence", "schema", "acceptRisk"]);
  const database = new Database(postgresTarget(server), options.acceptRisk);
  const schema = options.schema === undefined ? undefined : toName("schema", options.schema);
  const sequence = new Relation(database, "sequence", schema, toName("sequence", options.sequence), "USAGE");

  async function describe(signal: AbortSignal): Promise<Row> {
    const [found] = await sequence.query(DESCRIBE, [sequence.sql], signal);
    if (!found) throw sequence.missing("it is not a sequence");
    if (found.allowed !== "t") throw sequence.denied();
    if (found.cycles === "t") {
      const fix = printable(`Run: ALTER SEQUENCE ${sequence.sql} NO CYCLE;`);
      throw new HapaxError("INVALID_OPTION", `${sequence.location} has CYCLE, so its numbers would repeat. ${fix}`);
    }
    if (Number(found.step) > 0) return found;
    throw new HapaxError("INVALID_OPTION", `${sequence.location} has the increment ${found.step}. Use one that rises.`);
  }

  return {
    identity: `sequence ${sequence.location}`,

    async open(signal): Promise<CounterTraits> {
      await sequence.checkSchema(signal);
      const { persistence, cache } = await describe(signal);
      const findings = await database.open(signal, async () =>
        persistenceRisks(persistence, `SEQUENCE ${sequence.sql}`),
      );
      return { findings, cached: cache !== "1" };
    },

    async reserve(count, signal): Promise<Block[]> {
      for (;;) {
        const values = [sequence.sql, Math.min(count, MOST_AT_ONCE)];
        const runs = await sequence.query<Record<keyof Block, string>>(DRAW, values, signal);
        if (runs.length > 0) {
          return runs.map((run) => ({ first: BigInt(run.first), count: Number(run.count), step: BigInt(run.step) }));
        }
        // It was altered since it was opened, and this says how.
        await describe(signal);
      }
    },

    close: () => database.close(),
  };
}
