import { execFile, spawn } from "node:child_process";
import { copyFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { createAdmin, storeFromUrl } from "../../src/admin/index.js";
import { createHapax } from "../../src/index.js";
import { postgresSequenceCounter } from "../../src/stores/postgres.js";
import { closing, expectDistinct } from "../support/calls.js";
import { COMMAND, hapax, outcomeOf, temporaryFolder } from "../support/command.js";
import { describeUnless } from "../support/conformance.js";
import { findProgram, skipReason } from "../support/servers/base.js";
import { postgresMissing, query, startPostgres } from "../support/servers/postgres.js";

const adminOn = async (url) =>
  closing(createAdmin({ store: await storeFromUrl(url), timeoutMs: 60_000, onEvent() {} }));
const newStore = () => `sqlite:${join(temporaryFolder(), "ids.db")}`;
const said = (text) => expect.stringContaining(text);

test("a snapshot that PowerShell saved rebuilds a lost file, and status takes a pattern", async () => {
  const [lost, store, file] = [newStore(), newStore(), join(temporaryFolder(), "ids.snapshot")];
  const admin = await adminOn(lost);
  for (const name of ["orders:eu", "orders:us", "other"]) await admin.create("sequence", name);
  await admin.raise("orders:eu", { to: 500 });
  const { stdout, stderr } = await hapax(["snapshot", "--store", lost]);
  expect(stderr).toContain("keys of codes");
  writeFileSync(file, `\ufeff${stdout.replaceAll("\n", "\r\n")}`, "utf16le");
  const recover = (...flags) => hapax(["recover", "--store", store, "--margin", "100", "--from", file, ...flags]);
  expect(await recover("--apply")).toMatchObject({ code: 3, stderr: said("does not exist") });
  expect((await recover("--vouch")).stdout).toMatch(/orders:eu +sequence +- +600 .*a guess.*Nothing was written/s);
  expect(await recover("--vouch", "--apply")).toMatchObject({ code: 0, stdout: said("adds the margin again") });
  const { generators } = JSON.parse((await hapax(["status", "orders:*", "--json", "--store", store])).stdout);
  expect(generators.map(({ name, next }) => `${name} ${next}`)).toEqual(["orders:eu 600", "orders:us 101"]);
});

test("a command that is refused for a doubt says so once", async () => {
  const [file, copy] = ["ids.db", "copy.db"].map((name) => join(temporaryFolder(), name));
  await hapax(["create", "sequence", "orders", "--store", `sqlite:${file}`]);
  copyFileSync(file, copy);
  const { stderr } = await hapax(["new", "orders", "--store", `sqlite:${copy}`]);
  expect(stderr.trimEnd().split("\n")).toEqual([said("(STORE_CHANGED)")]);
});

test.each([
  [[], "Give --margin N"],
  [["--accept", "--margin", "5"], "--margin does not apply to --accept"],
  [["--accept", "--next", "2"], "such as 30m or 2h"],
  [["--accept", "orders"], "Give no names"],
  [["--margin", "5", "--clone"], "--clone does not apply"],
])("recover %j is refused", async (flags, message) => {
  expect(await hapax(["recover", ...flags])).toMatchObject({ code: 2, stdout: "", stderr: said(message) });
});

describeUnless(skipReason("script", findProgram("script")), "on a terminal", () => {
  /** Types the answer once it is asked for. */
  function typed(store, words, answer) {
    const line = `"${process.execPath}" "${COMMAND}" ${words}`;
    const child = spawn("script", ["-qec", line, "/dev/null"], { env: { PATH: process.env.PATH, HAPAX_STORE: store } });
    onTestFinished(() => void child.kill("SIGKILL"));
    let shown = "";
    child.stdout.on("data", (chunk) => {
      shown += chunk;
      if (shown.endsWith("[y/N] ")) child.stdin.write(answer);
    });
    return outcomeOf(child);
  }

  test("raise asks before it skips over half of what is left, as recover does before it uses a count up", async () => {
    const store = newStore();
    const admin = await adminOn(store);
    await admin.create("sequence", "small", { max: 1000 });
    const nextNow = async () => (await admin.status({ names: ["small"] })).generators[0].next;
    expect((await typed(store, "raise small --to 501", "n\n")).stdout).not.toContain("Go on?");
    const refused = await typed(store, "raise small --to 752", "\n");
    expect([refused.code, refused.stdout, await nextNow()]).toEqual([1, said("251 of the 500"), "501"]);
    expect([(await typed(store, "raise small --to 752", "y\n")).code, await nextNow()]).toEqual([0, "752"]);
    const ended = await typed(store, "recover --margin 500 --apply", "\x04");
    expect([ended.code, ended.stdout, await nextNow()]).toEqual([1, said("small: The margin takes"), "752"]);
    expect([(await hapax(["raise", "small", "--to", "999", "--store", store])).code, await nextNow()]).toEqual([
      0,
      "999",
    ]);
  });
});

const toolsMissing = () => ["pg_dump", "psql"].map((name) => skipReason(name, findProgram(name))).find(Boolean);

describeUnless(postgresMissing() ?? toolsMissing(), "with pg_dump", () => {
  function tool(name, args, input = "") {
    const running = promisify(execFile)(findProgram(name), args);
    running.child.stdin.on("error", () => {}).end(input);
    return running;
  }
  const restore = (url, { stdout }) => tool("psql", ["-X", "-v", "ON_ERROR_STOP=1", url], stdout);

  async function useStore(url, job) {
    const events = [];
    const ids = createHapax({
      store: await storeFromUrl(url),
      timeoutMs: 60_000,
      onEvent: ({ type }) => events.push(type),
    });
    return { result: await job(ids).finally(() => ids.close()), events };
  }

  test("a restore fails doctor until it is recovered, and a clone is given its own counters", async () => {
    const server = await startPostgres();
    onTestFinished(() => server.stop());
    const [live, staging] = [await server.createDatabase(), await server.createDatabase()];
    const on = (url, ...args) => hapax([...args, "--store", url]);
    const issue = async (ids) => [
      ...(await ids.sequence("orders").take(50)),
      ...(await ids.serial("tickets", { pattern: "T{seq:6}" }).take(50)),
    ];
    const counted = (url) => (ids) =>
      ids.sequence("rows", { counter: postgresSequenceCounter(url, { sequence: "row_ids" }), order: "strict" }).next();
    await query(live, "CREATE SEQUENCE row_ids");
    await useStore(live, counted(live));
    const { result: before } = await useStore(live, issue);
    const dump = await tool("pg_dump", ["--clean", "--if-exists", live]);
    const { result: lost } = await useStore(live, issue);
    const refused = await on(live, "recover", "--accept", "--clone");
    expect(refused).toMatchObject({ code: 2, stderr: said("say so with --vouch") });

    await restore(live, dump);
    expect(await on(live, "doctor")).toMatchObject({ code: 1, stdout: expect.stringMatching(/FINDING +identity/) });
    const recovered = await on(live, "recover", "--margin", "50", "--apply");
    expect(recovered).toMatchObject({ code: 0, stderr: "", stdout: said("rows: A counter is not in the store") });
    expect((await (await adminOn(live)).doctor()).ok).toBe(true);
    const after = await useStore(live, issue);
    expect(after.events).toEqual([]);
    expectDistinct([...before, ...lost, ...after.result]);

    await restore(staging, dump);
    await expect(useStore(staging, counted(staging))).rejects.toMatchObject({ code: "DEFINITION_MISMATCH" });
    const repin = [live, staging].map((url) => url.split("@")[1]).join("=");
    const accepted = await on(staging, "recover", "--accept", "--clone", "--repin", repin);
    expect(accepted).toMatchObject({ code: 0, stdout: expect.stringMatching(/rows +now on +sequence .*test2/) });
    expect(await useStore(staging, counted(staging))).toEqual({ result: "2", events: [] });
    await expect(useStore(staging, counted(live))).rejects.toMatchObject({ code: "DEFINITION_MISMATCH" });
    expect(await query(live, "SELECT last_value FROM row_ids")).toEqual([{ last_value: "1" }]);
  }, 120_000);
});
