import { refusal } from "../options.js";
import type { Handle } from "./adapters/index.js";
import { Connection, says } from "./connection.js";
import { FIRST_TABLES, hasTables, installStatements, readFormat, TABLES } from "./tables.js";

const DENIED = /\b42501\b|permission denied|\b114[24]\b|ACCESS_DENIED/;

/**
 * Makes the tables that are missing, and keeps all that is in the others. Give it a pool, or a connection that is in no
 * transaction.
 *
 * @example
 * await installGapless(pool);
 */
export async function installGapless(db: Handle): Promise<void> {
  const connection = new Connection(db);
  const { dialect } = connection;
  if (await connection.holdsTransaction()) {
    const fix = `Call it outside, or put the output of "hapax sql gapless --dialect ${dialect.name}" in a migration.`;
    throw refusal(`installGapless was given a transaction, and creates no tables in one. ${fix}`);
  }
  const format = (await hasTables(connection, FIRST_TABLES)) ? await readFormat(connection) : undefined;
  try {
    if (format !== undefined && (await hasTables(connection, TABLES))) return;
    for (const sql of installStatements(dialect)) {
      // IF NOT EXISTS fails when another session commits the same object meanwhile. A second try then finds it.
      await connection.run(sql).catch(() => connection.run(sql));
    }
  } catch (error) {
    // A role that may create nothing can issue in format 1. A call that needs more says what to run.
    if (format !== 1 || !says(error, DENIED)) throw error;
  }
}
