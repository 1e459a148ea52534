import { getEventListeners } from "node:events";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { advanced } from "../../src/records/advance.js";
import { BY_ONE, countAt } from "../../src/testing/conformance/advances.js";
import { storeConformance } from "../../src/testing/conformance.js";
import { soon } from "./calls.js";
import { startProxy } from "./proxy.js";

/** Like `describe`, but if there is a reason to skip (see `skipReason`), one skipped test shows it instead. */
export function describeUnless(reason, name, body) {
  if (reason) test(name, ({ skip }) => skip(reason));
  else describe(name, body);
}

/**
 * Runs the conformance suite on a real server, through a proxy that loses replies and goes silent.
 * `server()` gives the running server, and `createStore({ host, port })` a store that connects to that address.
 */
export function testConformance(name, { server, createStore }) {
  describe(`${name} conforms`, () => {
    let proxy;
    beforeAll(async () => {
      proxy = await startProxy(server().port);
    });
    afterAll(() => proxy?.stop());
    const faults = {
      loseReply: (skip) => proxy.loseReply(skip),
      goSilent: () => proxy.goSilent(),
      heal: () => proxy.heal(),
    };
    for (const check of storeConformance({ createStore: () => createStore(proxy), faults }))
      test(check.name, check.run);
  });
}

/** The suite lets a store decline. This one must not, from `next` on. */
export async function expectAdvances(store, next) {
  let value = countAt(next);
  await store.swap(`count/${next}`, undefined, value, soon());
  const signal = soon();
  for (let step = 0; step < 8; step++) {
    value = advanced(value, BY_ONE);
    expect(await store.advance(`count/${next}`, BY_ONE, signal)).toBe(value);
    expect(getEventListeners(signal, "abort")).toEqual([]);
  }
}
