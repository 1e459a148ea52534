import { expect, test } from "vitest";
import { Cipher, loadPackages } from "../../src/issuing/kinds/code/cipher.js";
import { codeRules } from "../../src/issuing/kinds/code/definition.js";
import { createStage, times, withCode } from "../support/stage.js";

const KEY = "2b7e151628aed2a6abf7158809cf4f3c";

async function codesOf(options, count) {
  const cipher = new Cipher(codeRules.complete({ ...options, key: KEY }), await loadPackages());
  return times(count, (position) => cipher.codeAt(BigInt(position)));
}

test.each([
  ["0123456789", /^0/],
  ["0123456789E", /^0\d+$|^\d+E\d+$/],
])("of %s, a code that a spreadsheet would rewrite is skipped, and no other changes", async (alphabet, rewritten) => {
  const all = (await codesOf({ length: 6, alphabet, prefix: "X" }, 500)).map((code) => code.slice(1));
  expect(all.filter((code) => rewritten.test(code)).length).toBeGreaterThan(25);
  expect(await codesOf({ length: 6, alphabet }, 500)).toEqual(
    all.map((code) => (rewritten.test(code) ? undefined : code)),
  );
});

test("the room that is left leaves out the codes with a leading zero", async () => {
  const hapax = createStage().start();
  await hapax.code("pins", { length: 6, alphabet: "digits" }).ready();
  expect(hapax.status()).toMatchObject([{ roomLeft: "899910" }]);
});

test("a prefix that makes every code such a one skips none", async () => {
  expect(await codesOf({ length: 6, alphabet: "0123456789", prefix: "00" }, 20)).not.toContain(undefined);
});

test("groups are in the code as it is issued and parsed, also in a process that leaves them out", async () => {
  const stage = createStage();
  const code = await stage
    .start()
    .code("v", { length: 7, check: true, prefix: "V-", groups: [4, 4] })
    .next();
  expect(code).toMatch(/^V-\w{4}-\w{4}$/);
  const other = stage.start().code("v", { length: 7, check: true, prefix: "V-", alphabet: "base32" });
  expect(() => other.parse(code)).toThrow(withCode("NOT_READY", "groups"));
  await other.ready();
  expect(other.parse(code.replaceAll("-", "").toLowerCase())).toBe(code);
  expect((await stage.record("def/v")).format).toBe(3);
  await expect(
    stage
      .start()
      .code("w", { length: 8, groups: [3, 4] })
      .next(),
  ).rejects.toEqual(withCode("INVALID_OPTION", "add up to 8"));
});
