export type ErrorCode =
  | "INVALID_OPTION"
  | "INVALID_ID"
  | "NOT_READY"
  | "CLOSED"
  | "UNKNOWN_GENERATOR"
  | "DEFINITION_MISMATCH"
  | "NO_FREE_WORKER"
  | "RESERVATION_SPENT"
  | "TIME_LAG"
  | "BEFORE_EPOCH"
  | "EXHAUSTED"
  | "SEALED"
  | "NO_RANDOMNESS"
  | "NOT_IN_TRANSACTION"
  | "NOT_INSTALLED"
  | "STORE_UNAVAILABLE"
  | "STORE_DENIED"
  | "STORE_NOT_DURABLE"
  | "STORE_CHANGED"
  | "STORE_TOO_NEW"
  | "STORE_CORRUPT";

const RETRYABLE: readonly ErrorCode[] = [
  "NOT_READY",
  "NO_FREE_WORKER",
  "RESERVATION_SPENT",
  "TIME_LAG",
  "STORE_UNAVAILABLE",
];

interface Details {
  cause?: unknown;
  option?: string | undefined;
  fix?: string | undefined;
}

/**
 * Every error that Hapax throws. Branch on `code`; the message is for people.
 *
 * @example
 * try { await ids.next(); } catch (error) { if (error instanceof HapaxError && error.retryable) retryLater(); }
 */
export class HapaxError extends Error {
  override readonly name = "HapaxError";
  readonly code: ErrorCode;
  /** Whether the same call may succeed later with nothing changed. */
  readonly retryable: boolean;
  /** The option that it is about, if there is one, such as `epoch` or `parts.brand`. */
  declare readonly option?: string;
  /** The part of the message to show beside that option's field, if not all of it. */
  declare readonly fix?: string;

  constructor(code: ErrorCode, message: string, details?: Details) {
    super(message, details);
    if (details?.option) this.option = details.option;
    if (details?.option && details.fix) this.fix = details.fix;
    this.code = code;
    this.retryable = RETRYABLE.includes(code);
  }

  /** An application may load the ESM and CommonJS builds at once, and each has its own copy of this class. */
  static override [Symbol.hasInstance](value: unknown): value is HapaxError {
    return (value as Error | undefined)?.name === "HapaxError";
  }
}
