import { invalidOption } from "../options.js";
import type { Block } from "./block.js";
import type { Finding } from "./store.js";

/**
 * Somewhere to reserve numbers. The default is a record in the store; a database's own counter is another.
 * Only `reserve` is required.
 */
export interface Counter {
  /** Durably reserves about `count` numbers, and at least one, that nobody else has been or will be given. */
  reserve(count: number, signal: AbortSignal): Promise<Block[]>;
  /** Its kind and location, such as `"custom:orders-db"`, never its credentials. A sequence's definition pins it. */
  readonly identity?: string;
  /** Called before the first reservation, and again if it fails. Checks the counter and its server's durability. */
  open?(signal: AbortSignal): Promise<CounterTraits>;
  close?(): Promise<void>;
}

/** What a sequence must know of its counter to judge the blocks that come from it. */
export interface CounterTraits {
  findings: Finding[];
  /** With N stripes, numbers rise only within each class `mod N`. Default 1. */
  stripes?: number;
  /** Whether a connection may hand out numbers that it set aside earlier, which are lower but were never issued. */
  cached?: boolean;
}

/** What a definition pins in place of an identity when its numbers come from a record in the store. */
export const STORE_COUNTER = "store";

export function identityOf(counter: Counter): string {
  if (typeof counter?.reserve !== "function") throw invalidOption("counter", counter, "give an object with reserve().");
  const { identity = "custom" } = counter;
  return identity === STORE_COUNTER ? "custom store" : identity;
}

/** Two counters without an identity look alike, so one name could take its numbers from both. */
export function namelessFindings({ identity }: Counter): Finding[] {
  if (identity !== undefined) return [];
  const message = "The counter has no identity, so a process with a different counter would not be refused.";
  return [
    {
      name: "no-identity",
      setting: "identity",
      message,
      fix: 'Set its identity, beginning with "custom:", as in "custom:orders-db".',
    },
  ];
}
