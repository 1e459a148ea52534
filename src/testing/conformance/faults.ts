import { advanced } from "../../records/advance.js";
import type { Store } from "../../records/store.js";
import { messageOf } from "../../text.js";
import { BY_ONE, countAt } from "./advances.js";
import { create, deadline, ensure, ensureEqual, listed, outcomeWithin, type Trial } from "./trial.js";

/** Control of the network between the stores and their server, as a TCP proxy has it. */
export interface Faults {
  /** Lets `skip` replies pass, then cuts the connection in place of the next one. Requests still reach the server. */
  loseReply(skip: number): void | Promise<void>;
  /** Every connection, open or opened before `heal`, carries nothing more, for good, and is not closed. */
  goSilent(): void | Promise<void>;
  /** New connections work again, and no further reply is lost. */
  heal(): void | Promise<void>;
}

/** A swap may take several round trips, and any of them may be the one that writes. */
const ROUND_TRIPS = 6;

/** Reads as Hapax does after a fault: again and again, each try with a deadline. */
async function readOnceRecovered(store: Store, key: string): Promise<string | undefined> {
  const patience = deadline();
  for (;;) {
    try {
      return await store.read(key, AbortSignal.timeout(2000));
    } catch (error) {
      ensure(!patience.aborted, `The store did not recover once the network had: ${messageOf(error)}`);
      await new Promise((resolve) => setTimeout(resolve, 50));
    }
  }
}

export const FAULT_CHECKS: Record<string, (trial: Trial, faults: Faults) => Promise<void>> = {
  async "a swap whose reply is lost does not grant"({ store, key }, faults): Promise<void> {
    let value: string | undefined = "first";
    await create(store, key, value);
    for (let attempt = 0; attempt < 3 * ROUND_TRIPS; attempt++) {
      const next = `attempt ${attempt}`;
      await faults.loseReply(attempt % ROUND_TRIPS);
      const isGranted = await store.swap(key, value, next, AbortSignal.timeout(3000)).catch(() => false);
      await faults.heal();
      const found = await readOnceRecovered(store, key);
      if (isGranted) ensureEqual("Reading after a granted swap", found, next);
      else if (found === next) return;
      else ensureEqual("Reading after a swap that was not applied", found, value);
      value = found;
    }
    ensure(false, "Every applied swap returned true, though replies were lost. Never infer a grant from a read.");
  },

  async "an advance that gets no reply rejects, and is not sent again"({ store, key }, faults): Promise<void> {
    if (!store.advance) return;
    let value: string | undefined = countAt(1n);
    await create(store, key, value);
    for (let attempt = 0; attempt < 3 * ROUND_TRIPS; attempt++) {
      const advance = { ...BY_ONE, token: `t${attempt}` };
      await faults.loseReply(attempt % ROUND_TRIPS);
      const answer = await store.advance(key, advance, AbortSignal.timeout(3000)).catch(() => null);
      await faults.heal();
      const found = await readOnceRecovered(store, key);
      if (answer !== null) ensureEqual("Reading after an advance that answered", found, answer ?? value);
      if (found !== value) ensureEqual("Reading after one advance", found, advanced(value, advance));
      if (found !== value && answer === null) return;
      value = found;
    }
    ensure(false, "Every applied advance gave a value, though replies were lost. Never infer a grant from a read.");
  },

  async "on a silent connection a call ends with its signal, and the store recovers"(trial, faults): Promise<void> {
    const { store, root, key } = trial;
    await create(store, key, "1");
    const calls: Record<string, (signal: AbortSignal) => Promise<unknown>> = {
      read: (signal) => store.read(key, signal),
      swap: (signal) => store.swap(`${key}/other`, undefined, "1", signal),
      ...(store.advance && { advance: async (signal) => store.advance?.(key, BY_ONE, signal) }),
      list: (signal) => listed(store, root, signal),
      open: (signal) => store.close().then(() => store.open(signal)),
    };
    for (const [name, call] of Object.entries(calls)) {
      await faults.goSilent();
      ensureEqual(`A silent ${name}`, await outcomeWithin(8000, call(AbortSignal.timeout(200))), "rejected");
      await faults.heal();
      if (name === "open") await store.open(deadline());
      ensureEqual(`Reading after a silent ${name}`, await readOnceRecovered(store, key), "1");
    }
  },
};
