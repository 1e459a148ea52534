// A connection to the application's own database, for a command that only reads it.
import { existsSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { HapaxError } from "../errors.js";
import { listSeries, type SeriesSummary } from "../gapless/audit.js";
import { Connection } from "../gapless/connection.js";
import type { CustomHandle } from "../gapless/index.js";
import { invalidOption } from "../options.js";
import * as mysql from "../stores/mysql/session.js";
import { mysqlTarget } from "../stores/mysql/target.js";
import * as postgres from "../stores/postgres/session.js";
import { postgresTarget } from "../stores/postgres/target.js";
import { redactError } from "../stores/shared/redact.js";
import { type Endpoint, withPlainScheme } from "../stores/shared/url.js";
import { locate } from "../stores/sqlite/path.js";
import { quoteName, show } from "../text.js";
import { say } from "./output.js";

const CONNECT_MS = 10_000;

interface Database {
  location: string;
  /** The statements that it runs first. */
  settings: string[];
  open(): Promise<CustomHandle & { close(): void }>;
}

function onlyEndpoint(location: string, endpoints: Endpoint[]): Endpoint {
  if (endpoints.length > 1) throw invalidOption("--database", location, "give one server.");
  return endpoints[0] as Endpoint;
}

function postgresAt(url: string): Database {
  const target = postgresTarget(url);
  const { location, endpoints, statedSchemas } = target;
  const schemas = statedSchemas.map((schema) => quoteName(schema)).join();
  const path = schemas ? [`SET LOCAL search_path = ${schemas}`] : [];
  return {
    location,
    // With row security off, a policy that would hide rows is an error.
    settings: ["BEGIN READ ONLY", "SET LOCAL row_security = off", ...path],
    async open() {
      const unopened = await postgres.newClient(target, onlyEndpoint(location, endpoints));
      const { client, destroy } = await postgres.connect(unopened, AbortSignal.timeout(CONNECT_MS), () => {});
      return { dialect: "postgres", query: (sql) => client.query(sql), close: destroy };
    },
  };
}

function mysqlAt(url: string): Database {
  const target = mysqlTarget(url, ["acceptRisk"]);
  if (target.database === undefined) throw invalidOption("--database", url, "end the URL with the database's name.");
  const location = `${target.location}/${target.database}`;
  return {
    location,
    settings: [`USE ${mysql.quote(target.database)}`, "SET SESSION TRANSACTION READ ONLY"],
    async open() {
      const endpoint = onlyEndpoint(location, target.endpoints);
      const { client, destroy } = await mysql.connect(target, endpoint, AbortSignal.timeout(CONNECT_MS), () => {});
      return { dialect: "mysql", query: client.select, close: destroy };
    },
  };
}

function sqliteAt(url: string): Database {
  const { path } = locate(url);
  if (!existsSync(path)) throw new HapaxError("STORE_UNAVAILABLE", `The SQLite file ${show(path)} does not exist.`);
  return {
    location: path,
    settings: ["PRAGMA busy_timeout = 10000", "PRAGMA query_only = ON"],
    async open() {
      const { default: Libsql } = await import("libsql");
      const db = new Libsql(`${pathToFileURL(path).href}?mode=rw`);
      return { dialect: "sqlite", query: (sql) => db.prepare(sql).all(), close: () => db.close() };
    },
  };
}

function databaseAt(given: string): Database {
  const url = withPlainScheme(given);
  if (/^postgres(ql)?:/i.test(url)) return postgresAt(url);
  if (/^(mysql|mariadb):/i.test(url)) return mysqlAt(url);
  if (/^sqlite:/i.test(url)) return sqliteAt(url);
  throw invalidOption("--database", url, "give one of postgres://, mysql://, sqlite:PATH.");
}

/** Every failure becomes a HapaxError, whose exit code cannot be taken for a finding. */
export async function withDatabase<Result>(url: string, job: (db: CustomHandle) => Promise<Result>): Promise<Result> {
  const { location, settings, open } = databaseAt(url);
  let db: Awaited<ReturnType<typeof open>> | undefined;
  try {
    db = await open();
    for (const sql of settings) await db.query(sql, []);
    return await job(db);
  } catch (error) {
    if (error instanceof HapaxError) throw error;
    const { message } = redactError(error);
    const said = `The database ${location} says: ${message.replace(/\.$/, "")}.`;
    const signs = `${Object(error).code} ${message}`;
    if (/^(28|42501)|^\w+(DENIED|NOT_ALLOWED)|authentication failed|password must be/.test(signs)) {
      throw new HapaxError("STORE_DENIED", `${said} Check the user and the password. It needs SELECT on every row.`);
    }
    if (/^(42|3D|3F|ER_BAD_|ER_NO_SUCH_)|no such (table|column)/.test(signs)) {
      throw new HapaxError("INVALID_OPTION", `${said} Check the names of the database, the table and its columns.`);
    }
    throw new HapaxError("STORE_UNAVAILABLE", `${said} Check that it is up and in reach.`);
  } finally {
    db?.close();
  }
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
