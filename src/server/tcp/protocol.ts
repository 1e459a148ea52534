// What a wire protocol must supply, and what it gets. It only turns requests into replies: connection.ts does the rest.
import type { Grant } from "../access.js";
import { type Fault, Refusal } from "../faults.js";
import { MAX_FRAME_BYTES } from "../limits.js";

/** Bytes, one a character, as `buffer.toString("latin1")` gives them. */
export type Bytes = string;

/** Serials and messages may have letters beyond ASCII. */
export function utf8(text: string): Bytes {
  return Buffer.from(text).toString("latin1");
}

/** What `read` gives when the input ends within a request. */
export const INCOMPLETE = -1;

export function frameTooLarge(): Refusal {
  return new Refusal("TOO_LARGE", `A request may have at most ${MAX_FRAME_BYTES} bytes.`);
}

export interface Protocol {
  /** Its label in logs and metrics. */
  readonly name: string;
  /** The last bytes of a connection that is turned away, or whose input cannot be read. They may be none. */
  refusal(fault: Fault): Bytes;
  open(peer: Peer): Session;
}

/** A protocol's state for one connection. */
export interface Session {
  /** Undefined until it has given a good token. A protocol without tokens leaves it out. */
  readonly grant?: Grant | undefined;
  /**
   * Reads the request at `offset`, gives its reply to the peer, and returns the offset after it, or INCOMPLETE.
   * What it throws closes the connection, with a refusal after the earlier replies. It must keep no part of `input`.
   */
  read(input: Buffer, offset: number): number;
}

export interface Peer {
  /** Aborts when the connection has closed. */
  readonly signal: AbortSignal;
  /** Replies are sent in the order of these calls. A promise that rejects closes the connection, with a refusal. */
  reply(bytes: Bytes | Promise<Bytes>): void;
  /** Reads no further request until `work` has settled: for one that is many, or that later ones must not overtake. */
  holdBack<Result>(work: Promise<Result>): Promise<Result>;
  /** Reads no further request until other connections have had a turn. */
  giveWay(): void;
  /** Counts and logs a failed request, and gives what its caller may be told. */
  fault(error: unknown): Fault;
  /** Reads no more, and closes after the replies so far. */
  end(): void;
}
