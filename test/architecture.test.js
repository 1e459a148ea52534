// Imports point one way.
import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { expect, test } from "vitest";

const SOURCE = new URL("../src/", import.meta.url);

/** A layer may import from itself and from the rows above it. `base` is the files directly in src/. */
const ROWS = [
  ["base"],
  ["encodings"],
  ["formats"],
  ["patterns", "waiting"],
  ["records"],
  ["issuing", "public-id", "typed", "gapless"],
  ["stores", "client", "testing", "index"],
  ["admin", "sql"],
  ["server", "console"],
  ["cli"],
];
const ANY_RUNTIME = [
  "gapless",
  "base",
  "encodings",
  "formats",
  "patterns",
  "waiting",
  "records",
  "issuing",
  "public-id",
  "typed",
  "client",
  "testing",
  "index",
];

const layerOf = (path) => (path.includes("/") ? path.split("/")[0] : path.startsWith("index.") ? "index" : "base");
const rowOf = (layer) => ROWS.findIndex((row) => row.includes(layer));

const imports = readdirSync(SOURCE, { recursive: true })
  .map((path) => path.replaceAll("\\", "/"))
  .filter((path) => /\.tsx?$/.test(path))
  .flatMap((file) => {
    const code = readFileSync(new URL(file, SOURCE), "utf8").replace(/^\s*(\/\/|\/?\*).*$/gm, "");
    const found = code.matchAll(/(?:\bfrom |^import |\bimport\()"([^"]+)"(?:;$|\))/gm);
    return [...found].map(([, target]) => ({ file, target }));
  });

/** With `to`, the path of the imported file. Imports of types count too. */
const local = imports
  .filter(({ target }) => target.startsWith("."))
  .map(({ file, target }) => ({ file, to: posix.join(posix.dirname(file), target).replace(/\.js$/, "") }));

test("issuing/ has one door", () => {
  const entries = local.filter(({ file, to }) => layerOf(file) !== "issuing" && layerOf(to) === "issuing");
  expect([...new Set(entries.map(({ to }) => to))]).toEqual(["issuing/index"]);
});

test("no kind imports another", () => {
  const kindOf = (path) => /^issuing\/kinds\/(?!counting)(\w+)\//.exec(path)?.[1];
  const inside = local.filter(({ file, to }) => layerOf(file) === "issuing" && layerOf(to) === "issuing");
  const wrong = inside.filter(({ file, to }) => kindOf(file) && kindOf(to) && kindOf(to) !== kindOf(file));
  expect(inside.length).toBeGreaterThan(100);
  expect(wrong).toEqual([]);
});

test("no files import each other in a circle", () => {
  const targets = new Map();
  for (const { file, to } of local) {
    const from = file.replace(/\.tsx?$/, "");
    targets.set(from, [...(targets.get(from) ?? []), to]);
  }
  const [cleared, circles] = [new Set(), []];
  const visit = (file, path) => {
    if (path.includes(file)) return circles.push([...path.slice(path.indexOf(file)), file].join(" > "));
    if (!cleared.has(file)) for (const to of targets.get(file) ?? []) visit(to, [...path, file]);
    cleared.add(file);
  };
  for (const file of targets.keys()) visit(file, []);
  expect(circles).toEqual([]);
});

test("every layer imports only from those above it", () => {
  const wrong = local.filter(({ file, to: path }) => {
    const [from, to] = [layerOf(file), layerOf(`${path}.js`)];
    return rowOf(from) < 0 || (from !== to && rowOf(to) >= rowOf(from));
  });
  expect(local.length).toBeGreaterThan(500);
  expect(wrong).toEqual([]);
});

test("what must run anywhere imports neither Node nor a driver", () => {
  const outside = imports.filter(({ file, target }) => ANY_RUNTIME.includes(layerOf(file)) && !target.startsWith("."));
  const packages = new Set(outside.map(({ target }) => target.split("/", 2).join("/")));
  expect([...packages].sort()).toEqual(["@noble/ciphers", "@noble/hashes", "@scure/base", "sqids"]);
});

test("the door lets out nothing that the layers above do not use", () => {
  const read = (file) => readFileSync(new URL(file, SOURCE), "utf8");
  const namesIn = (code, pattern) => [...code.matchAll(pattern)].flatMap(([, list]) => list.match(/\w+/g));
  const users = new Set(local.filter(({ to }) => to === "issuing/index").map(({ file }) => file));
  const used = [...users].flatMap((file) => namesIn(read(file), /\{([^{}]+)\} from "[./]+issuing\/index\.js"/g));
  const exported = namesIn(read("issuing/index.ts"), /\{([^{}]+)\} from/g);
  expect(exported.length).toBeGreaterThan(20);
  expect(exported.filter((name) => !used.includes(name))).toEqual([]);
});

test("kinds and records never ask which form the scheduler has", () => {
  const files = readdirSync(SOURCE, { recursive: true }).filter((path) =>
    /^(records|issuing.kinds)\W.*\.ts$/.test(path),
  );
  const asks = (file) =>
    /hasBackground|PerCallScheduler|backgroundScheduler/.test(readFileSync(new URL(file, SOURCE), "utf8"));
  // It has no instance to choose for it.
  expect(files.filter(asks)).toEqual(["issuing/kinds/snowflake/local.ts"]);
});
