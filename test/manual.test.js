// What keeps the manual whole. test/package/docs.test.js runs its samples and follows its links.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { HapaxError } from "../src/errors.js";
import { HTTP_STATUS } from "../src/server/faults.js";
import { PAGES, readPage, relativeLinksOf } from "./package/docs/pages.js";

const INDEX = "docs/README.md";
const TROUBLESHOOTING = "docs/guides/troubleshooting.md";

// Its type makes this table hold every code of the library and of the service.
const codes = Object.keys(HTTP_STATUS);
const eventSource = readFileSync(new URL("../src/events.ts", import.meta.url), "utf8");
const events = /\btype:([^;]+);/.exec(eventSource)[1].match(/[\w-]+/g);

const entries = new Map(
  [...readPage(TROUBLESHOOTING).prose.matchAll(/^### `(.+)`\n\n(.*)/gm)].map(([, name, text]) => [name, text]),
);

test("the index links to every page", () => {
  const linked = relativeLinksOf(readPage(INDEX)).map((link) => `docs/${link}`);
  const pages = PAGES.map(({ path }) => path).filter((path) => path.startsWith("docs/") && path !== INDEX);
  expect(pages).toContain(TROUBLESHOOTING);
  expect(pages.filter((path) => !linked.includes(path))).toEqual([]);
});

test("troubleshooting has an entry for each code and event, which says whether IDs are at risk", () => {
  expect([...entries.keys()].sort()).toEqual([...codes, ...events].sort());
  for (const [name, text] of entries) expect(text, name).toMatch(/^(IDs are safe\.|\*\*IDs may be at risk\.\*\*)/);
});

test("each code's entry gives its HTTP status, and whether it is retryable", () => {
  for (const code of codes) {
    expect(entries.get(code), code).toContain(`HTTP ${HTTP_STATUS[code]}.`);
    expect(entries.get(code).includes("Retryable."), code).toBe(code === "BUSY" || new HapaxError(code, "").retryable);
  }
});

test("only the changelog and the page on stored records speak of earlier releases", () => {
  const pages = PAGES.filter(({ prose }) => /(?<![\w.-])0\.\d+\.0(?!\.?\w)/.test(prose));
  expect(pages.map(({ path }) => path)).toEqual(["CHANGELOG.md", "docs/reference/records.md"]);
});

test("no other page has a table of codes or events", () => {
  const rows = PAGES.flatMap(({ path, prose }) =>
    [...prose.matchAll(/^\| `([\w-]+)` +\|/gm)]
      .filter(([, name]) => entries.has(name))
      .map(([row]) => `${path}: ${row}`),
  );
  expect(rows).toEqual([]);
});
