// Hapax in the application's own PostgreSQL database, beside its transactions and its migrations.
import { execFile } from "node:child_process";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import pg from "pg";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createHapax } from "../../src/index.js";
import { postgresStore } from "../../src/stores/postgres.js";
import { temporaryFolder } from "../support/command.js";
import { describeUnless } from "../support/conformance.js";
import { postgresMissing, query, startPostgres } from "../support/servers/postgres.js";

const MODULES = fileURLToPath(new URL("../../node_modules", import.meta.url));

function hapaxOn(server) {
  const hapax = createHapax({ store: postgresStore(server), timeoutMs: 60_000 });
  onTestFinished(() => hapax.close());
  return hapax;
}

async function drizzlePush(url) {
  const folder = temporaryFolder();
  symlinkSync(MODULES, join(folder, "node_modules"));
  writeFileSync(
    join(folder, "schema.js"),
    `import { bigint, pgTable } from "drizzle-orm/pg-core";
     export const orders = pgTable("orders", { id: bigint("id", { mode: "bigint" }).primaryKey() });`,
  );
  const flags = ["--force", "--dialect=postgresql", "--schema=schema.js", `--url=${url}`];
  await promisify(execFile)(process.execPath, [join(MODULES, "drizzle-kit/bin.cjs"), "push", ...flags], {
    cwd: folder,
  });
}

describeUnless(postgresMissing(), "in the application's database", () => {
  let server;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.stop());

  test("a block fetched during a transaction that rolls back stays reserved", async () => {
    const pool = new pg.Pool({ connectionString: server.url, max: 1 });
    const client = await pool.connect();
    await client.query("BEGIN");
    const during = await hapaxOn(pool.options).sequence("orders", { as: "number" }).take(500);
    await client.query("ROLLBACK");
    client.release();
    await pool.end();
    expect(await hapaxOn(server.url).sequence("orders", { as: "number" }).next()).toBeGreaterThan(during.at(-1));
  });

  test("drizzle-kit push --force and another search_path leave the records alone", async () => {
    const url = await server.createDatabase();
    await query(url, "CREATE TABLE orders (id bigint PRIMARY KEY); CREATE TABLE stray AS SELECT 1 AS n");
    const first = hapaxOn(url);
    expect(await first.sequence("orders").take(3)).toEqual(["1", "2", "3"]);
    await first.close();
    const records = await query(url, "SELECT * FROM hapax.records ORDER BY key");

    await drizzlePush(url);
    expect(await query(url, "SELECT to_regclass('stray') AS stray")).toEqual([{ stray: null }]);
    expect(await query(url, "SELECT * FROM hapax.records ORDER BY key")).toEqual(records);

    await query(url, "CREATE SCHEMA tenant; CREATE TABLE tenant.records (key text, value text)");
    const elsewhere = hapaxOn(`${url}?options=${encodeURIComponent("-c search_path=tenant")}`);
    expect(await elsewhere.sequence("orders").next()).toBe("4");
  });
});
