// The recipes that are projects of their own, with the packed package, on one real PostgreSQL.
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, beforeEach, describe, expect, inject, test } from "vitest";
import { ensureInstalled } from "../../scripts/install.js";
import { root } from "../../scripts/stamps.js";
import { decode } from "../../src/index.js";
import { temporaryFolder } from "../support/command.js";
import { freePort, HOST, waitFor } from "../support/servers/base.js";
import { postgresMissing, query, startPostgres } from "../support/servers/postgres.js";
import { bin, createNames, folderIn, install, output, run, writeFiles } from "./support/programs.js";
import { need, startProgram } from "./support/service.js";

const { examples, tarball } = inject("packed");
const SLOW = { timeout: 600_000 };

let server;
beforeAll(async () => {
  if (!postgresMissing()) server = await startPostgres();
});
beforeEach(({ skip }) => need(skip, postgresMissing()));
afterAll(() => server?.stop());

/** A new database with a recipe's names, and the variables to run it with. */
async function prepare(cwd, file, schema) {
  const url = await server.createDatabase();
  await createNames(examples, resolve(cwd, file), url);
  if (schema) await query(url, readFileSync(join(cwd, schema), "utf8"));
  const calls = join(writeFiles(temporaryFolder(), { calls: "" }), "calls");
  const preload = fileURLToPath(new URL("support/loopback-only.cjs", import.meta.url));
  const env = { DATABASE_URL: url, PORT: String(await freePort()) };
  Object.assign(env, { OUTSIDE_CALLS: calls, NODE_OPTIONS: `--require ${JSON.stringify(preload)}` });
  return { url, env, outsideCalls: () => readFileSync(calls, "utf8") };
}

async function order({ PORT }, item) {
  const response = await fetch(`http://${HOST}:${PORT}/orders`, { method: "POST", body: item });
  if (response.status !== 201) throw new Error(`${response.status}: ${await response.text()}`);
  return response.json();
}

const manifestOf = (folder) => JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
const workersOf = (ids) => new Set(ids.map((id) => decode(id, "int63").fields.worker));
const storedOrders = (url) => query(url, "SELECT * FROM orders ORDER BY id");
const HAPAX_CONNECTIONS =
  "SELECT pid FROM pg_stat_activity WHERE application_name = 'hapax' AND datname = current_database()";

test("Next.js with Drizzle, in development with reloads and as a production build", SLOW, async () => {
  // Apart from the other recipes, since Next.js takes the outermost lockfile for the project's.
  const cwd = temporaryFolder();
  cpSync(join(examples, "nextjs"), cwd, { recursive: true });
  await install(cwd, "--no-save", "--include=dev", "--ignore-scripts", tarball);
  // By default both commands ask a registry for advisories, and the build checks types with a far slower compiler.
  const config = { experimental: { agentUpgrade: false }, typescript: { ignoreBuildErrors: true } };
  writeFiles(cwd, { "next.config.js": `export default ${JSON.stringify(config)};` });
  await output(bin("tsc"), [], { cwd });
  const { url, env, outsideCalls } = await prepare(cwd, "lib/ids.ts", "schema.sql");
  Object.assign(env, { NEXT_TELEMETRY_DISABLED: "1", NEXT_IGNORE_INCORRECT_LOCKFILE: "1" });
  const next = bin("next", cwd);
  const start = (command) => startProgram([next, command, "--hostname", HOST], { cwd, env, sign: "Ready in" });

  const development = await start("dev");
  const orders = [await order(env, "ink")];
  const file = join(cwd, "lib/ids.ts");
  const source = readFileSync(file, "utf8");
  for (const edit of ["one", "two", "three"]) {
    writeFileSync(file, `${source}console.log("Ran edit ${edit}.");\n`);
    await waitFor(`edit ${edit}`, async () => {
      orders.push(await order(env, edit));
      return development.printed().includes(`Ran edit ${edit}.`);
    });
    orders.push(await order(env, edit));
  }
  expect(workersOf(orders.map(({ id }) => id)).size).toBe(1);
  expect(orders.map(({ number }) => number)).toEqual(orders.map((_, index) => 1000 + index));
  expect(development.printed()).not.toMatch(/open instances|NOT_READY/);
  await development.stop();

  // A build has no need of the database.
  await output(next, ["build"], { cwd, env: { ...env, DATABASE_URL: `${url}_absent` } });
  await start("start");
  orders.push(await order(env, "paper"));
  expect(await storedOrders(url)).toEqual(orders);
  expect(outsideCalls()).toBe("");
});

