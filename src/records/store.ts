import type { Advance } from "./advance.js";

/** A setting of the engine that could lose an acknowledged write, or that could not be read. */
export interface Finding {
  /** What `acknowledge` takes, such as `postgres-fsync`. It never changes. Default: the setting. */
  name?: string;
  /** The engine's own name for the setting, such as `fsync`. */
  setting: string;
  message: string;
  /** What to change. */
  fix: string;
}

/**
 * Where reservations are recorded. An adapter knows nothing about IDs.
 *
 * Keys are UTF-8 text of at most 512 bytes without control characters, compared as bytes. A call whose signal aborts
 * rejects at once and drops its connection. Idle connections never keep the process alive.
 */
export interface Store {
  /** Names the ID space in full, for people: the engine, where it is, and the prefix. It holds no secret. */
  readonly location?: string;
  /** @internal What a provider's shared proxy may choose the database by, such as the user. It is never shown. */
  readonly route?: string;
  /** @internal All that it was made from, secrets too, to tell whether a later store differs. It is never shown. */
  givenSettings?(): string;
  /** Sees every swap that returned before this call began. */
  read(key: string, signal: AbortSignal): Promise<string | undefined>;
  /** Atomic and durable: writes `next` only if the value is still exactly `expected` (undefined: absent). */
  swap(key: string, expected: string | undefined, next: string, signal: AbortSignal): Promise<boolean>;
  /** Atomic and durable. Gives the new value, or undefined if it wrote nothing. A store may decline any, or lack this. */
  advance?(key: string, advance: Advance, signal: AbortSignal): Promise<string | undefined>;
  /** Every record whose key starts with `prefix`, in any order. */
  list(prefix: string, signal: AbortSignal): AsyncIterable<[key: string, value: string]>;
  /** The store's own clock, in Unix ms. */
  now(signal: AbortSignal): Promise<number>;
  /**
   * Connects, and returns the engine's settings that could lose an acknowledged write.
   * It may be called again, also after it failed and after `close`. If `mayCreate` is false and the store lacks its
   * table, it makes nothing and throws UNKNOWN_GENERATOR.
   */
  open(signal: AbortSignal, mayCreate?: boolean): Promise<Finding[]>;
  close(): Promise<void>;
  /** Undefined if the engine cannot tell. It is read about once a second while IDs are reserved. */
  identity?(signal: AbortSignal): Promise<Identity | undefined>;
  /** The changes of identity that the user has said, with `acceptRisk`, lose nothing. */
  readonly acceptedChanges?: AcceptedChanges | undefined;
}

/**
 * What a restore, a promotion or a clone changes, and a plain restart does not. It holds no secret. An object has a
 * one-word name for each part, and leaves out those that cannot be read. A value has no comma.
 */
export type Identity = string | Readonly<Record<string, string | undefined>>;

/** `failover` covers a change of the parts `timeline` and `server` alone, and `store-changed` every change. */
export type AcceptedChanges = "failover" | "store-changed";

/** The location of every memory store, though no two of them share anything. */
export const IN_MEMORY = "the memory of this process";
