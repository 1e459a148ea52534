/** The `count` numbers `first`, `first + step`, ... */
export interface Block {
  first: bigint;
  count: number;
  step: bigint;
}

/** A run counts in small integers. */
export const MAX_BLOCK = 1e9;
