// new, create, status, raise and doctor, on the built command.
import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { createHapax, decode, uuidv5 } from "../../src/index.js";
import { sqliteStore } from "../../src/stores/sqlite.js";
import { closing } from "../support/calls.js";
import { COMMAND, hapax, outcomeOf, startHapax, temporaryFolder } from "../support/command.js";
import { describeUnless } from "../support/conformance.js";
import { findProgram, freePort, skipReason } from "../support/servers/base.js";
import { postgresMissing, startPostgres } from "../support/servers/postgres.js";
import { isRising } from "../support/stage.js";

/** Runs command lines against one new store. */
function shell() {
  const path = join(temporaryFolder(), "ids.db");
  const run = (line) => hapax(line.split(" "), { env: { HAPAX_STORE: `sqlite:${path}` } });
  const json = async (line) => JSON.parse((await run(`${line} --json`)).stdout);
  return { path, run, json };
}

const failure = (code, text) => ({ code, stdout: "", stderr: expect.stringContaining(text) });

test("with no store, IDs come from a file in the state directory", async () => {
  const XDG_STATE_HOME = temporaryFolder();
  const { code, lines, stderr } = await hapax(["new", "snowflake", "-n", "5"], { env: { XDG_STATE_HOME } });
  expect([code, lines.length, isRising(lines), stderr]).toEqual([0, 5, true, ""]);
  expect(Math.abs(decode(lines[0], "int63").unixMs - Date.now())).toBeLessThan(60_000);
  expect(existsSync(join(XDG_STATE_HOME, "hapax/hapax.db"))).toBe(true);
  const HOME = temporaryFolder();
  await hapax(["new", "sequence"], { env: { HOME, XDG_STATE_HOME: "relative" } });
  expect(existsSync(join(HOME, ".local/state/hapax/hapax.db"))).toBe(true);
  expect(await hapax(["new", "sequence"], { env: { HAPAX_STORE: "" } })).toMatchObject(
    failure(2, "HAPAX_STORE is empty"),
  );
});

test("runs on an idle sequence leave no gap, and are exact above 2^53", async () => {
  const { run, json } = shell();
  expect(await run("create sequence big --start 9007199254740993")).toMatchObject({ code: 0, stdout: "" });
  expect((await run("new big -n 2")).lines).toEqual(["9007199254740993", "9007199254740994"]);
  expect((await run("new big --json")).lines).toEqual(['"9007199254740995"']);
  expect((await json("status")).generators).toMatchObject([{ name: "big", next: "9007199254740996" }]);
});

test("formats need no store", async () => {
  const { run, path } = shell();
  expect((await run("new typeid -n 2 --prefix user --time 0")).stdout).toMatch(/^(user_0{10}\w{16}\n){2}$/);
  expect((await run("new uuidv5 --namespace dns --data example.com")).lines).toEqual([uuidv5("example.com", "dns")]);
  expect(await run("new twitter")).toMatchObject(failure(2, "--layout twitter"));
  expect(await run("new uuidv7 --key a")).toMatchObject(failure(2, "--key does not apply"));
  expect(await run("new uuidv7 -n 1.5")).toMatchObject(failure(2, 'The count is "1.5"'));
  expect(existsSync(path)).toBe(false);
});

test("a mistyped name suggests the nearest, and creates nothing", async () => {
  const { run, json } = shell();
  await run("create sequence invoices");
  expect(await run("new invoces")).toMatchObject(failure(2, 'Did you mean "invoices"?'));
  expect(await run("new uuid7")).toMatchObject(failure(2, 'Did you mean "uuidv7"?'));
  expect(await run("raise invoces --to 5")).toMatchObject(failure(2, 'Did you mean "invoices"?'));
  expect((await json("status")).generators.map(({ name }) => name)).toEqual(["invoices"]);
});

