import { spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { root } from "../../scripts/stamps.js";

test("with scoped: true, a call with no scope does not compile", () => {
  const flags = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext test/gapless/support/typed.ts";
  expect(spawnSync("node_modules/.bin/tsc", flags.split(" "), { cwd: root, encoding: "utf8" })).toMatchObject({
    status: 0,
    stdout: "",
  });
});
