// Real processes on one SQLite file, while it is copied, linked and replaced.
import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, symlinkSync, watch } from "node:fs";
import { copyFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import Libsql from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { sqliteStore } from "../../src/stores/sqlite.js";
import { hapax, outcomeOf, temporaryFolder } from "../support/command.js";
import { startRace } from "../support/race.js";
import { runScript, runTogether, startScript } from "../support/script.js";
import { findProgram, skipReason } from "../support/servers/base.js";

const signal = new AbortController().signal;

const newPath = () => join(temporaryFolder(), "ids.db");
const isInWal = (path) => readFileSync(path)[18] === 2;
const upTo = (count) => Array.from({ length: count }, (_, index) => String(index + 1));

const strictOn = (path) => `
  import fs from "node:fs";
  const path = ${JSON.stringify(path)};
  const hapax = createHapax({ store: sqliteStore(path), timeoutMs: 60_000, onEvent() {} });
  const numbers = hapax.sequence("n", { order: "strict" });`;

/** A process takes a number and runs `disturb`. Then it and the command, on the file `other`, take turns. */
function takeTurns(disturb) {
  return runScript(
    `${strictOn(newPath())}
     import { spawnSync } from "node:child_process";
     let other = path;
     console.log(await numbers.next());
     ${disturb};
     for (let turn = 0; turn < 2; turn++) {
       const { stdout, stderr } = spawnSync(process.execPath, ["dist/esm/cli/main.js", "new", "n", "--store", "sqlite:" + other]);
       console.log(String(stdout).trim() || /\\((\\w+)\\)\\s*$/.exec(stderr)[1]);
       console.log(await numbers.next().catch((error) => error.code));
     }`,
  );
}

const DISTURBANCES = {
  "it copies the file": 'fs.copyFileSync(path, path + ".copy")',
  "-shm is deleted": 'fs.rmSync(path + "-shm", { force: true })',
  "-wal is deleted": 'fs.rmSync(path + "-wal", { force: true })',
};

test.for(Object.keys(DISTURBANCES))("%s: a process repeats nothing", async (name) => {
  expect(await takeTurns(DISTURBANCES[name])).toEqual(upTo(5));
});

test("a hard link is refused", async () => {
  const lines = await takeTurns('fs.linkSync(path, (other = path + ".link"))');
  expect(lines).toEqual(["1", ...Array(4).fill("STORE_NOT_DURABLE")]);
});

test("processes make no write-ahead log, so no checkpoint can race a write", async () => {
  const [path, names] = [newPath(), new Set()];
  const watcher = watch(dirname(path), (_, name) => names.add(name));
  onTestFinished(() => watcher.close());
  const script = `${strictOn(path)} for (let call = 0; call < 20; call++) console.log(await numbers.next());`;
  expect(new Set((await Promise.all([runScript(script), runScript(script)])).flat()).size).toBe(40);
  expect([...names].sort()).toEqual(["ids.db", "ids.db-journal", "ids.db-lock"]);
});

test.for(["", "-lock"])("a thread that keeps closing ids.db%s during transactions causes no repeat", async (suffix) => {
  const path = newPath();
  const thread = `const fs = require("node:fs");
    for (const nap = new Int32Array(new SharedArrayBuffer(4)); ; Atomics.wait(nap, 0, 0, 0.2)) {
      try { fs.closeSync(fs.openSync(${JSON.stringify(path + suffix)})); } catch {}
    }`;
  const outputs = await runTogether(
    3,
    `${strictOn(path)}
     const thread = new (await import("node:worker_threads")).Worker(${JSON.stringify(thread)}, { eval: true, execArgv: [] });
     await new Promise((resolve) => thread.on("online", resolve));
     for (let call = 0; call < 100; call++) console.log(await numbers.next());
     await thread.terminate();`,
  );
  expect(new Set(outputs.flat()).size).toBe(300);
  expect(new Libsql(path).pragma("integrity_check")).toEqual([{ integrity_check: "ok" }]);
});

test("processes repeat nothing while they and another keep copying the file", async ({ onTestFinished }) => {
  const path = newPath();
  const race = await startRace({ url: `sqlite:${path}`, processes: 2, onTestFinished });
  let isOver = false;
  const outside = (async () => {
    while (!isOver) await copyFile(path, `${path}.outside`);
  })();
  const outputs = await runTogether(
    3,
    `${strictOn(path)}
     let isOver = false;
     const copying = (async () => { while (!isOver) await fs.promises.copyFile(path, path + process.pid); })();
     for (let call = 0; call < 60; call++) {
       console.log(await numbers.next());
       fs.copyFileSync(path, path + ".sync" + process.pid);
     }
     isOver = true;
     await copying;`,
  ).finally(() => (isOver = true));
  await outside;
  expect(outputs.flat().sort((a, b) => a - b)).toEqual(upTo(180));
  await race.progress();
  const { failures, events } = await race.finish();
  expect(failures).toEqual({ snowflake: [], sequence: [], strict: [] });
  expect(events).not.toContain("store-rewound");
});

test("a symbolic link shares the file's lock and journal", async () => {
  const [path, link] = [newPath(), newPath()];
  symlinkSync(path, link);
  const take = (name) => runScript(`${strictOn(name)} for (let n = 0; n < 30; n++) console.log(await numbers.next());`);
  expect((await Promise.all([take(link), take(path)])).flat().sort((a, b) => a - b)).toEqual(upTo(60));
  expect(existsSync(`${link}-lock`)).toBe(false);
});

test("the write-ahead log of a killed program is kept, and the journal of a killed writer is rolled back", async () => {
  const path = newPath();
  const die = (source) => outcomeOf(startScript(`${source}; process.kill(process.pid, "SIGKILL");`));
  const next = async () => (await hapax(["new", "n", "--store", `sqlite:${path}`])).lines;
  await runScript(`${strictOn(path)} await numbers.next(); await hapax.close();`);
  await die(`new (await import("libsql")).default(${JSON.stringify(path)}).exec(
    "PRAGMA journal_mode = WAL; UPDATE hapax_records SET value = json_set(value, '$.next', '8') WHERE key = 'sequence/n'")`);
  expect(readFileSync(`${path}-wal`).length).toBeGreaterThan(0);
  expect(await next()).toEqual(["8"]);
  expect([isInWal(path), existsSync(`${path}-wal`)]).toEqual([false, false]);
  await die(`new (await import("libsql")).default(${JSON.stringify(path)}).exec(
    "PRAGMA cache_size = 1; BEGIN; UPDATE hapax_records SET value = hex(randomblob(500000))")`);
  expect(readFileSync(path).length).toBeGreaterThan(100_000);
  expect(await next()).toEqual(["9"]);
});

test("while another program keeps the file in WAL mode it is refused unless accepted, a copy does no harm, and then it is left", async () => {
  const path = newPath();
  const [store, strict] = [sqliteStore(path, { acceptRisk: ["sqlite-wal"] }), sqliteStore(path)];
  onTestFinished(() => Promise.all([store.close(), strict.close()]));
  await strict.open(signal);
  const settings = async () => (await store.open(signal)).map(({ setting }) => setting);
  expect(await settings()).not.toContain("journal_mode");
  expect(await store.swap("key", undefined, "1", signal)).toBe(true);
  const other = startScript(`const database = new (await import("libsql")).default(${JSON.stringify(path)});
    database.exec("PRAGMA journal_mode = WAL; SELECT * FROM hapax_records");
    console.log("open");
    for await (const _ of process.stdin);
    database.exec("UPDATE hapax_records SET value = '3' WHERE value = '2'");`);
  const outcome = outcomeOf(other);
  await once(other.stdout, "data");
  await expect(strict.swap("key", "1", "2", signal)).rejects.toMatchObject({ code: "STORE_NOT_DURABLE" });
  expect(await settings()).toContain("journal_mode");
  await copyFile(path, `${path}.copy`);
  expect(await store.swap("key", "1", "2", signal)).toBe(true);
  expect(isInWal(path)).toBe(true);
  other.stdin.end();
  await outcome;
  expect(await strict.swap("key", "3", "4", signal)).toBe(true);
  expect(isInWal(path)).toBe(false);
  expect(await settings()).not.toContain("journal_mode");
});

test("the manual's backup command makes a whole copy while processes issue", async ({ skip, onTestFinished }) => {
  const missing = skipReason("sqlite3", findProgram("sqlite3"));
  skip(Boolean(missing), missing);
  const [path, backup] = [newPath(), newPath()];
  const [command] = /^sqlite3 .*/m.exec(
    readFileSync(new URL("../../docs/reference/engines.md", import.meta.url), "utf8"),
  );
  const race = await startRace({ url: `sqlite:${path}`, name: "b", kinds: ["strict"], processes: 2, onTestFinished });
  const issued = race.racers.flatMap(({ calls }) => calls.flatMap(({ ids }) => ids.map(Number)));
  const local = command.replace("/var/lib/shop/ids.db", path).replace("/backups/ids.db", backup);
  await promisify(execFile)("sh", ["-c", local]);
  await race.progress();
  expect((await race.finish()).failures).toEqual({ strict: [] });
  expect(new Libsql(backup).pragma("integrity_check")).toEqual([{ integrity_check: "ok" }]);
  await hapax(["recover", "--accept", "--store", `sqlite:${backup}`]);
  const { lines } = await hapax(["new", "b-strict", "--store", `sqlite:${backup}`]);
  expect(Number(lines[0])).toBeGreaterThan(Math.max(...issued));
});
