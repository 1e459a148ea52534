// Which numbers are the source's own. Its counter says nothing of how far another stripe has gone.
import type { Stripe } from "../../stores/counters/blocks.js";

export const EVERY_NUMBER: Stripe = { modulus: 1n, remainder: 0n };

/** The numbers that lie a multiple of `modulus` from `member`. */
export function stripeThrough(member: bigint, modulus: bigint): Stripe {
  return { modulus, remainder: ((member % modulus) + modulus) % modulus };
}

export function liesWithin(inner: Stripe = EVERY_NUMBER, outer: Stripe = EVERY_NUMBER): boolean {
  return inner.modulus % outer.modulus === 0n && inner.remainder % outer.modulus === outer.remainder;
}

export function describeStripe({ modulus, remainder }: Stripe = EVERY_NUMBER): string {
  const first = remainder || modulus;
  return `${first}, ${first + modulus}, ...`;
}

/** The numbers that a counter owns by its place among pinned stripes, if it is one of them. */
export function ownedStripe(pinned: string, identity: string): Stripe | undefined {
  if (!pinned.startsWith("stripes [")) return undefined;
  const members = `, ${pinned.slice("stripes [".length, -1)}, `;
  const at = members.indexOf(`, ${identity}, `);
  if (at < 0) return undefined;
  const countIn = (text: string): bigint => BigInt(text.split(", ").length - 1);
  const place = countIn(members.slice(0, at)) + 1n;
  const modulus = place + countIn(members.slice(at + `, ${identity}, `.length));
  return { modulus, remainder: place % modulus };
}
