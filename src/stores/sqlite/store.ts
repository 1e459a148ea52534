import type { Finding, Store } from "../../records/store.js";
import { show } from "../../text.js";
import { acceptedChanges, acceptsRisk, type RiskOption } from "../shared/durability.js";
import { keyPrefix, locationOf, type PrefixOption } from "../shared/prefix.js";
import { Batcher } from "./batcher.js";
import { SqliteFile } from "./file.js";
import { readIdentity } from "./identity.js";
import { locate } from "./path.js";

type Row = { key: string; value: string };

const PAGE = 1000;
const READ = "SELECT value FROM hapax_records WHERE key = ?";
const INSERT = "INSERT INTO hapax_records (key, value) VALUES (?, ?) ON CONFLICT (key) DO NOTHING";
const UPDATE = "UPDATE hapax_records SET value = ? WHERE key = ? AND value = ?";
// No UTF-8 text has the byte FF, so it sorts after every key that has the prefix.
const LIST = `SELECT key, value FROM hapax_records
  WHERE key >= max(?1, ?2) AND key <> ?2 AND key < ?1 || x'ff' ORDER BY key LIMIT ${PAGE}`;
const OTHER_TABLE = `SELECT name FROM file.sqlite_schema
  WHERE type = 'table' AND name <> 'hapax_records' AND name NOT GLOB 'sqlite_*' LIMIT 1`;

/** Without `mayCreate`, a file or a table that was never there reads as empty. */
export function storeOnFile(given: string, options: PrefixOption & RiskOption & { mayCreate: boolean }): Store {
  const { path, query, findings } = locate(given);
  const root = keyPrefix(options.prefix, query);
  const acceptRisk = acceptsRisk(options.acceptRisk, query);
  const file = new SqliteFile(path, options.mayCreate, acceptRisk);
  const batcher = new Batcher(file);
  if (!options.mayCreate) file.creation.allow(false);

  function select<Found>(sql: string, values: string[], signal: AbortSignal): Promise<Found[]> {
    return batcher.select<Found>(sql, values, signal).catch((error) => {
      if (options.mayCreate || error.code !== "UNKNOWN_GENERATOR") throw error;
      return [];
    });
  }

  return {
    location: locationOf(`SQLite file ${path}`, root),
    givenSettings: () => acceptRisk.join(),
    acceptedChanges: acceptedChanges(acceptRisk),
    async read(key, signal): Promise<string | undefined> {
      return (await select<Row>(READ, [root + key], signal))[0]?.value;
    },
    async swap(key, expected, next, signal): Promise<boolean> {
      const changed = await (expected === undefined
        ? batcher.change(INSERT, [root + key, next], signal)
        : batcher.change(UPDATE, [next, root + key, expected], signal));
      return changed === 1;
    },
    async *list(start, signal): AsyncIterable<[string, string]> {
      for (let after: string | undefined = ""; after !== undefined; ) {
        const rows: Row[] = await select<Row>(LIST, [root + start, after], signal);
        for (const { key, value } of rows) yield [key.slice(root.length), value];
        after = rows[PAGE - 1]?.key;
      }
    },
    /** The file has no clock but this machine's. */
    async now(signal): Promise<number> {
      signal.throwIfAborted();
      return Date.now();
    },
    async identity(signal): Promise<string | undefined> {
      signal.throwIfAborted();
      return readIdentity(path);
    },
    async open(signal, mayCreate): Promise<Finding[]> {
      file.creation.allow(options.mayCreate && mayCreate);
      const [other] = await select<{ name: string }>(OTHER_TABLE, [], signal);
      return [...findings, ...file.findings, ...(other ? [otherTableFinding(path, other.name)] : [])];
    },
    async close(): Promise<void> {
      file.close();
    },
  };
}

function otherTableFinding(path: string, table: string): Finding {
  return {
    name: "sqlite-shared-file",
    setting: "path",
    message: `The SQLite file ${show(path)} also has the table ${show(table)}: a migration may drop the records.`,
    fix: "Give Hapax a file of its own, and move the table hapax_records there.",
  };
}
