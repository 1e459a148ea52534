import type { Client } from "pg";
import { type Row, run, sqlState } from "./session.js";

const SYSTEM = "(pg_control_system()).system_identifier";
// The name of a WAL file starts with the timeline that is being written, where the control file's waits for a
// checkpoint. Behind a pooler a standby may answer, and its error must not pass for a server without the functions.
const TIMELINE = "CASE WHEN NOT pg_is_in_recovery() THEN left(pg_walfile_name(pg_current_wal_lsn()), 8) END";

// A database that is made from a template keeps the OIDs of its tables, but has one of its own. Neon's timeline is
// always 1, and its restore makes a branch.
function identitySql(system: string, timeline: string): string {
  return `SELECT ${system} AS system, ${timeline} AS timeline, d.oid AS database, c.oid AS "table",
      current_setting('neon.timeline_id', true) AS branch
    FROM pg_database d, pg_namespace n JOIN pg_class c ON relnamespace = n.oid
    WHERE datname = current_database() AND nspname = 'hapax' AND relname = 'records'`;
}

/** From the most parts to the fewest. A role may lack the right to a function, and Aurora refuses those of the WAL. */
const QUERIES = [SYSTEM, "NULL"].flatMap((system) =>
  [TIMELINE, "NULL"].map((timeline) => identitySql(system, timeline)),
);

/** The classes of a lost connection, a lack of resources and a shutdown, after which another try may succeed. */
const PASSING = /^(08|53|57)/;

/** How many of the queries each connection has been refused. */
const refusals = new WeakMap<Client, number>();

export async function readIdentity(client: Client): Promise<Record<string, string> | undefined> {
  for (let index = refusals.get(client) ?? 0; index < QUERIES.length; refusals.set(client, ++index)) {
    try {
      const [row] = await run(client, QUERIES[index] as string);
      return row && readParts(row);
    } catch (error) {
      // Hosted engines that lack a function answer with many different errors.
      if (!/^\d\w{4}$|^XX000$/.test(sqlState(error)) || PASSING.test(sqlState(error))) throw error;
    }
  }
  return undefined;
}

function readParts(row: Row): Record<string, string> {
  return Object.fromEntries(Object.entries(row).flatMap(([name, value]) => (value ? [[name, value]] : [])));
}
