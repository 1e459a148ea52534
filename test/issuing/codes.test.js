import { inspect } from "node:util";
import { defaultOptions } from "sqids";
import { describe, expect, test } from "vitest";
import { raise } from "../../src/admin/raise.js";
import { checkDigit } from "../../src/encodings/damm.js";
import { createFf1 } from "../../src/encodings/ff1.js";
import { readEntry, survey } from "../../src/issuing/index.js";
import { Cipher } from "../../src/issuing/kinds/code/cipher.js";
import { codeRules } from "../../src/issuing/kinds/code/definition.js";
import { createTestHapax } from "../../src/testing/test-hapax.js";
import { createStage, times, withCode } from "../support/stage.js";

const KEY = "2b7e151628aed2a6abf7158809cf4f3c";
const DIGITS = { length: 6, alphabet: "digits" };

async function pinWithKey(stage, name, options) {
  await stage.start().registry.create("code", name, options);
  const record = await stage.record(`def/${name}`);
  await stage.put(`def/${name}`, JSON.stringify({ ...record, definition: { ...record.definition, key: KEY } }));
}

async function surveyOf({ registry }, name) {
  const { records } = registry;
  return survey(records, name, await readEntry(records, name));
}

test("a code is FF1 of its position, as in the first sample of SP 800-38G", async () => {
  const stage = createStage();
  await pinWithKey(stage, "nist", { length: 10, alphabet: "digits", prefix: "N-" });
  const hapax = stage.start();
  await raise(hapax.registry, "nist", { to: 123456789 });
  expect(await hapax.code("nist").next()).toBe("N-2433477484");
});

test("those who race to create a name share one key, and another name has another", async () => {
  const stage = createStage();
  const racers = times(5, () => stage.start({ latencyMs: 3 }));
  const lists = await stage.finish(Promise.all(racers.map((hapax) => hapax.code("c", DIGITS).take(200))));
  expect(new Set(lists.flat()).size).toBe(1000);
  const { definition, revision, format } = await stage.record("def/c");
  expect([revision, format]).toEqual([1, 2]);
  expect(racers.map(({ registry }) => registry.issuers.get("c").cache.definition)).toEqual(times(5, () => definition));
  await stage.start().code("d", DIGITS).ready();
  expect((await stage.record("def/d")).definition.key).not.toBe(definition.key);
});

test("a test instance gives the same codes in every run", async () => {
  const [one, other] = await Promise.all(times(2, () => createTestHapax().code("c", { length: 6 }).take(3)));
  expect(one).toEqual(other);
  expect(one.join()).toMatch(/^([0-9A-HJKMNP-TV-Z]{6},?){3}$/);
});

test("nextSync works once ready, and prefetch covers a burst although codes are skipped", async () => {
  const hapax = createStage().start();
  const codes = hapax.code("c", { length: 12, alphabet: "aesx" });
  expect(() => codes.nextSync()).toThrow("Await ready()");
  await codes.ready();
  const first = codes.nextSync();
  await codes.prefetch(2000);
  expect(new Set([first, ...times(2000, codes.nextSync)]).size).toBe(2001);
  await codes.prefetch(5);
  await hapax.close();
  expect(() => codes.nextSync()).toThrow(expect.objectContaining({ code: "CLOSED" }));
  await expect(codes.next()).rejects.toEqual(withCode("CLOSED"));
});

