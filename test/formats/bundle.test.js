import { gzipSync } from "node:zlib";
import { buildSync } from "esbuild";
import { expect, test } from "vitest";
import { decode } from "../../src/formats/index.js";
import { ROOT } from "../support/formats.js";

test("importing only uuidv7 from the package bundles to under 3 kB gzipped", async () => {
  const stdin = { contents: 'export { uuidv7 } from "hapax-id";', resolveDir: ROOT };
  const [{ text }] = buildSync({ stdin, bundle: true, minify: true, format: "esm", write: false }).outputFiles;
  expect(gzipSync(text).length).toBeLessThan(3000);
  const { uuidv7 } = await import(`data:text/javascript;base64,${btoa(text)}`);
  expect(decode(uuidv7({ time: 5 }), "uuidv7").unixMs).toBe(5);
});
