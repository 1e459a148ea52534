// Telling ID spaces apart: which store is in use, and which of its snowflakes overlap.
import { spawn } from "node:child_process";
import { realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { meetingOf, snowflakeOf } from "../../src/admin/overlap.js";
import { snowflakeRules } from "../../src/issuing/kinds/snowflake/definition.js";
import { serveForTest } from "../server/support.js";
import { COMMAND, hapax, temporaryFolder } from "../support/command.js";

test("status, doctor and the service's first line name the store", async () => {
  const path = join(realpathSync(temporaryFolder()), "ids.db");
  const run = (...args) => hapax([...args, "--store", `sqlite:${path}`]);
  await run("new", "sequence");
  const { logs } = await serveForTest({ store: `sqlite:${path}` });
  const store = logs[0].location;
  expect([store, logs[0].msg]).toEqual([expect.stringContaining(path), expect.stringContaining(path)]);
  for (const command of ["status", "doctor"]) {
    expect((await run(command)).lines[0]).toBe(`Store: ${store}`);
    expect(JSON.parse((await run(command, "--json")).stdout).store).toBe(store);
  }
});

test("a relative SQLite path in one config file gets a warning in each folder, with its absolute form", async () => {
  const config = join(temporaryFolder(), "hapax.yaml");
  writeFileSync(config, "store: sqlite:ids.db\nport: 0");
  for (const cwd of [temporaryFolder(), temporaryFolder()].map((folder) => realpathSync(folder))) {
    const child = spawn(process.execPath, [COMMAND, "serve", "--config", config], { cwd, env: {} });
    onTestFinished(() => void child.kill("SIGKILL"));
    const warnings = [];
    for await (const line of createInterface(child.stderr)) {
      const { level, msg } = JSON.parse(line);
      if (level === "warn") warnings.push(msg);
      if (msg === "Ready.") break;
    }
    expect(warnings).toEqual([expect.stringContaining("is relative")]);
    expect(warnings[0]).toContain(join(cwd, "ids.db"));
  }
});

test("doctor notes snowflakes that can issue equal IDs, and still exits with 0", async () => {
  const env = { HAPAX_STORE: `sqlite:${join(temporaryFolder(), "ids.db")}` };
  for (const [name, workers] of Object.entries({ orders: "0-9", ordres: "9-19", users: "20-29" })) {
    await hapax(["create", "snowflake", name, "--workers", workers], { env });
  }
  const { code, lines } = await hapax(["doctor"], { env });
  const notes = lines.filter((line) => line.startsWith("note"));
  expect([code, notes]).toEqual([0, [expect.stringMatching(/ orders can issue the same IDs as ordres\.$/)]]);
});

test.each([
  [{}, {}, 2026],
  [{}, { epoch: Date.UTC(2020, 0, 1) }, 2031],
  [{}, { layout: "int53" }, undefined],
  [{ workers: "0-9" }, { layout: "leaf", workers: "10-19" }, undefined],
  [{ layout: "twitter", workers: "0-3" }, { layout: "leaf", workers: "4-31" }, undefined],
  [{ layout: "twitter", workers: "0-3" }, { layout: "leaf", workers: "30-32" }, 2026],
  [{ layout: "sonyflake", workers: "0-9" }, { layout: "sonyflake", workers: "10-19" }, undefined],
])("snowflakes of %j and %j meet in %s", (one, other, year) => {
  const pair = [one, other].map((terms) => snowflakeOf("any", snowflakeRules.complete(terms)));
  for (const [first, second] of [pair, pair.toReversed()]) {
    const meetsAt = meetingOf(first, second, Date.UTC(2026, 5, 1));
    expect(meetsAt && new Date(meetsAt).getUTCFullYear()).toBe(year);
  }
});
