import { HapaxError } from "../errors.js";
import { checkOptionNames, invalidOption } from "../options.js";
import type { Store } from "../records/store.js";
import { messageOf } from "../text.js";
import { untilAborted } from "./shared/abort.js";
import { acceptedChanges, acceptsRisk, type RiskOption } from "./shared/durability.js";
import { keyPrefix, type PrefixOption } from "./shared/prefix.js";
import { TableCreation } from "./shared/restore.js";

/** The part of Cloudflare's `D1Database` that the store uses. */
export interface D1Binding {
  prepare(sql: string): { bind(...values: unknown[]): { all(): Promise<{ results: unknown[] }> } };
}

export type D1StoreOptions = PrefixOption & RiskOption;

interface Row {
  key: string;
  value: string;
}

const PAGE = 1000;
const CREATE = "CREATE TABLE IF NOT EXISTS hapax_records (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID";
const TOUCH = "SELECT 1 FROM hapax_records LIMIT 0";
const READ = "SELECT value FROM hapax_records WHERE key = ?1";
const INSERT = "INSERT INTO hapax_records (key, value) VALUES (?1, ?2) ON CONFLICT (key) DO NOTHING RETURNING key";
const UPDATE = "UPDATE hapax_records SET value = ?2 WHERE key = ?1 AND value = ?3 RETURNING key";
// No UTF-8 text has the byte FF, so the keys with a prefix are those below the prefix and that byte.
const LIST = `SELECT key, value FROM hapax_records WHERE key >= ?1 AND key > ?2 AND key < ?1 || CAST(x'FF' AS TEXT)
  ORDER BY key LIMIT ${PAGE}`;
const NOW = "SELECT round((julianday('now') - 2440587.5) * 86400000) AS value";
/** Trying again cannot help: the first two last to the end of the request, and the third until midnight UTC. */
const LIMIT_MET = /too many api requests|too many subrequests|free tier daily/i;

/** By binding and options. A binding does not say which database it is, so `singleton` can only compare the objects. */
const stores = /* @__PURE__ */ new WeakMap<D1Binding, Map<string, Store>>();

/**
 * Keeps records in the table `hapax_records` of a Cloudflare D1 database, which it creates if it is missing at first.
 *
 * @example
 * const hapax = createHapax({ store: d1Store(env.DB) });
 */
export function d1Store(database: D1Binding, options: D1StoreOptions = {}): Store {
  checkOptionNames("d1Store", options, ["prefix", "acceptRisk"]);
  checkBinding(database);
  const root = keyPrefix(options.prefix);
  const known = stores.get(database) ?? new Map<string, Store>();
  const changes = acceptedChanges(acceptsRisk(options.acceptRisk));
  const key = `${root} ${changes}`;
  const store = known.get(key) ?? { ...storeOn(database, root), acceptedChanges: changes };
  stores.set(database, known.set(key, store));
  return store;
}

function storeOn(database: D1Binding, root: string): Store {
  const creation = new TableCreation();

  async function send(sql: string, values: string[], signal: AbortSignal): Promise<Row[]> {
    signal.throwIfAborted();
    const statement = database.prepare(sql).bind(...values);
    const { results } = await untilAborted(signal, statement.all()).catch((cause) => {
      if (messageOf(cause).includes("no such table")) throw creation.refusal("the D1 database", cause);
      if (!LIMIT_MET.test(messageOf(cause))) throw cause;
      const fix = "Use fewer generators in one request, give snowflakes a longer aheadMs, or take a paid plan.";
      throw new HapaxError("STORE_DENIED", `D1 is at a limit of its plan (${messageOf(cause)}). ${fix}`, { cause });
    });
    return results as Row[];
  }

  async function findTable(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (!creation.hasSeenTable) await send(creation.isAllowed ? CREATE : TOUCH, [], signal);
    creation.hasSeenTable = true;
  }

  async function query(sql: string, values: string[], signal: AbortSignal): Promise<Row[]> {
    await findTable(signal);
    return send(sql, values, signal);
  }

  return {
    async read(key, signal): Promise<string | undefined> {
      return (await query(READ, [root + key], signal))[0]?.value;
    },
    async swap(key, expected, next, signal): Promise<boolean> {
      const written = await (expected === undefined
        ? query(INSERT, [root + key, next], signal)
        : query(UPDATE, [root + key, next, expected], signal));
      return written.length === 1;
    },
    async *list(prefix, signal): AsyncIterable<[string, string]> {
      for (let after: string | undefined = ""; after !== undefined; ) {
        const rows = await query(LIST, [root + prefix, after], signal);
        for (const { key, value } of rows) yield [key.slice(root.length), value];
        after = rows[PAGE - 1]?.key;
      }
    },
    async now(signal): Promise<number> {
      return Number((await query(NOW, [], signal))[0]?.value);
    },
    async open(signal, mayCreate): Promise<[]> {
      creation.allow(mayCreate);
      await findTable(signal);
      return [];
    },
    async close(): Promise<void> {},
  };
}

function checkBinding(database: D1Binding): void {
  const what = "The argument of d1Store";
  if (typeof database?.prepare !== "function") {
    // Anything else that is given here, such as all of env, may hold secrets.
    const shown = database === undefined || database === null ? database : `of type ${typeof database}`;
    throw invalidOption(what, shown, "give a D1 binding, such as env.DB. Check its name under d1_databases.");
  }
  if (typeof Object(database).getBookmark === "function" && typeof Object(database).withSession !== "function") {
    throw invalidOption(what, "a session", "a session may read from a replica that is behind. Give env.DB itself.");
  }
}
