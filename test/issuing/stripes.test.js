import { describe, expect, test } from "vitest";
import { HapaxError } from "../../src/errors.js";
import { shutOut } from "../../src/records/barrier.js";
import { stripes } from "../../src/records/stripes.js";
import { refusal, reserve, settingsOf, soon } from "../support/calls.js";

/** A counter whose `state` is "up", "down", "silent" or an error to throw. */
function counter(first, step, traits = {}) {
  async function answer(call, signal) {
    self.calls.push(call);
    if (self.state === "down") throw new Error("connection refused");
    if (self.state instanceof Error) throw self.state;
    if (self.state !== "silent") return;
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
    self.calls.push("aborted");
    throw signal.reason;
  }
  const self = {
    identity: `from ${first}`,
    state: "up",
    next: BigInt(first),
    step: BigInt(step),
    calls: [],
    open: (signal) => answer("open", signal).then(() => ({ findings: [], ...traits })),
    async reserve(count, signal) {
      await answer("reserve", signal);
      const block = { first: self.next, count, step: self.step };
      self.next += BigInt(count) * self.step;
      return [block];
    },
    close: async () => void self.calls.push("close"),
  };
  return self;
}

function pair(traits) {
  const [odd, even] = [counter(1, 2), counter(2, 2, traits)];
  return { odd, even, both: stripes([odd, even]) };
}

describe("stripes", () => {
  test("opens, names and closes every counter", async () => {
    const { odd, even, both } = pair({ findings: [{ setting: "fsync", message: "It is off.", fix: "On." }] });
    expect(both.identity).toBe("stripes [from 1, from 2]");
    expect(await both.open(soon())).toEqual({
      stripes: 2,
      findings: [{ setting: "fsync", message: "Stripe 2 of 2 (from 2): It is off.", fix: "On." }],
    });
    await both.close();
    expect([...odd.calls, ...even.calls]).toEqual(["open", "close", "open", "close"]);
  });

  test.each(["down", "silent"])(
    "moves on from a stripe that is %s, and stays with the one that answers",
    async (state) => {
      const { odd, even, both } = pair();
      await both.open(soon());
      expect(await reserve(both, 2)).toEqual([1n, 3n]);
      odd.state = state;
      expect(await reserve(both, 2)).toEqual([2n, 4n]);
      odd.state = "up";
      expect(await reserve(both, 1)).toEqual([6n]);
      even.state = "down";
      expect(await reserve(both, 1)).toEqual([5n]);
      expect(odd.calls.includes("aborted")).toBe(state === "silent");
    },
  );

  test.each(["down", "silent"])("a stripe that is %s at the start is opened before its first use", async (state) => {
    const { odd, even, both } = pair();
    odd.state = state;
    expect(settingsOf((await both.open(soon())).findings)).toEqual(["stripes"]);
    expect(await reserve(both, 1)).toEqual([2n]);
    Object.assign(odd, { state: "up", calls: [] });
    even.state = "down";
    expect(await reserve(both, 1)).toEqual([1n]);
    expect(odd.calls.slice(-2)).toEqual(["open", "reserve"]);
  });

  test("deadlines shorter than its patience still get past a silent stripe", async () => {
    const { odd, even, both } = pair();
    odd.state = "silent";
    await expect(both.open(AbortSignal.timeout(1))).rejects.toThrow();
    await both.open(soon());
    Object.assign(odd, { state: "up" });
    even.state = "silent";
    await expect(both.reserve(1, AbortSignal.timeout(1))).rejects.toThrow();
    even.calls = [];
    expect(await reserve(both, 1)).toEqual([1n]);
    expect(even.calls).not.toContain("reserve");
  });

  test("with all down it names every reason; it is exhausted only when all are", async () => {
    const { odd, even, both } = pair();
    odd.state = even.state = "down";
    await expect(both.open(soon())).rejects.toMatchObject({ code: "STORE_UNAVAILABLE" });
    odd.state = new HapaxError("EXHAUSTED", "full");
    await expect(reserve(both, 1)).rejects.toThrow(/Stripe 1 .*full.*Stripe 2 .*refused/);
    await expect(reserve(both, 1)).rejects.toMatchObject({ code: "STORE_UNAVAILABLE" });
    even.state = odd.state;
    await expect(reserve(both, 1)).rejects.toMatchObject({ code: "EXHAUSTED" });
  });

  test.each(["read-only", "tls"])("a stripe that is shut (%s) is passed over, unless all are", async (barrier) => {
    const { odd, even, both } = pair();
    odd.state = shutOut(barrier, "shut");
    await both.open(soon());
    expect(await reserve(both, 2)).toEqual([2n, 4n]);
    even.state = odd.state;
    await expect(reserve(both, 1)).rejects.toMatchObject(refusal("STORE_DENIED", "shut"));
  });

  test("a stripe that is set up wrongly is not passed over", async () => {
    const { even, both } = pair();
    even.state = new HapaxError("STORE_NOT_DURABLE", "forgetful");
    await expect(both.open(soon())).rejects.toBe(even.state);
    await expect(both.open(soon())).rejects.toBe(even.state);
  });

  test.each([
    ["offset", { next: 2n }],
    ["increment", { step: 1n }],
  ])("a block from a stripe that lost its %s is refused, call after call", async (_, fault) => {
    const { odd, both } = pair();
    await both.open(soon());
    Object.assign(odd, fault);
    for (let call = 0; call < 2; call++) {
      await expect(reserve(both, 2)).rejects.toMatchObject(
        refusal("STORE_CORRUPT", "increment of 2 and an offset of 1"),
      );
    }
  });

  test("lower numbers from one stripe's cache are skipped", async () => {
    const { odd, even, both } = pair({ cached: true });
    odd.state = "down";
    even.next = 6n;
    expect(await both.open(soon())).not.toHaveProperty("cached");
    expect(await reserve(both, 1)).toEqual([6n]);
    even.next = 2n;
    expect(await reserve(both, 1)).toEqual([8n]);
  });

  test("refuses what is not a list of counters on one server each", async () => {
    for (const given of [undefined, [], [counter(1, 1)], [counter(1, 2), "mysql://host"]]) {
      expect(() => stripes(given)).toThrow("two or more counters");
    }
    await expect(stripes([counter(1, 2), pair().both]).open(soon())).rejects.toThrow("stripes of its own");
  });
});