describe("rude words", () => {
  const options = { length: 8, alphabet: "cfhikstu" };
  const isRude = (code) => [...defaultOptions.blocklist].some((word) => code.includes(word));

  test("are skipped by take, next and a batch in slices, which still give all that was asked for", async () => {
    const stage = createStage();
    const hapax = stage.start({ blockLimit: 0 });
    const codes = hapax.code("c", options);
    const all = [...(await codes.take(1500)), ...(await Promise.all(times(500, () => codes.next())))];
    const batch = await hapax.registry.issuers.get("c").draw(1000, {});
    while (all.length < 3000) all.push(...(await batch(Math.min(64, 3000 - all.length))));
    expect(new Set(all).size).toBe(3000);
    expect(all.filter(isRude)).toEqual([]);
    expect(Number((await stage.record("code/c")).next)).toBeGreaterThan(3005);
  });

  test("another list skips other positions, and moves no code", () => {
    const definition = codeRules.complete({ ...options, key: KEY });
    const [before, after] = [["shit"], ["shi", "tuk"]].map((RUDE_WORDS) => {
      const cipher = new Cipher(definition, { createFf1, RUDE_WORDS });
      return times(1000, (position) => cipher.codeAt(BigInt(position)));
    });
    expect(after).not.toEqual(before);
    expect(after.filter((code, position) => code && code !== before[position])).toEqual([]);
  });

  test("count across the end of the prefix, and not within it", () => {
    const codesAfter = (prefix) => {
      const cipher = new Cipher(codeRules.complete({ ...options, prefix, key: KEY }), {
        createFf1,
        RUDE_WORDS: ["abc"],
      });
      return times(100, (position) => cipher.codeAt(BigInt(position)));
    };
    expect(codesAfter("ABC")).not.toContain(undefined);
    expect(codesAfter("AB")).toContain(undefined);
    expect(codesAfter("AB").filter((code) => code?.startsWith("ABc"))).toEqual([]);
  });
});

describe("parse", () => {
  const parser = (options) =>
    createStage()
      .start()
      .code("c", { alphabet: "base32", prefix: "", check: false, groups: [], ...options }).parse;

  test.each([
    [{ length: 6 }, " 7kq-2xm\n", "7KQ2XM"],
    [{ length: 6 }, "oO iI\u2013lL", "001111"],
    [{ length: 6, prefix: "Go-" }, "g0 7kq2xm", "Go-7KQ2XM"],
    [DIGITS, "O12 34l", "012341"],
    [{ length: 6, alphabet: "ABCDEFGHIJKLMNOP" }, "a0ilpb", "AOILPB"],
    [{ length: 6, alphabet: "abcdeABCDEf" }, "aAbBFf", "aAbBff"],
  ])("with %j reads %j as %s", (options, typed, code) => expect(parser(options)(typed)).toBe(code));

  test.each([
    [{ length: 6 }, "7KQ2X", "needs 6 characters"],
    [{ length: 6 }, "7KQ2XU", '"U" is not in its alphabet'],
    [{ length: 6 }, "7KQ2X\u017f", "not in its alphabet"],
    [{ length: 6, prefix: "BK" }, "7KQ2XM", "must start with BK"],
    [{ length: 6, alphabet: "ABCDEFGHIJKLMNOP" }, "AAAAA1", "not in its alphabet"],
    [DIGITS, 123456, "give a string"],
  ])("with %j refuses %j", (options, typed, reason) => {
    expect(() => parser(options)(typed)).toThrow(expect.objectContaining({ code: "INVALID_ID" }));
    expect(() => parser(options)(typed)).toThrow(reason);
  });

  test("with a check takes every issued code, and no slip of one character", async () => {
    const codes = createStage().start().code("c", { length: 5, check: true, prefix: "V-" });
    for (const code of await codes.take(20)) {
      expect(codes.parse(code.toLowerCase())).toBe(code);
      expect(() => codes.parse(`V-${code[2] === "7" ? "8" : "7"}${code.slice(3)}`)).toThrow("check fails");
    }
  });
});

test.each([2, 10, 16, 23, 32, 62])("in base %i the check shows every slip, and swaps as promised", (base) => {
  const isValid = (digits) => checkDigit(digits.slice(0, -1), base) === digits.at(-1);
  const missed = [];
  for (let pair = 0; pair < base * base; pair++) {
    const body = [1, pair % base, Math.floor(pair / base)];
    const digits = [...body, checkDigit(body, base)];
    if (!(digits[3] >= 0 && digits[3] < base)) missed.push(digits);
    for (let at = 0; at < 4; at++) {
      for (let other = 0; other < base; other++)
        if (other !== digits[at] && isValid(digits.with(at, other))) missed.push(digits);
      const isPromised = [10, 23, 32].includes(base) && at < 3 && digits[at] !== digits[at + 1];
      if (isPromised && isValid(digits.with(at, digits[at + 1]).with(at + 1, digits[at]))) missed.push(digits);
    }
  }
  expect(missed).toEqual([]);
});

