import { checkOptionNames } from "../options.js";
import { shapePattern } from "../records/advance.js";
import type { Finding, Store } from "../records/store.js";
import { messageOf } from "../text.js";
import { Database } from "./postgres/database.js";
import { readIdentity } from "./postgres/identity.js";
import { ensureTable, GRANTS } from "./postgres/schema.js";
import { DURABLY, sqlState } from "./postgres/session.js";
import { type PostgresDriverOptions, postgresTarget } from "./postgres/target.js";
import { acceptedChanges, failoverFindings, type Risk, type RiskOption } from "./shared/durability.js";
import { keyPrefix, locationOf, type PrefixOption } from "./shared/prefix.js";
import { isMissingRight, mayBeRestoring, TableCreation } from "./shared/restore.js";
import { settingsOf } from "./shared/settings.js";

export { type PostgresMaxIdOptions, postgresMaxIdCounter } from "./counters/postgres-max-id.js";
export { type PostgresSequenceOptions, postgresSequenceCounter } from "./counters/postgres-sequence.js";
export type { PostgresDriverOptions };

export interface PostgresStoreOptions extends PrefixOption, RiskOption {}

type Entry = { key: string; value: string };

/** No database, no schema, no table, and no primary key yet. */
const MID_RESTORE = ["3D000", "3F000", "42P01", "42P10"];
const PAGE = 1000;
const READ = "SELECT value FROM hapax.records WHERE key = $1";
const INSERT = `INSERT INTO hapax.records (key, value) VALUES ($1, $2) ON CONFLICT (key) DO NOTHING RETURNING ${DURABLY}`;
const UPDATE = `UPDATE hapax.records SET value = $2 WHERE key = $1 AND value = $3
  RETURNING pg_backend_pid(), ${DURABLY}`;
// Behind a pooler it is planned at every call, and every operand whose type must be inferred adds to that cost.
// Only CASE makes sure that the shape is checked before a cast.
const REVISION = "split_part(substr(value, $3::int), ',', 1)::numeric";
const NEXT = `split_part(value, '"', $4)::numeric`;
const ADVANCE = `UPDATE hapax.records SET value = format($5, ${REVISION} + '1', ${NEXT} + $6)
  WHERE key = $1 AND CASE WHEN value ~ $2 THEN ${NEXT} <= $7 END RETURNING value, pg_backend_pid(), ${DURABLY}`;
const LIST = `SELECT key, value FROM hapax.records WHERE key LIKE $1 AND key > $2 ORDER BY key LIMIT ${PAGE}`;
const NOW = "SELECT floor(extract(epoch FROM clock_timestamp()) * 1000)::bigint AS value";

/**
 * Keeps records in the table `hapax.records`, which it creates if it is missing at first. It needs the package `pg`, and
 * connects on first use. A URL may list several hosts, of which it uses the one that takes writes.
 *
 * @example
 * const hapax = createHapax({ store: postgresStore("postgres://app@db.example.com/shop") });
 */
export function postgresStore(server: string | PostgresDriverOptions, options: PostgresStoreOptions = {}): Store {
  checkOptionNames("postgresStore", options, ["prefix", "acceptRisk"]);
  const target = postgresTarget(server);
  const root = keyPrefix(options.prefix, target.query);
  const database = new Database(target, options.acceptRisk);

  const location = (): string => locationOf(`${target.fullLocation()}, table hapax.records`, root);
  const creation = new TableCreation();

  async function findTable(signal: AbortSignal): Promise<Risk[]> {
    const risks = await ensureTable(database, creation.isAllowed, signal);
    if (!risks) throw creation.refusal(location(), "the table is gone");
    creation.hasSeenTable = true;
    return risks;
  }

  async function inspect(signal: AbortSignal): Promise<Risk[]> {
    const risks = await findTable(signal);
    const failover = database.hasStandbys ? failoverFindings(database.acceptRisk) : [];
    // Without a timeline, a promotion changes nothing that can be seen.
    return failover.length > 0 && (await database.use(signal, readIdentity))?.timeline
      ? [...risks, ...failover]
      : risks;
  }

  function explain(error: unknown): never {
    const state = sqlState(Object(error).cause ?? error);
    const fault =
      state === "42501" && !isMissingRight(error)
        ? database.denied(`was refused (${messageOf(error)})`, GRANTS)
        : error;
    if (!creation.hasSeenTable) throw fault;
    if (isMissingRight(fault)) throw mayBeRestoring(location(), fault);
    // The advice for a missing database, to create it, does not hold here.
    throw MID_RESTORE.includes(state) ? mayBeRestoring(location(), Object(error).cause ?? error) : error;
  }

  async function query(text: string, values: string[], signal: AbortSignal, name?: string): Promise<Entry[]> {
    try {
      if (!creation.hasSeenTable) await findTable(signal);
      return await database.query(text, values, signal, name);
    } catch (error) {
      return explain(error);
    }
  }

  return {
    get location(): string {
      return location();
    },
    route: target.route,
    givenSettings: settingsOf(server, options),
    acceptedChanges: acceptedChanges(database.acceptRisk),
    async read(key, signal): Promise<string | undefined> {
      return (await query(READ, [root + key], signal))[0]?.value;
    },
    async swap(key, expected, next, signal): Promise<boolean> {
      const written = await (expected === undefined
        ? query(INSERT, [root + key, next], signal)
        : query(UPDATE, [root + key, next, expected], signal, "hapax_swap"));
      return written.length === 1;
    },
    async advance(key, advance, signal): Promise<string | undefined> {
      const { head, tail, token, by, limit } = advance;
      const parts = [head, `,"token":"${token}","next":"`, tail];
      const template = parts.map((part) => part.replaceAll("%", "%%")).join("%s");
      const [revisionAt, nextField] = [head.length + 1, `${parts[0]}${parts[1]}`.split('"').length];
      const values = [
        root + key,
        `^${shapePattern(advance, "[0-9]+")}$`,
        revisionAt,
        nextField,
        template,
        by,
        limit - by,
      ];
      return (await query(ADVANCE, values.map(String), signal, "hapax_advance"))[0]?.value;
    },
    async *list(prefix, signal): AsyncIterable<[string, string]> {
      const pattern = `${(root + prefix).replace(/[\\%_]/g, "\\$&")}%`;
      for (let after: string | undefined = ""; after !== undefined; ) {
        const rows = await query(LIST, [pattern, after], signal);
        for (const { key, value } of rows) yield [key.slice(root.length), value];
        after = rows[PAGE - 1]?.key;
      }
    },
    async now(signal): Promise<number> {
      return Number((await query(NOW, [], signal))[0]?.value);
    },
    identity: (signal) => database.use(signal, readIdentity).catch(explain),
    open(signal, mayCreate): Promise<Finding[]> {
      creation.allow(mayCreate);
      return database.open(signal, () => inspect(signal)).catch(explain);
    },
    close: () => database.close(),
  };
}
