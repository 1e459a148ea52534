// The second write that a store may offer, so that rivals for one count do not spend their time losing swaps.

/**
 * Moves a record of exactly the shape `HEAD REVISION,"token":"TOKEN","next":"NEXT TAIL`, where REVISION and NEXT are
 * decimal digits and TOKEN is of `0-9a-z`. Its revision rises by one.
 */
export interface Advance {
  /** `{"format":1,"revision":` and `"}`, or their like. They have no single quote and no backslash. */
  readonly head: string;
  readonly tail: string;
  /** The new token. */
  readonly token: string;
  /** What is added to `next`, unless that would then be above `limit`. */
  readonly by: bigint;
  readonly limit: bigint;
}

/** What a store must write for an advance, or undefined if the record does not match. */
export function advanced(value: string | undefined, { head, tail, token, by, limit }: Advance): string | undefined {
  if (!value?.startsWith(head) || !value.endsWith(tail)) return undefined;
  const [, revision, next] =
    /^(\d+),"token":"[0-9a-z]*","next":"(\d+)$/.exec(value.slice(head.length, -tail.length)) ?? [];
  if (revision === undefined || next === undefined || BigInt(next) + by > limit) return undefined;
  return `${head}${Number(revision) + 1},"token":"${token}","next":"${BigInt(next) + by}${tail}`;
}

/** The ends of a count's record as `encodeRecord` writes it. */
export function plainShape(modulus: number | undefined): Pick<Advance, "head" | "tail"> {
  return modulus === undefined
    ? { head: '{"format":1,"revision":', tail: '"}' }
    : { head: '{"format":3,"revision":', tail: `","modulus":${modulus}}` };
}
