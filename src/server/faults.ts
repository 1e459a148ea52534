import type { ErrorCode, HapaxError } from "../errors.js";

export type RefusalCode =
  "UNAUTHORIZED" | "FORBIDDEN" | "NOT_FOUND" | "METHOD_NOT_ALLOWED" | "TOO_LARGE" | "BUSY" | "INTERNAL";

/** An error of the service itself, for which the library has no code. */
export class Refusal extends Error {
  readonly code: RefusalCode;
  readonly retryable: boolean;

  constructor(code: RefusalCode, message: string) {
    super(message);
    this.code = code;
    this.retryable = code === "BUSY";
  }
}

/** What a caller is told when a request fails, on any protocol. */
export type Fault = HapaxError | Refusal;

export const HTTP_STATUS: Record<ErrorCode | RefusalCode, number> = {
  INVALID_OPTION: 400,
  INVALID_ID: 400,
  UNAUTHORIZED: 401,
  FORBIDDEN: 403,
  UNKNOWN_GENERATOR: 404,
  NOT_FOUND: 404,
  METHOD_NOT_ALLOWED: 405,
  DEFINITION_MISMATCH: 409,
  BEFORE_EPOCH: 409,
  EXHAUSTED: 409,
  SEALED: 409,
  STORE_CHANGED: 503,
  TOO_LARGE: 413,
  INTERNAL: 500,
  NO_RANDOMNESS: 500,
  NOT_IN_TRANSACTION: 500,
  NOT_INSTALLED: 500,
  BUSY: 503,
  CLOSED: 503,
  NOT_READY: 503,
  NO_FREE_WORKER: 503,
  RESERVATION_SPENT: 503,
  TIME_LAG: 503,
  STORE_UNAVAILABLE: 503,
  STORE_DENIED: 503,
  STORE_NOT_DURABLE: 503,
  STORE_TOO_NEW: 503,
  STORE_CORRUPT: 503,
};

export function stopping(): Refusal {
  return new Refusal("BUSY", "This server is stopping. Try another.");
}

export function describeFault(
  fault: Fault,
): Pick<Fault, "code" | "message" | "retryable"> & Pick<HapaxError, "option" | "fix"> {
  const { code, message, retryable } = fault;
  return { code, message, retryable, ...("option" in fault && { option: fault.option, fix: fault.fix }) };
}
