import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, inject, onTestFinished, test } from "vitest";
import { installGapless } from "../../../dist/esm/gapless/index.js";
import { temporaryFolder } from "../../support/command.js";
import { ENGINES } from "./servers.js";
import { connect } from "./sessions.js";

export function forEachEngine(define, engines = ENGINES) {
  for (const engine of engines) {
    const reason = engine.missing();
    describe(engine.name, () => (reason ? test.skip(reason, () => {}) : define(engine)));
  }
}

/** The URL of a new, empty database. */
export async function createDatabase({ name, dialect }, serverUrl = inject("urls")[name]) {
  if (dialect === "sqlite") return `sqlite:${join(temporaryFolder(), "shop.db")}`;
  const database = `shop_${randomUUID().slice(0, 8)}`;
  const admin = await connect(serverUrl);
  await admin.run(`CREATE DATABASE ${database}`);
  await admin.close();
  return Object.assign(new URL(serverUrl), { pathname: database }).href;
}

/** A session that is closed when the running test ends. */
export async function sessionOn(url, options) {
  const session = await connect(url, options);
  onTestFinished(() => session.close());
  return session;
}

const installed = new Map();

/** A session on a database that has the tables. A file's tests share a server's, so each uses `newName()`. */
export async function installedOn(engine) {
  const url = installed.get(engine) ?? (await createDatabase(engine));
  if (engine.dialect !== "sqlite") installed.set(engine, url);
  const session = await sessionOn(url);
  await installGapless(session.tx);
  return { ...session, url };
}

export const newName = () => `s${randomUUID().slice(0, 8)}`;

export const tableOf = ({ dialect }, name) => `hapax${dialect === "postgres" ? "." : "_"}gapless_${name}`;

export const oneTo = (count) => Array.from({ length: count }, (_, index) => index + 1);

export const refusal = (code, words = "") => ({ code, message: expect.stringContaining(words) });

/** Resolves when a statement that has the series' name, or matches, waits for a lock. Other test files share the server. */
export async function blocked({ dialect }, url, name) {
  const { run } = await sessionOn(url);
  const mark = typeof name === "string" ? new RegExp(`${name}|${Buffer.from(name).toString("hex")}`) : name;
  const sql =
    dialect === "postgres"
      ? "SELECT query FROM pg_stat_activity WHERE wait_event_type = 'Lock'"
      : "SELECT trx_query AS query FROM information_schema.innodb_trx WHERE trx_state = 'LOCK WAIT'";
  // InnoDB refreshes that table only after 100 ms without a reader, so two readers must not keep in step.
  while (!(await run(sql)).some(({ query }) => mark.test(query))) await sleep(150 + 200 * Math.random());
}
