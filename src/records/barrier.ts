import { HapaxError } from "../errors.js";

type Barrier = "tls" | "login" | "read-only";

/** A denial at the door. A missing right differs from it in that a restore may be about to grant that. */
export function shutOut(barrier: Barrier, message: string, cause?: Error): HapaxError {
  return Object.defineProperty(new HapaxError("STORE_DENIED", message, cause && { cause }), "barrier", {
    value: barrier,
  });
}

export function barrierOf(error: unknown): Barrier | undefined {
  return Object(error).barrier;
}

/** Whether a failover or a change of certificates may be the cause, and so may end it. */
export function mayLift(error: unknown): boolean {
  return barrierOf(error) === "tls" || barrierOf(error) === "read-only";
}