test("create pins a definition, agrees with the same one, and refuses another", async () => {
  const { run, json } = shell();
  const line = "create snowflake app --layout time:39,region:2,worker:4,sequence:8 --epoch 2024-01-01 --tick-ms 10";
  const definition = { epoch: 1704067200000, tickMs: 10, workers: "3-9" };
  expect(await json(`${line} --workers 3-9`)).toMatchObject({ name: "app", created: true, definition });
  expect(await json(line)).toMatchObject({ created: false, definition });
  expect(await run("create snowflake app --tick-ms 1")).toMatchObject(failure(2, "--tick-ms is 10, not 1"));
  const id = BigInt((await run("new app --field region=2")).lines[0]);
  expect((id >> 8n) & 63n).toBe((2n << 4n) | 3n);
  expect((await run("status app")).stdout).not.toContain("{");
});

test("flags give a part of any length with one count, and a code's groups", async () => {
  const { run } = shell();
  await run("create serial jobs --pattern {seq:2}-{client} --part-max-width client=8 --part-uncounted client");
  await run("new jobs --part client=acme");
  expect((await run("new jobs --part client=z")).stdout).toBe("02-Z\n");
  await run("create code vouchers --length 8 --groups 4,4");
  expect((await run("new vouchers")).stdout).toMatch(/^\w{4}-\w{4}\n$/);
});

test("serials and versions are created, issued, shown and raised", async () => {
  const { run } = shell();
  await run("create serial products --pattern {brand}-{model}-{seq:4} --part-values brand=ab,cd --part-width model=2");
  await run("create versions inbox --sections 4");
  const product = "new products --part brand=ab --part model=x1";
  expect((await run(`${product} -n 2`)).lines).toEqual(["AB-X1-0001", "AB-X1-0002"]);
  await Promise.all([run("raise products --above ab-x1-0040"), run("raise inbox --to 70")]);
  expect([...(await run(product)).lines, ...(await run("new inbox --key user:42")).lines]).toEqual([
    "AB-X1-0041",
    "70",
  ]);
  expect(await run("new inbox")).toMatchObject(failure(2, "--key"));
  expect((await run("status")).stdout).toMatch(
    /^Store: .*\n\ninbox \(versions\)\n.*sections 4.*\n\nproducts \(serial\)\n.*\{seq:4\}/,
  );
});

test("raise moves sequences and snowflakes up, and never down", async () => {
  const { run, json } = shell();
  expect([await json("raise sequence --above 1799"), await json("raise sequence --to 5")]).toEqual([
    { name: "sequence", next: "1800" },
    { name: "sequence", next: "1800" },
  ]);
  const old = String((BigInt(Date.now() + 3_600_000 - Date.UTC(2025, 0, 1)) << 22n) | 0x3fffffn);
  await run(`raise snowflake --above ${old}`);
  expect(isRising([old, ...(await run("new snowflake")).lines])).toBe(true);
  expect(await run("raise snowflake --to 2090-01-01")).toMatchObject(failure(2, "over a day ahead"));
  expect(await run("raise snowflake")).toMatchObject(failure(2, "--to or --above"));
});

test("status shows who holds a worker, and doctor what is running out", async () => {
  const { run, json, path } = shell();
  await run("create sequence first");
  expect(await run("doctor")).toMatchObject({ code: 0, stdout: expect.not.stringContaining("FINDING") });
  const holder = closing(createHapax({ store: sqliteStore(path), onEvent() {} }));
  await holder.snowflake("app", { workers: [5, 5] }).ready();
  await holder.sequence("few", { max: 100 }).ready();
  const held = [{ worker: 5, holder: expect.stringMatching(new RegExp(`:${process.pid}$`)) }];
  expect((await json("status app")).generators).toMatchObject([{ held, endsAt: "2094-09-07T15:47:35.552Z" }]);
  const { code, stdout } = await run("doctor --json");
  const findings = JSON.parse(stdout).checks.filter(({ ok }) => !ok);
  expect([code, ...findings.map(({ message }) => message)]).toEqual([
    1,
    expect.stringContaining("app has 1 of its 1 workers held"),
    expect.stringContaining("few has only the numbers that processes have in hand"),
  ]);
});

