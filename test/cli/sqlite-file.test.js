// What the command does about a SQLite file that is missing, or whose path is relative.
import { readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hapax, temporaryFolder } from "../support/command.js";

test.for([["status"], ["doctor"], ["inspect", "1", "--generator", "app"]])(
  "%s says that a file is missing, and creates nothing",
  async (args) => {
    const folder = temporaryFolder();
    const path = join(folder, "typo/ids.db");
    const outcome = await hapax([...args, "--store", `sqlite:${path}`]);
    expect(outcome).toMatchObject({ code: 3, stderr: expect.stringContaining(`"${path}" does not exist`) });
    await hapax(args, { env: { XDG_STATE_HOME: folder } });
    expect(readdirSync(folder)).toEqual([]);
  },
);

test("status finds no generators in a default store with no file, nor in an empty file, which it leaves alone", async () => {
  const folder = temporaryFolder();
  const none = { code: 0, stderr: expect.stringContaining("no generators yet") };
  expect(await hapax(["status"])).toMatchObject(none);
  writeFileSync(join(folder, "ids.db"), "");
  expect(await hapax(["status", "--store", `sqlite:${folder}/ids.db`])).toMatchObject(none);
  expect(readdirSync(folder)).toEqual(["ids.db"]);
  expect(readFileSync(join(folder, "ids.db"), "utf8")).toBe("");
});

test("the default store may be in a folder whose name looks like a slip", async () => {
  const folder = join(temporaryFolder(), "a#b%20$c");
  expect(await hapax(["create", "sequence", "n"], { env: { XDG_STATE_HOME: folder } })).toMatchObject({ code: 0 });
  expect(readdirSync(join(folder, "hapax"))).toContain("hapax.db");
});

test("a relative path keeps its meaning, and each start warns and gives the absolute one", async () => {
  const cwd = realpathSync(temporaryFolder());
  const absolute = `sqlite:${cwd}/ids.db?prefix=a`;
  await hapax(["create", "sequence", "n", "--store", absolute]);
  for (const number of ["1", "2"]) {
    const outcome = await hapax(["new", "n", "--store", "sqlite:ids.db?prefix=a"], { cwd });
    expect(outcome).toMatchObject({ lines: [number], stderr: expect.stringContaining(`"${absolute}"`) });
  }
});
