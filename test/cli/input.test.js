import fc from "fast-check";
import { expect, test } from "vitest";
import { readLines } from "../../src/admin/lines.js";

const utf16 = (text) => Buffer.from(text, "utf16le");
const ENCODINGS = {
  "UTF-8": (text) => Buffer.from(text),
  "UTF-8 with a mark": (text) => Buffer.from(`\ufeff${text}`),
  "UTF-16LE with a mark": (text) => utf16(`\ufeff${text}`),
  "UTF-16BE with a mark": (text) => utf16(`\ufeff${text}`).swap16(),
};

async function linesOf(chunks) {
  const lines = [];
  for await (const batch of readLines(chunks)) lines.push(...batch);
  return lines;
}

test.each(Object.keys(ENCODINGS))("%s gives the same lines wherever its chunks are cut", async (name) => {
  const pieces = fc.array(fc.constantFrom("a", "bcd", "é", "😀", "\n", "\r\n", "\r"), { maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(pieces, fc.integer({ min: 2, max: 12 }), async (parts, size) => {
      const text = `x${parts.join("")}`;
      const bytes = ENCODINGS[name](text);
      const chunks = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        bytes.subarray(at * size, (at + 1) * size),
      );
      const expected = text.replace(/(\r\n?|\n)$/, "").split(/\r\n?|\n/);
      const lines = await linesOf(chunks);
      expect(lines).toEqual(expected.map((text, index) => ({ number: index + 1, text })));
    }),
  );
});

test("no input has no lines", async () => {
  expect(await linesOf([])).toEqual([]);
});

test("a line that never ends is refused", async () => {
  function* endless() {
    for (const chunk = Buffer.alloc(1 << 20, "a"); ; ) yield chunk;
  }
  await expect(linesOf(endless())).rejects.toThrow("Line 1 is over 256 MB");
});
