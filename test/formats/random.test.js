import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { randomUint32, takeWords } from "../../src/formats/random.js";
import { processState } from "../../src/formats/state.js";
import { formatsWith, statelessGenerator } from "../../src/formats/table.js";
import { temporaryFolder } from "../support/command.js";
import { NOON_MS, ROOT, runModule, useCrypto, useRandomWords, withCode } from "../support/formats.js";

test.each(formatsWith("make"))("%s fails without randomness, and works once it is there", (format) => {
  const make = statelessGenerator(format);
  const real = globalThis.crypto;
  const broken = {
    getRandomValues() {
      throw new Error("Not allowed here");
    },
  };
  for (const crypto of [undefined, {}, broken]) {
    useCrypto(crypto);
    expect(make).toThrow(withCode("NO_RANDOMNESS"));
    expect(make).toThrow(withCode("NO_RANDOMNESS"));
  }
  useCrypto(real);
  expect(make()).not.toBe(make());
});

test("the pool hands out each word once, across refills", () => {
  let next = 1;
  useCrypto({ getRandomValues: ({ buffer }) => new Int32Array(buffer).set(processState().pool.map(() => next++)) });
  const state = processState();
  const taken = Array.from({ length: 30_000 }, (_, index) => {
    const count = 1 + (index % 5);
    const at = takeWords(state, count);
    return Array.from({ length: count }, (_, offset) => state.pool[at + offset]);
  }).flat();
  expect(new Set(taken).size).toBe(90_000);
  expect(taken.every((word) => word > 0)).toBe(true);
});

test("randomUint32 is unsigned", () => {
  useRandomWords([-1]);
  expect(randomUint32()).toBe(2 ** 32 - 1);
});

test("the import succeeds while randomness, clocks, timers and I/O all throw", () => {
  const outcome = runModule(`
    import { createRequire } from "node:module";
    const calls = [];
    const forbid = (owner, ...names) => {
      for (const name of names) owner[name] = () => { calls.push(name); throw new Error(name); };
    };
    forbid(crypto, "getRandomValues", "randomUUID");
    forbid(Math, "random");
    forbid(Date, "now");
    forbid(globalThis, "setTimeout", "setInterval", "setImmediate", "fetch");
    const globals = Reflect.ownKeys(globalThis).length;
    const builds = [await import("hapax-id"), createRequire(process.cwd() + "/")("hapax-id")];
    const added = Reflect.ownKeys(globalThis).length - globals;
    console.log(JSON.stringify({ calls, added, loaded: builds.map((build) => typeof build.uuidv7) }));`);
  expect(outcome).toEqual({ calls: [], added: 0, loaded: ["function", "function"] });
});

test("two clones of a warmed process make the same IDs, unless they call reseed()", () => {
  const folder = temporaryFolder();
  const [script, blob] = [join(folder, "warm.js"), join(folder, "snapshot.blob")];
  const contents = `
    import { reseed } from "./dist/esm/formats/index.js";
    import { formatsWith } from "./dist/esm/formats/table.js";
    import { statelessGenerator } from "./dist/esm/formats/table.js";
    const makers = formatsWith("make").map((format) => statelessGenerator(format));
    makers.push(statelessGenerator("objectid", { time: 0 }));
    Date.now = () => ${NOON_MS};
    for (const make of makers) make();
    require("node:v8").startupSnapshot.setDeserializeMainFunction(() => {
      if (process.argv.includes("reseed")) reseed();
      console.log(JSON.stringify(makers.map((make) => make())));
    });`;
  buildSync({ stdin: { contents, resolveDir: ROOT }, bundle: true, external: ["node:v8"], outfile: script });
  const node = (...args) => execFileSync(process.execPath, ["--snapshot-blob", blob, ...args], { stdio: "pipe" });
  node("--build-snapshot", script);
  const twoClones = (word) => [...JSON.parse(node(word)), ...JSON.parse(node(word))];
  const count = formatsWith("make").length + 1;
  expect(new Set(twoClones("as-is")).size).toBe(count);
  expect(new Set(twoClones("reseed")).size).toBe(2 * count);
});
