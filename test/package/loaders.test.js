import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, inject, test } from "vitest";
import { bin, CHECKOUT_TYPES, folderIn, output, run } from "./support/programs.js";

const { bare, examples } = inject("packed");
const manifest = JSON.parse(readFileSync(join(bare, "node_modules/hapax-id/package.json"), "utf8"));
const ENTRIES = Object.keys(manifest.exports)
  .filter((subpath) => subpath !== "./package.json")
  .map((subpath) => join("hapax-id", subpath));

/** These take the options of their driver or of node:tls, and so name those types. */
const TYPED_BY_DRIVER = ["mysql", "redis", "mongodb", "etcd", "zookeeper", "consul"].map((name) => `hapax-id/${name}`);

const namespaces = (entries) => entries.map((entry, index) => `export * as entry${index} from "${entry}";\n`).join("");

test("every entry has the same exports under require and import, with no driver installed", async () => {
  const script = `
    const names = (module) => Object.keys(module).sort();
    const both = async (entry) => [entry, names(require(entry)), names(await import(entry))];
    Promise.all(${JSON.stringify(ENTRIES)}.map(both)).then((all) => console.log(JSON.stringify(all)));`;
  // Newer versions of Node can require an ES module, which would hide a dependency that has no CommonJS build.
  const printed = await output(process.execPath, ["--no-experimental-require-module", "--eval", script], { cwd: bare });
  expect(JSON.parse(printed)).toHaveLength(ENTRIES.length);
  for (const [entry, required, imported] of JSON.parse(printed)) {
    expect(required, entry).toEqual(imported);
    expect(required, entry).not.toEqual([]);
  }
});

test("an application may mix the two builds", async () => {
  const script = `
    (async () => {
      const [cjs, esm] = [require("hapax-id"), await import("hapax-id")];
      const hapax = esm.createHapax({ store: require("hapax-id/testing").memoryStore() });
      const error = await hapax.open("unknown").catch((thrown) => thrown);
      const locals = [cjs, esm].map((build) => build.localSnowflake({ worker: 1, as: "bigint" }));
      const ids = Array.from({ length: 10000 }, (_, index) => locals[index % 2].nextSync());
      const isRising = ids.every((id, index) => index === 0 || id > ids[index - 1]);
      console.log(await hapax.sequence("orders").next(), error instanceof cjs.HapaxError, isRising);
    })();`;
  expect(await output(process.execPath, ["--eval", script], { cwd: bare })).toBe("1 true true\n");
});

test("Jest needs no settings", async () => {
  const cwd = folderIn(bare, {
    "package.json": {},
    "ids.test.js": `
      const { createHapax, decode, HapaxError, uuidv5, uuidv7 } = require("hapax-id");
      test("every entry loads", () => {
        for (const entry of ${JSON.stringify(ENTRIES)}) expect(Object.keys(require(entry))).not.toEqual([]);
      });
      test("stateless IDs", () => {
        expect(decode(uuidv7({ time: new Date(5000) }), "uuid").unixMs).toBe(5000);
        expect(uuidv5("www.example.com", "dns")).toBe("2ed6657d-e927-568b-95e1-2665a8aea6a2");
        expect(() => decode("?", "uuid")).toThrow(HapaxError);
      });
      test("a store, whose driver loads on first use", async () => {
        const hapax = createHapax({ store: require("hapax-id/sqlite").sqliteStore("ids.db") });
        expect(await hapax.sequence("orders").take(2)).toEqual(["1", "2"]);
        await hapax.close();
      });
      test("a code, whose cipher loads on first use", async () => {
        const hapax = require("hapax-id/testing").createTestHapax();
        expect(await hapax.code("bookings", { length: 6 }).next()).toMatch(/^\\w{6}$/);
      });
      test("fake timers", async () => {
        jest.useFakeTimers();
        const hapax = require("hapax-id/testing").createTestHapax();
        expect(new Set(await hapax.snowflake("app").take(10000)).size).toBe(10000);
        await hapax.close();
      });`,
  });
  const { code, stderr } = await run(bin("jest"), [], { cwd, env: { TMPDIR: cwd } });
  expect(stderr).toContain("5 passed, 5 total");
  expect(stderr).not.toContain("did not exit");
  expect(code).toBe(0);
});

const PROJECTS = [
  { name: "TypeScript 5 to CommonJS", tsc: bin("tsc", examples), module: "commonjs", target: "es2020" },
  { name: "TypeScript 7 to CommonJS", tsc: bin("tsc"), module: "commonjs", target: "es2022" },
  { name: "TypeScript 7 to ES modules", tsc: bin("tsc"), module: "nodenext", target: "es2022", type: "module" },
];

describe.each(PROJECTS)("$name, with skipLibCheck off", ({ tsc, module, target, type }) => {
  const compilerOptions = { module, target, strict: true, skipLibCheck: false };

  test("the types follow `as` and need neither @types/node nor a driver, and the output runs", async () => {
    const cwd = folderIn(bare, {
      "package.json": { type },
      "tsconfig.json": { compilerOptions: { ...compilerOptions, types: [] } },
      "main.ts": readFileSync(new URL("support/typed-use.ts", import.meta.url), "utf8"),
      "entries.ts": namespaces(ENTRIES.filter((entry) => !TYPED_BY_DRIVER.includes(entry))),
    });
    await output(tsc, [], { cwd });
    expect(readFileSync(join(cwd, "main.js"), "utf8").includes('require("hapax-id")')).toBe(module === "commonjs");
    expect(await output(process.execPath, ["main.js"], { cwd })).toBe(
      "string string bigint bigint bigint number string number bigint bigint INVALID_OPTION\n",
    );
  });
});

test("with @types/node and their drivers, the types of the other stores compile too", async () => {
  const compilerOptions = { module: "nodenext", strict: true, skipLibCheck: false, noEmit: true, types: ["node"] };
  const cwd = folderIn(examples, {
    "tsconfig.json": { compilerOptions: { ...compilerOptions, paths: CHECKOUT_TYPES } },
    "imported.mts": namespaces(TYPED_BY_DRIVER),
    "required.cts": namespaces(TYPED_BY_DRIVER),
  });
  expect(await output(bin("tsc"), [], { cwd })).toBe("");
});
