// What the counters that add to a stored number have in common.
import { HapaxError } from "../../errors.js";
import { invalidOption, toInteger } from "../../options.js";
import type { Block } from "../../records/block.js";

/** Makes a counter one of several stripes. The names and their meaning are those of MySQL's auto-increment. */
export interface StripeOptions {
  /** Issues only every `increment`th number. Default 1. */
  increment?: number;
  /** Which of them, from 1 to `increment`: the numbers `offset`, `offset + increment`, ... Default 1. */
  offset?: number;
}

/** The numbers `x` with `x mod modulus = remainder`. */
export interface Stripe {
  modulus: bigint;
  remainder: bigint;
}

export function stripeOf({ increment = 1, offset = 1 }: StripeOptions): Stripe {
  const modulus = toInteger("increment", increment, 1, 65_535);
  return { modulus: BigInt(modulus), remainder: BigInt(toInteger("offset", offset, 1, modulus) % modulus) };
}

/** The part of a counter's identity that names its stripe. */
export function stripeLabel({ modulus, remainder }: Stripe): string {
  return modulus === 1n ? "" : ` ${remainder} mod ${modulus}`;
}

/** The `count` numbers of a stripe among the `count * modulus` numbers that end at `last`. */
export function blockEndingAt(last: bigint, count: number, { modulus, remainder }: Stripe): Block {
  const lowest = last - BigInt(count) * modulus + 1n;
  const skipped = (((remainder - lowest) % modulus) + modulus) % modulus;
  return { first: lowest + skipped, count, step: modulus };
}

/** Near the end of a column's range a whole block overflows although numbers are left, so ask for less. */
export async function reserveWhatFits(count: number, attempt: (count: number) => Promise<Block>): Promise<Block[]> {
  for (let size = count; ; size = Math.floor(size / 2)) {
    try {
      return [await attempt(size)];
    } catch (error) {
      if (size <= 1 || !(error instanceof HapaxError && error.code === "EXHAUSTED")) throw error;
    }
  }
}

/** The name of a table, a column or a key. Any text will do, since it is quoted or sent as a parameter. */
export function toName(what: string, value: unknown): string {
  if (typeof value === "string" && /^[^\p{Cc}\p{Cs}]{1,512}$/u.test(value)) return value;
  throw invalidOption(what, value, "give 1 to 512 characters of text, without control characters.");
}