test("a store that is out of reach gives exit code 3, with no password and no stack trace", async () => {
  const url = `postgres://app:hunter2@127.0.0.1:${await freePort()}/shop`;
  const lines = [
    ["new", "sequence", "--store", url],
    ["doctor", "--store", url],
    ["new", "sequence", `--stor=${url}`],
    ["new", url],
  ];
  const outcomes = await Promise.all(lines.map((args) => hapax(args)));
  expect(outcomes.map(({ code }) => code)).toEqual([3, 3, 2, 2]);
  for (const { stdout, stderr } of outcomes) expect(stdout + stderr).not.toMatch(/hunter2|\n\s+at /);
  const notes = join(temporaryFolder(), "notes.txt");
  writeFileSync(notes, "These are not records.\n".repeat(100));
  expect(await hapax(["new", "sequence", "--store", `sqlite:${notes}`])).toMatchObject({
    stdout: "",
    stderr: expect.stringContaining("notes.txt"),
  });
});

test("new streams in a small heap, and ends quietly on a closed pipe", async () => {
  const child = startHapax(["new", "snowflake", "-n", "100000000"], { nodeFlags: ["--max-old-space-size=32"] });
  let [bytes, stderr] = [0, ""];
  child.stderr.on("data", (chunk) => (stderr += chunk));
  child.stdout.on("data", (chunk) => {
    bytes += chunk.length;
    if (bytes > 100e6) child.stdout.destroy();
  });
  expect([await once(child, "close"), stderr, bytes > 100e6]).toEqual([[0, null], "", true]);
});

describeUnless(skipReason("script", findProgram("script")), "on a terminal", () => {
  test("new shows its progress on standard error", () => {
    const line = `"${process.execPath}" "${COMMAND}" new snowflake -n 600000 > /dev/null`;
    const env = { PATH: process.env.PATH, XDG_STATE_HOME: temporaryFolder() };
    expect(spawnSync("script", ["-qec", line, "/dev/null"], { env }).stdout.toString()).toMatch(
      /making 600,000 IDs: [\d,]+/,
    );
  });
});

describeUnless(postgresMissing(), "doctor on PostgreSQL", () => {
  test("reports a risky setting and a missing right, each with its fix", async ({ onTestFinished }) => {
    const server = await startPostgres({ settings: { full_page_writes: "off" } });
    onTestFinished(() => server.stop());
    const risky = await outcomeOf(startHapax(["doctor", "--store", server.url]));
    expect(risky).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/FINDING +durability .*full_page_writes.*\n +Fix: /),
    });
    await server.query("CREATE ROLE reader LOGIN PASSWORD 'hunter2'");
    const denied = await hapax(["doctor", "--store", server.url.replace("postgres@", "reader:hunter2@")]);
    expect(denied).toMatchObject({ code: 1, stdout: expect.stringMatching(/FINDING +rights .*GRANT/s) });
  });
});

test("the serial in the help of raise is one that the help of create makes", async () => {
  const { run } = shell();
  const [pattern] = /ORD-\{\S+\}/.exec((await run("create serial --help")).stdout);
  const [example] = /raise orders --above \S+/.exec((await run("raise --help")).stdout);
  await run(`create serial orders --pattern ${pattern} --time-zone UTC`);
  expect(await run(example)).toMatchObject({ code: 0, stderr: expect.stringContaining("from 419") });
});

test("raise takes its witness from the flag", async () => {
  const folder = temporaryFolder();
  const [store, witness] = ["store", "witness"].map((name) => `sqlite:${folder}/${name}.db`);
  const run = (...args) => hapax([...args, "--store", store, "--witness", witness]);
  await run("create", "sequence", "orders");
  expect((await run("raise", "orders", "--to", "500")).code).toBe(0);
  expect((await run("new", "orders")).lines).toEqual(["500"]);
});
