import { messageOf } from "../../text.js";
import type { Risk } from "../shared/durability.js";
import type { Database } from "./database.js";
import { persistenceRisks } from "./risks.js";
import { sqlState } from "./session.js";

export const GRANTS = ["USAGE ON SCHEMA hapax", "SELECT, INSERT, UPDATE ON hapax.records"];

export const CREATE_SCHEMA = "CREATE SCHEMA IF NOT EXISTS hapax";
export const CREATE_TABLE =
  'CREATE TABLE IF NOT EXISTS hapax.records (key text COLLATE "C" PRIMARY KEY, value text NOT NULL)';

// The catalogue answers every role, where to_regclass and CREATE ... IF NOT EXISTS need rights.
const LOOK = `
  SELECT relpersistence AS persistence, has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
    AND has_table_privilege(c.oid, 'INSERT') AND has_table_privilege(c.oid, 'UPDATE') AS allowed
  FROM pg_namespace n LEFT JOIN pg_class c ON relnamespace = n.oid AND relname = 'records' WHERE nspname = 'hapax'`;

/** IF NOT EXISTS does not see an object that another session is still creating, and then fails with one of these. */
const CREATED_MEANWHILE = ["23505", "42P06", "42P07", "42710"];

/** Gives what is risky about hapax.records, or undefined if it is missing and may not be made. */
export async function ensureTable(
  database: Database,
  mayCreate: boolean,
  signal: AbortSignal,
): Promise<Risk[] | undefined> {
  for (;;) {
    const [found] = await database.query(LOOK, [], signal);
    if (found?.persistence) {
      if (found.allowed !== "t") throw database.denied("lacks a right on hapax.records", GRANTS);
      return persistenceRisks(found.persistence, "TABLE hapax.records");
    }
    if (!mayCreate) return undefined;
    try {
      await database.query(found ? CREATE_TABLE : `${CREATE_SCHEMA}; ${CREATE_TABLE}`, [], signal);
    } catch (error) {
      if (sqlState(error) === "42501") {
        throw database.denied(`cannot create hapax.records (${messageOf(error)})`, GRANTS, [
          CREATE_SCHEMA,
          CREATE_TABLE,
        ]);
      }
      if (!CREATED_MEANWHILE.includes(sqlState(error))) throw error;
    }
  }
}
