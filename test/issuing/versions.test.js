import fc from "fast-check";
import { expect, test } from "vitest";
import { raise } from "../../src/admin/raise.js";
import { sectionOf } from "../../src/issuing/kinds/versions/definition.js";
import { createStage, isRising, START, times, withCode } from "../support/stage.js";

test("a key's versions rise across processes", async () => {
  const stage = createStage();
  const all = times(3, () => stage.start().versions("inbox"));
  const seen = { ada: [], bob: [], "a/b\n'\u{1f600}": [] };
  for (let turn = 0; turn < 30; turn++) {
    for (const [key, versions] of Object.entries(seen)) versions.push(...(await all[turn % 3].take(key, 2)));
  }
  expect(Object.values(seen).map(isRising)).toEqual([true, true, true]);
});

test("storage does not grow with keys, and calls in flight share reservations", async () => {
  const stage = createStage();
  const versions = stage.start().versions("inbox", { sections: 4, as: "number" });
  await versions.ready();
  const issued = await Promise.all(times(1000, (n) => versions.next(`user:${n}`)));
  expect([(await stage.records()).size, stage.swaps]).toEqual([6, 6]);
  expect(Math.max(...issued)).toBeLessThan(300);
});

test("a key's section is the FNV-1a of its UTF-8, folded, modulo the sections", () => {
  const fnv1a = (key) =>
    Buffer.from(key).reduce((hash, byte) => ((hash ^ BigInt(byte)) * 16777619n) % 2n ** 32n, 2166136261n);
  expect([fnv1a("a"), fnv1a("foobar")]).toEqual([0xe40c292cn, 0xbf9cf968n]);
  const keys = fc.oneof(fc.string({ minLength: 1 }), fc.string({ unit: "binary", minLength: 1 }));
  fc.assert(
    fc.property(keys, fc.integer({ min: 1, max: 4096 }), (key, sections) => {
      expect(sectionOf(key, sections)).toBe(Number(fnv1a(key) ^ (fnv1a(key) >> 16n)) % sections);
    }),
  );
});

test.each(["", "k".repeat(1025), 42, undefined])("a key that is not 1 to 1,024 characters is refused", async (key) => {
  const stage = createStage();
  await expect(stage.start().versions("inbox").next(key)).rejects.toEqual(withCode("INVALID_OPTION", "1 to 1024"));
  expect(stage.swaps).toBe(0);
});

test("a raise lifts every key", async () => {
  const hapax = createStage().start();
  await hapax.registry.create("versions", "inbox", {});
  await raise(hapax.registry, "inbox", { to: 500n });
  const issued = await Promise.all(times(100, (n) => hapax.versions("inbox", { as: "number" }).next(`user:${n}`)));
  expect(Math.min(...issued)).toBe(500);
});

test("the status recovers with the store, though the key that failed is never asked for again", async () => {
  const stage = createStage();
  const hapax = stage.start();
  const versions = hapax.versions("inbox");
  await versions.ready();
  hapax.process.isCut = true;
  await expect(stage.finish(versions.next("ada"))).rejects.toEqual(withCode("STORE_UNAVAILABLE"));
  expect(hapax.status()[0].state).toBe("degraded");
  hapax.process.isCut = false;
  expect(sectionOf("cy", 16)).not.toBe(sectionOf("ada", 16));
  await versions.next("cy");
  expect(hapax.status()[0].state).toBe("ready");
});

test("raising many sections keeps few calls in flight, and has no deadline for the whole", async () => {
  const stage = createStage();
  const hapax = stage.start({ latencyMs: 100, timeoutMs: 1000 });
  await stage.finish(hapax.registry.create("versions", "inbox", { sections: 300 }));
  const swapsAt = new Map();
  hapax.process.onSwap = (apply) => {
    swapsAt.set(stage.now, (swapsAt.get(stage.now) ?? 0) + 1);
    return apply();
  };
  await stage.finish(raise(hapax.registry, "inbox", { to: 70n }));
  expect(Math.max(...swapsAt.values())).toBeLessThanOrEqual(16);
  expect(await stage.record("versions/inbox/299")).toMatchObject({ next: "70" });
});

test("the status tells why the definition could not be loaded", async () => {
  const stage = createStage();
  await stage.put("def/inbox", "x");
  const hapax = stage.start();
  const call = hapax.versions("inbox").next("ada");
  expect(hapax.status()[0].state).toBe("starting");
  await expect(call).rejects.toEqual(withCode("STORE_CORRUPT"));
  expect(hapax.status()).toMatchObject([{ state: "failed", error: { code: "STORE_CORRUPT" } }]);
});

test("ready heeds a signal that has aborted, even with nothing to wait for", async () => {
  const { ready } = createStage().start().versions("inbox");
  await ready();
  await expect(ready({ signal: AbortSignal.abort("gone") })).rejects.toBe("gone");
});

test("eight sections go to the store at once, and closing in an outage does not wait for the rest", async () => {
  const stage = createStage();
  const hapax = stage.start();
  const versions = hapax.versions("inbox", { sections: 256 });
  await versions.ready();
  let swapping = 0;
  hapax.process.onSwap = () => new Promise(() => swapping++);
  const calls = Promise.allSettled(times(1000, (n) => versions.next(`user:${n}`)));
  await stage.pass(1000);
  expect(swapping).toBe(8);
  await stage.finish(Promise.all([calls, hapax.close()]));
  expect(stage.now - START).toBeLessThan(15_000);
});
