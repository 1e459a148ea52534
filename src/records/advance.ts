// The second write that a store may offer, so that rivals for one count do not spend their time losing swaps.

/**
 * Moves a record of exactly the shape `HEAD REVISION,"token":"TOKEN","next":"NEXT TAIL`, where REVISION and NEXT are
 * decimal digits and TOKEN is of `0-9a-z`. Its revision rises by one.
 */
export interface Advance {
  /** `{"format":1,"revision":` and `"}`, or their like: ASCII with no single quote or backslash. A tail starts with `"`. */
  readonly head: string;
  readonly tail: string;
  /** The new token. */
  readonly token: string;
  /** What is added to `next`, unless that would then be above `limit`. */
  readonly by: bigint;
  readonly limit: bigint;
}

/** The two numbers of a record that has the shape. */
export interface Position {
  readonly revision: bigint;
  readonly next: bigint;
}

/** What a store must write for an advance, or undefined if the record does not match. */
export function advanced(value: string | undefined, advance: Advance): string | undefined {
  const from = positionIn(value, advance);
  return from && from.next + advance.by <= advance.limit ? advancedFrom(from, advance) : undefined;
}

export function positionIn(value: string | undefined, { head, tail }: Advance): Position | undefined {
  if (!value?.startsWith(head) || !value.endsWith(tail)) return undefined;
  const [, revision, next] =
    /^(\d+),"token":"[0-9a-z]*","next":"(\d+)$/.exec(value.slice(head.length, -tail.length)) ?? [];
  return revision && next ? { revision: BigInt(revision), next: BigInt(next) } : undefined;
}

export function advancedFrom({ revision, next }: Position, { head, tail, token, by }: Advance): string {
  return `${head}${revision + 1n},"token":"${token}","next":"${next + by}${tail}`;
}

/** The shape as a regular expression without anchors, in the syntax that SQL engines share. */
export function shapePattern({ head, tail }: Advance, digits: string): string {
  const literal = (text: string): string => text.replace(/[$()*+.?[\]^{|}]/g, "\\$&");
  return `${literal(head)}${digits},"token":"[0-9a-z]*","next":"${digits}${literal(tail)}`;
}

/** The ends of a count's record as `encodeRecord` writes it. */
export function plainShape(modulus: number | undefined): Pick<Advance, "head" | "tail"> {
  return modulus === undefined
    ? { head: '{"format":1,"revision":', tail: '"}' }
    : { head: '{"format":3,"revision":', tail: `","modulus":${modulus}}` };
}