describe("a module that is run again and again, by import, by require and in a bundle", () => {
  async function reload(times, singleton) {
    const url = await server.createDatabase();
    const body = `createHapax({ store: postgresStore("${url}"), singleton: ${singleton} }).snowflake("app")`;
    const cwd = folderIn(examples, {
      "ids.mjs": `
        import { createHapax } from "hapax-id";
        import { postgresStore } from "hapax-id/postgres";
        export { HapaxError } from "hapax-id";
        export const ids = ${body};`,
      "ids.cjs": `
        const { createHapax, HapaxError } = require("hapax-id");
        const { postgresStore } = require("hapax-id/postgres");
        module.exports = { HapaxError, ids: ${body} };`,
      "main.mjs": `
        import { createRequire } from "node:module";
        import pg from "pg";
        const require = createRequire(import.meta.url);
        function afresh(file) {
          for (const path in require.cache) if (/hapax-id|case-/.test(path)) delete require.cache[path];
          return require(file);
        }
        const ways = [(turn) => import("./ids.mjs?" + turn), () => afresh("./ids.cjs"), () => afresh("./bundle.cjs")];
        const [issued, areOwnErrors] = [[], []];
        for (let turn = 0; turn < ${times}; turn++) {
          const { ids, HapaxError } = await ways[turn % 3](turn);
          issued.push(await ids.next());
          areOwnErrors.push(await ids.take(0).catch((error) => error instanceof HapaxError));
        }
        const client = new pg.Client("${url}");
        await client.connect();
        const { rowCount: connections } = await client.query("${HAPAX_CONNECTIONS}");
        await client.end();
        console.log(JSON.stringify({ issued, areOwnErrors, connections }));`,
    });
    const flags = ["--bundle", "--minify", "--platform=node", "--external:pg", "--outfile=bundle.cjs"];
    await output(bin("esbuild"), ["ids.mjs", ...flags], { cwd });
    const { code, stdout, stderr } = await run(process.execPath, ["main.mjs"], { cwd });
    expect(code, stderr).toBe(0);
    return { ...JSON.parse(stdout), stderr };
  }

  test("101 times with singleton, holds one connection and one worker", async () => {
    const { issued, areOwnErrors, connections, stderr } = await reload(101, true);
    expect([new Set(issued).size, workersOf(issued).size, stderr]).toEqual([101, 1, ""]);
    expect(connections).toBeLessThanOrEqual(1);
    expect(areOwnErrors).toEqual(Array(101).fill(true));
  });

  test("7 times without it, takes 7 workers and is warned once", async () => {
    const { issued, stderr } = await reload(7, false);
    expect(workersOf(issued).size).toBe(7);
    expect(stderr.match(/HapaxWarning: .*singleton: true/g)).toHaveLength(1);
  });
});

test("NestJS: the provider is ready before the first request, and a restart leaves no gap", SLOW, async () => {
  const cwd = join(examples, "nestjs");
  // It finds the package and the types in the folder above.
  await output("npm", ["ci", "--omit=dev", "--ignore-scripts", "--prefer-offline"], { cwd });
  await output(bin("tsc"), [], { cwd });
  const { env, outsideCalls } = await prepare(cwd, "src/main.ts");
  const orders = [];
  for (const _ of [1, 2]) {
    const application = await startProgram([process.execPath, "dist/main.js"], { cwd, env, sign: "Listening" });
    orders.push(await order(env), await order(env));
    await application.stop();
  }
  expect(orders.map(({ number }) => number)).toEqual([1000, 1001, 1002, 1003]);
  expect(new Set(orders.map(({ id }) => id)).size).toBe(4);
  expect(outsideCalls()).toBe("");
});

test("Prisma: keys are exact, from create and from createMany", SLOW, async () => {
  const cwd = join(examples, "prisma");
  // Prisma is slow to install, and the tests of gapless series have it. The rest is in the folder above.
  const gapless = join(root, "test/gapless");
  const { dependencies, devDependencies } = manifestOf(cwd);
  expect(manifestOf(gapless).devDependencies).toMatchObject({ ...dependencies, prisma: devDependencies.prisma });
  ensureInstalled(gapless, "--ignore-scripts");
  symlinkSync(join(gapless, "node_modules"), join(cwd, "node_modules"));
  const { url, env, outsideCalls } = await prepare(cwd, "main.ts", "schema.sql");
  // Only migrations run the schema engine. Given a path for it, Prisma downloads nothing.
  Object.assign(env, { CHECKPOINT_DISABLE: "1", PRISMA_SCHEMA_ENGINE_BINARY: process.execPath });
  await output(bin("prisma", cwd), ["generate"], { cwd, env });
  await output(bin("tsc"), [], { cwd });
  const printed = await output(bin("tsx", examples), ["main.ts"], { cwd, env });
  const orders = printed
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(orders.map(({ number, item }) => `${number} ${item}`)).toEqual(["1000 ink", "1001 paper", "1002 pen"]);
  expect(await storedOrders(url)).toEqual(orders);
  expect(outsideCalls()).toBe("");
});

test("the Lambda function runs from its one file, with no node_modules, and stays unconnected", async () => {
  await output(process.execPath, ["lambda/build.js"], { cwd: examples });
  const { url, env } = await prepare(examples, "lambda/handler.js");
  const cwd = temporaryFolder();
  cpSync(join(examples, "lambda/dist"), cwd, { recursive: true });
  const script = `
    import { handler } from "./index.mjs";
    console.log(JSON.stringify([await handler(), await handler()]));
    setInterval(() => {}, 1000);`;
  const instance = await startProgram([process.execPath, "--input-type=module", "--eval", script], {
    cwd,
    env,
    sign: "]\n",
  });
  await waitFor("its connection to end", async () => (await query(url, HAPAX_CONNECTIONS)).length === 0);
  const ids = JSON.parse((await instance.stop()).stdout).map(({ body }) => JSON.parse(body).id);
  expect(ids.map((id) => decode(id, "int63").unixMs > Date.now() - 600_000)).toEqual([true, true]);
  expect(ids[0]).not.toBe(ids[1]);
});
