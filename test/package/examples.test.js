// Each recipe of examples/, run as its first lines say, on the packed package and on real servers.
import { once } from "node:events";
import { request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { expect, inject, onTestFinished, test } from "vitest";
import { temporaryFolder } from "../support/command.js";
import { acceptsConnections, findProgram, freePort, HOST, skipReason, waitFor } from "../support/servers/base.js";
import { mongodbMissing, startMongodb } from "../support/servers/mongodb.js";
import { MYSQL_ENGINES, startMysql } from "../support/servers/mysql.js";
import { postgresMissing, startPostgres } from "../support/servers/postgres.js";
import { bin, createNames, output, run } from "./support/programs.js";
import { need, startProgram, startService, stoppedWithTest } from "./support/service.js";

const { examples: cwd } = inject("packed");
const tsx = bin("tsx", cwd);

const linesOf = async (program, file, env) => (await output(program, [file], { cwd, env })).trim().split("\n");
const rowsOf = async (...args) => (await linesOf(...args)).map((line) => JSON.parse(line));

/** Reads lines such as `written: 1 2 3`. */
async function listsOf(...args) {
  const pairs = (await linesOf(...args)).map((line) => line.split(/: +/));
  return Object.fromEntries(pairs.map(([label, list]) => [label, list.split(" ")]));
}

test("the recipes in TypeScript type-check", async () => {
  expect(await output(bin("tsc"), [], { cwd })).toBe("");
});

test("Drizzle's nested query rounds 63-bit IDs, and is exact with a cast or with int53", async ({ skip }) => {
  need(skip, postgresMissing());
  const server = await stoppedWithTest(startPostgres());
  const env = { DATABASE_URL: server.url };
  const stored = async (table) => (await server.query(`SELECT id FROM ${table} ORDER BY id`)).map(({ id }) => id);

  for (const file of ["drizzle/bigint.ts", "drizzle/int53.ts"]) await createNames(cwd, file, server.url);
  const wide = await listsOf(tsx, "drizzle/bigint.ts", env);
  const books = await stored("books");
  expect(books.map((id) => BigInt(id) > 2n ** 53n)).toEqual([true, true, true]);
  expect(wide).toEqual({ written: books, nested: books.map((id) => String(BigInt(Number(id)))), "as text": books });
  expect(wide.nested).not.toEqual(books);

  const narrow = await listsOf(tsx, "drizzle/int53.ts", env);
  const comments = await stored("comments");
  expect(comments).toHaveLength(3);
  expect(narrow).toEqual({ written: comments, nested: comments });
});

test("TypeORM on MySQL: keys are exact, and a second run goes on from the first", async ({ skip }) => {
  const engine = MYSQL_ENGINES.find(({ name }) => name === "MySQL");
  need(skip, engine.missing());
  const server = await stoppedWithTest(startMysql(engine));
  await server.query("CREATE DATABASE shop");
  await createNames(cwd, "typeorm/main.ts", `${server.url}/shop`);
  const runOnce = () => rowsOf(tsx, "typeorm/main.ts", { DATABASE_URL: `${server.url}/shop` });
  const rows = [...(await runOnce()), ...(await runOnce())];
  expect(rows.map(({ number }) => number)).toEqual([1000, 1001, 1002, 1003]);
  expect(rows).toEqual(await server.query("SELECT * FROM shop.orders ORDER BY id"));
});

test("Mongoose: keys are exact 64-bit integers, and a second run goes on from the first", async ({ skip }) => {
  need(skip, mongodbMissing());
  const server = await stoppedWithTest(startMongodb());
  await createNames(cwd, "mongoose/main.js", `${server.url}/shop`);
  const runOnce = () => rowsOf(process.execPath, "mongoose/main.js", { DATABASE_URL: `${server.url}/shop` });
  const rows = [...(await runOnce()), ...(await runOnce())];
  expect(rows.map(({ number }) => number)).toEqual([1000, 1001, 1002, 1003]);
  const find = { find: "orders", filter: { _id: { $type: "long" } }, sort: { _id: 1 } };
  const { cursor } = await server.command(find, { database: "shop" });
  expect(rows).toEqual(cursor.firstBatch.map(({ _id, number, item }) => ({ _id: String(_id), number, item })));
});

test("the HTTP application finishes a request that SIGTERM interrupts, and restarts with no gap", async () => {
  const port = await freePort();
  const url = `http://${HOST}:${port}/orders`;
  const env = { IDS_FILE: join(temporaryFolder(), "ids.db"), PORT: String(port) };
  const start = () => startProgram([process.execPath, "http/server.js"], { cwd, env, sign: "Listening" });

  const early = await run(process.execPath, ["http/server.js"], { cwd, env });
  expect([early.code, early.stderr]).toEqual([1, expect.stringContaining("UNKNOWN_GENERATOR")]);
  await createNames(cwd, "http/server.js", `sqlite:${env.IDS_FILE}`);
  const first = await start();
  const slow = request(url, { method: "POST", headers: { expect: "100-continue" } });
  await once(slow, "continue");
  const stopped = first.stop();
  await waitFor("the port to close", async () => !(await acceptsConnections(port).catch(() => false)));
  const before = await json((await once(slow.end("ink"), "response"))[0]);
  expect(before).toMatchObject({ number: "1000", item: "ink" });
  expect(await stopped).toMatchObject({ code: 0, stderr: "" });

  await start();
  const after = await (await fetch(url, { method: "POST", body: "paper" })).json();
  expect(after).toMatchObject({ number: "1001", item: "paper" });
  expect(BigInt(after.id)).toBeGreaterThan(BigInt(before.id));
});

test("the page makes rising IDs in Chromium", async ({ skip }) => {
  const executablePath = findProgram("chromium");
  need(skip, skipReason("Chromium", executablePath));
  await output(bin("esbuild", cwd), ["browser/main.js", "--bundle", "--outdir=browser/dist"], { cwd });
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  onTestFinished(() => browser.close());
  const page = await browser.newPage();
  await page.clock.setFixedTime("2026-03-01T00:00:00Z");
  await page.goto(pathToFileURL(join(cwd, "browser/index.html")).href);
  for (const note of ["milk", "<b>eggs</b>"]) {
    await page.getByLabel("Note").fill(note);
    await page.keyboard.press("Enter");
  }
  await page.getByText("eggs").waitFor();
  const rows = (await page.getByRole("listitem").allTextContents()).map((row) => row.split(" "));
  const made = [expect.stringMatching(/^[\da-f]{8}-[\da-f]{4}-7/), "2026-03-01T00:00:00.000Z"];
  expect(rows).toEqual([
    [...made, "milk"],
    [...made, "<b>eggs</b>"],
  ]);
  expect(rows[0][0] < rows[1][0]).toBe(true);
});

test("the application's own tests pass", async () => {
  const args = ["--test", "--test-reporter=tap", "unit-test/shop.test.js"];
  expect(await output(process.execPath, args, { cwd })).toContain("# pass 3\n# fail 0\n");
});

test("Python gets IDs through redis-py, with a token", async ({ skip }) => {
  const python = "/usr/bin/python3";
  need(skip, skipReason("python3-redis", (await run(python, ["-c", "import redis"])).code === 0));
  const { respPort } = await startService(cwd, { env: { HAPAX_TOKEN: "a-test-token" } });
  const lists = await listsOf(python, "python/ids.py", { HAPAX_URL: `redis://:a-test-token@${HOST}:${respPort}` });
  const snowflakes = [...lists.snowflake, ...lists.batch];
  expect(snowflakes).toEqual(Array(4).fill(expect.stringMatching(/^\d{18,19}$/)));
  expect(snowflakes).toEqual([...new Set(snowflakes)].sort());
  expect(lists.uuidv7).toEqual([expect.stringMatching(/^[\da-f]{8}-[\da-f]{4}-7/)]);
  expect(lists.incr).toEqual(["1"]);
  expect(Number(lists.run[0])).toBeGreaterThan(1);
});
