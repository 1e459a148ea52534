import { runInNewContext } from "node:vm";
import { build } from "esbuild";
import { describe, expect, inject, test } from "vitest";
import { output, run } from "./support/programs.js";

const { bare } = inject("packed");

const IMPORT = 'import * as all from "hapax-id"; globalThis.hapax = all;';
const REQUIRE = 'globalThis.hapax = require("hapax-id");';
const BUILDS = [
  { name: "bundled", contents: IMPORT, chunks: ["core.js", "ff1.js", "formats.js", "packages.js"] },
  { name: "cjs", contents: REQUIRE, chunks: ["core.js", "ff1.js", "packages.js"] },
];

/** For a browser, so an import of one of Node's modules fails. */
async function bundle(contents) {
  const stdin = { contents, resolveDir: bare };
  const options = { bundle: true, platform: "browser", metafile: true, write: false, logLevel: "silent" };
  const { outputFiles, metafile, warnings } = await build({ stdin, absWorkingDir: bare, ...options });
  expect(warnings).toEqual([]);
  return { code: outputFiles[0].text, reached: Object.keys(metafile.inputs) };
}

const distinct = (paths, pattern) => [...new Set(paths.flatMap((path) => pattern.exec(path)?.[1] ?? []))].sort();

describe.each(BUILDS)("the root import of dist/$name", ({ name, contents, chunks }) => {
  test("bundles for a browser, and reaches nothing of the service or the stores", async () => {
    const { reached } = await bundle(contents);
    const packages = distinct(reached, /.*node_modules\/((@[^/]+\/)?[^/]+)/);
    expect(packages.filter((each) => !/^@(noble|scure)\//.test(each))).toEqual(["hapax-id", "sqids"]);
    expect(distinct(reached, /hapax-id\/dist\/(\w+)/)).toEqual([name]);
    expect(distinct(reached, /hapax-id\/dist\/\w+\/([^/]+)\//)).toEqual(["chunks"]);
    expect(distinct(reached, /\/chunks\/(.+)/)).toEqual(chunks);
  });

  // A realm with the language alone has no I/O, and in a bundle the loader's own reading of files is out of the way.
  test("loads where randomness, clocks, timers and I/O all throw, and works once they are back", async () => {
    const script = `
      const calls = [];
      const forbid = (name) => function () { calls.push(name); throw new Error(name); };
      const real = { Date, random: Math.random };
      Math.random = forbid("Math.random");
      Date = new Proxy(Date, {
        get: (date, key) => (key === "now" ? forbid("Date.now") : date[key]),
        construct: (date, args) => (args.length > 0 ? new date(...args) : forbid("new Date")()),
      });
      for (const name of ["setTimeout", "setInterval", "setImmediate", "fetch"]) globalThis[name] = forbid(name);
      globalThis.performance = { now: forbid("performance.now") };
      globalThis.crypto = { getRandomValues: forbid("getRandomValues"), randomUUID: forbid("randomUUID") };
      ${(await bundle(contents)).code};
      Object.assign(globalThis, { Date: real.Date }, host);
      Math.random = real.random;
      ({ calls, uuid: hapax.uuidv7(), snowflake: hapax.localSnowflake({ worker: 1 }).nextSync() });`;
    const host = { crypto, performance, setTimeout, clearTimeout };
    const outcome = runInNewContext(script, { host, TextEncoder, TextDecoder, AbortController, queueMicrotask });
    expect(outcome).toEqual({
      calls: [],
      uuid: expect.stringMatching(/^[\da-f]{8}-[\da-f]{4}-7/),
      snowflake: expect.stringMatching(/^\d{18,19}$/),
    });
  });
});

test("in Node, neither build of the root import draws randomness, sets a timer or opens anything", async () => {
  const script = `
    const calls = [];
    const forbid = (owner, ...names) => {
      for (const name of names) owner[name] = () => { calls.push(name); throw new Error(name); };
    };
    forbid(globalThis.crypto, "getRandomValues", "randomUUID");
    forbid(require("node:crypto"), "randomBytes", "randomFillSync", "randomUUID");
    forbid(Math, "random");
    forbid(globalThis, "setTimeout", "setInterval", "setImmediate", "fetch");
    forbid(require("node:net").Socket.prototype, "connect");
    forbid(require("node:os"), "hostname", "networkInterfaces");
    forbid(require("node:fs"), "writeFileSync", "mkdirSync");
    require("node:module").syncBuiltinESMExports();
    Promise.all([require("hapax-id"), import("hapax-id")]).then((builds) => {
      console.log(JSON.stringify({ calls, loaded: builds.map((build) => typeof build.createHapax) }));
    });`;
  const printed = await output(process.execPath, ["--eval", script], { cwd: bare });
  expect(JSON.parse(printed)).toEqual({ calls: [], loaded: ["function", "function"] });
});

test.each(["import", "require"])("with %s, the cipher and the word list load with the first code", async (load) => {
  const script = `(async () => {
    const session = new (require("node:inspector").Session)();
    const loaded = new Set();
    session.connect();
    session.on("Debugger.scriptParsed", ({ params }) => loaded.add(/sqids|ff1/.exec(params.url)?.[0]));
    session.post("Debugger.enable");
    const print = () => console.log([...loaded].filter(Boolean).sort().join());
    const whole = { length: 6, alphabet: "base32", prefix: "", check: false, groups: [] };
    const codes = (await ${load}("hapax-id/testing")).createTestHapax().code("bookings", whole);
    await ${load}("hapax-id");
    codes.parse("7kq2xm");
    print();
    await codes.next();
    print();
  })();`;
  expect(await output(process.execPath, ["--eval", script], { cwd: bare })).toBe("\nff1,sqids\n");
});

test.each(["import", "require"])("with %s, an error that nobody catches prints a few readable lines", async (load) => {
  const script = `(async () => (await ${load}("hapax-id")).uuidv7(5))();`;
  const { stderr } = await run(process.execPath, ["--eval", script], { cwd: bare });
  expect(stderr).toMatch(/HapaxError: The argument of uuidv7 is 5.*\n +at invalidOption /);
  expect(stderr.length).toBeLessThan(2000);
});

test.each(["import", "require"])("with %s, a subpath has the root's own error class", async (load) => {
  const script = `(async () => {
    const [{ HapaxError }, { base58 }] = [await ${load}("hapax-id"), await ${load}("hapax-id/encodings")];
    try { base58.decode("0"); } catch (error) { console.log(String(error.constructor === HapaxError)); }
  })();`;
  expect(await output(process.execPath, ["--eval", script], { cwd: bare })).toBe("true\n");
});
