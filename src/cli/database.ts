// A connection to the application's own database, for a command that only reads it.

import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { HapaxError } from "../errors.js";
import { listSeries, type SeriesSummary } from "../gapless/audit.js";
import { Connection } from "../gapless/connection.js";
import type { CustomHandle } from "../gapless/index.js";
import { invalidOption } from "../options.js";
import { mysqlTarget } from "../stores/mysql/target.js";
import { postgresTarget } from "../stores/postgres/target.js";
import { inSession, readMysql, readPostgres } from "../stores/read-only.js";
import { withPlainScheme } from "../stores/shared/url.js";
import { locate } from "../stores/sqlite/path.js";
import { quoteName, show } from "../text.js";
import { say } from "./output.js";

type Job<Result> = (db: CustomHandle) => Promise<Result>;

export async function withDatabase<Result>(given: string, job: Job<Result>): Promise<Result> {
  const url = withPlainScheme(given);
  if (/^postgres(ql)?:/i.test(url)) return onPostgres(url, job);
  if (/^(mysql|mariadb):/i.test(url)) return onMysql(url, job);
  if (/^sqlite:/i.test(url)) return onSqlite(url, job);
  throw invalidOption("--database", url, "give one of postgres://, mysql://, sqlite:PATH.");
}

function onPostgres<Result>(url: string, job: Job<Result>): Promise<Result> {
  const target = postgresTarget(url);
  const schemas = target.statedSchemas.map((schema) => quoteName(schema)).join();
  return readPostgres(target, async (client) => {
    if (schemas) await client.query(`SET LOCAL search_path = ${schemas}`);
    return job({ dialect: "postgres", query: (sql) => client.query(sql) });
  });
}

function onMysql<Result>(url: string, job: Job<Result>): Promise<Result> {
  const target = mysqlTarget(url, ["acceptRisk"]);
  const { database } = target;
  if (database === undefined) throw invalidOption("--database", url, "end the URL with the database's name.");
  return readMysql(target, async (session) => {
    await session.run(`USE ${quoteName(database, "`")}`);
    return job({ dialect: "mysql", query: session.select });
  });
}

function onSqlite<Result>(url: string, job: Job<Result>): Promise<Result> {
  const { path } = locate(url);
  if (!existsSync(path)) throw new HapaxError("STORE_UNAVAILABLE", `The SQLite file ${show(path)} does not exist.`);
  const open = async () => {
    const { default: Libsql } = await import("libsql");
    const client = new Libsql(`${pathToFileURL(path).href}?mode=rw`);
    return { client, destroy: () => client.close() };
  };
  return inSession(path, open, async (db) => {
    db.exec("PRAGMA busy_timeout = 10000; PRAGMA query_only = ON");
    return job({ dialect: "sqlite", query: (sql) => db.prepare(sql).all() });
  });
}

/** The gapless series in a store's database. There are none to show if it is no SQL database, or its role may not read them. */
export async function seriesBeside(storeUrl: string): Promise<SeriesSummary[]> {
  try {
    return await withDatabase(storeUrl, (db) => listSeries(new Connection(db)));
  } catch (error) {
    const { code, message } = error as HapaxError;
    if (!["NOT_INSTALLED", "STORE_DENIED", "INVALID_OPTION"].includes(code))
      say(`Gapless series are not listed. ${message}`);
    return [];
  }
}