test.each([
  [{}, "say how many characters"],
  [{ length: 3 }, "from 4 to 32"],
  [{ length: 5, alphabet: "digits" }, "Give at least 6"],
  [{ length: 8, alphabet: "base58" }, "taken for a name"],
  [{ length: 8, alphabet: "ABCDEFGHIJA" }, "different letters"],
  [{ length: 8, alphabet: "ABCDEFGHIJ-" }, "different letters"],
  [{ length: 8, prefix: "a b" }, "up to 16"],
  [{ length: 8, key: KEY }, 'no option "key"'],
])("%j is refused, and nothing is stored", async (options, reason) => {
  const stage = createStage();
  await expect((async () => stage.start().code("c", options).next())()).rejects.toEqual(
    withCode("INVALID_OPTION", reason),
  );
  expect(await stage.record("def/c")).toBeNull();
});

test("status says how full it is, and the last codes survive a call for too many", async () => {
  const stage = createStage();
  const hapax = stage.start();
  const codes = hapax.code("c", { ...DIGITS, prefix: "N" });
  await codes.ready();
  const figures = { roomLeft: "999900", percentFull: 0.01, guessHitsOneIn: "10000" };
  expect(hapax.status()).toMatchObject([{ kind: "code", ...figures }]);
  expect(await surveyOf(hapax, "c")).toMatchObject(figures);
  await raise(hapax.registry, "c", { to: 999_990 });
  await codes.prefetch(5);
  await expect(codes.take(500)).rejects.toEqual(withCode("EXHAUSTED", "greater length"));
  expect(new Set(await codes.take(110)).size).toBe(110);
  await expect(codes.next()).rejects.toEqual(withCode("EXHAUSTED"));
  expect(hapax.events).toContain("running-out");
});

test("a raise above a code goes on after it, and refuses one that is far away", async () => {
  const stage = createStage();
  await pinWithKey(stage, "c", { length: 6 });
  const backup = await stage.records();
  const issued = await stage.start().code("c").take(300);
  await stage.restore(backup);
  const hapax = stage.start();
  await expect(raise(hapax.registry, "c", { above: "7KQ2XM" })).rejects.toEqual(withCode("INVALID_OPTION", "mistyped"));
  expect(await stage.record("code/c")).toBeNull();
  await raise(hapax.registry, "c", { above: issued[298].toLowerCase() });
  expect(await hapax.code("c").next()).toBe(issued[299]);
});

describe("the key", () => {
  const shown = (value) => inspect(value, { depth: 9, showHidden: true });

  test("is in no status, survey or result of create", async () => {
    const stage = createStage();
    await pinWithKey(stage, "c", DIGITS);
    const hapax = stage.start();
    const codes = await hapax.open("c");
    await codes.next();
    const results = [codes, hapax.status(), await surveyOf(hapax, "c"), await hapax.registry.create("code", "c", {})];
    expect(shown(results)).toContain("0123456789");
    expect(shown(results)).not.toContain(KEY);
  });

  test("stops a process when the store has another, and neither is shown", async () => {
    const stage = createStage();
    await pinWithKey(stage, "c", DIGITS);
    const codes = stage.start({ blockLimit: 0 }).code("c");
    await codes.next();
    await stage.restore(new Map());
    await stage.start().registry.create("code", "c", DIGITS);
    const error = await codes.next().catch((thrown) => thrown);
    expect(error).toEqual(withCode("DEFINITION_MISMATCH", "key is another"));
    expect(shown(error)).not.toMatch(/[0-9a-f]{32}/);
  });

  test.each([
    `{"definition":{"key":"${KEY}"x`,
    `{"format":1,"revision":1,"definition":{"key":"${KEY}0","kind":"code"}}`,
  ])("is not quoted from an unreadable record", async (text) => {
    const stage = createStage();
    await stage.put("def/c", text);
    const error = await stage
      .start()
      .code("c")
      .next()
      .catch((thrown) => thrown);
    expect(error.code).toBe("STORE_CORRUPT");
    expect(shown(error)).not.toContain(KEY.slice(-8));
  });
});
