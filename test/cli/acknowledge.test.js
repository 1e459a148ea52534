// A SQLite file with a relative path, and another table in it, has two findings.
import { realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Database from "libsql";
import { expect, onTestFinished, test } from "vitest";
import { hapax, startHapax, temporaryFolder } from "../support/command.js";
import { waitFor } from "../support/servers/base.js";

const store = ["--store", "sqlite:ids.db"];

function riskyFolder() {
  const cwd = realpathSync(temporaryFolder());
  const database = new Database(join(cwd, "ids.db"));
  database.exec("CREATE TABLE orders (id)");
  database.close();
  return cwd;
}

test("doctor names each finding, and passes once all are acknowledged", async () => {
  const cwd = riskyFolder();
  expect((await hapax(["new", "snowflake", ...store], { cwd })).stderr).toContain("acknowledge sqlite-shared-file");
  const found = await hapax(["doctor", ...store, "--json"], { cwd });
  const names = JSON.parse(found.stdout).checks.flatMap(({ name }) => name ?? []);
  expect([found.code, names]).toEqual([1, expect.arrayContaining(["sqlite-relative-path", "sqlite-shared-file"])]);

  const env = { HAPAX_ACKNOWLEDGE: "sqlite-relative-path, sqlite-shared-fle" };
  const some = await hapax(["doctor", ...store], { cwd, env });
  expect(some.code).toBe(1);
  expect(some.stdout).toMatch(/^known .*acknowledged: sqlite-relative-path/m);
  expect(some.stdout).toContain("--acknowledge sqlite-shared-file");
  expect(some.stdout).toMatch(/^note .*"sqlite-shared-fle".*Did you mean "sqlite-shared-file"/m);

  const all = names.flatMap((name) => ["--acknowledge", name]);
  expect(await hapax(["doctor", ...store, ...all], { cwd })).toMatchObject({ code: 0 });
  expect(await hapax(["new", "snowflake", ...store, ...all], { cwd })).toMatchObject({ code: 0, stderr: "" });
});

test("the service logs only the findings that its config does not acknowledge", async () => {
  const cwd = riskyFolder();
  writeFileSync(join(cwd, "hapax.yaml"), "port: 0\nacknowledge: [sqlite-relative-path]\n");
  const child = startHapax(["serve", "--config", "hapax.yaml", ...store], { cwd });
  onTestFinished(() => child.kill("SIGKILL"));
  let log = "";
  for (const output of [child.stdout, child.stderr]) output.on("data", (text) => (log += text));
  await waitFor("the service", () => log.includes("Ready."));
  expect(log).toContain("acknowledge sqlite-shared-file");
  expect(log).not.toContain("sqlite-relative-path");
});
