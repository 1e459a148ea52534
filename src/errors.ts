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

  constructor(code: ErrorCode, message: string, options?: { cause?: unknown }) {
    super(message, options);
    this.code = code;
    this.retryable = RETRYABLE.includes(code);
  }

  /** An application may load the ESM and CommonJS builds at once, and each has its own copy of this class. */
  static override [Symbol.hasInstance](value: unknown): value is HapaxError {
    return (value as Error | undefined)?.name === "HapaxError";
  }
}
