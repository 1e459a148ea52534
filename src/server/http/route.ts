import type { z } from "zod";
import type { Grant } from "../access.js";
import { type Fault, stopping } from "../faults.js";
import type { Service } from "../service.js";
import type { Reply } from "./replies.js";

export interface Call<Input> {
  service: Service;
  request: Request;
  /** The value of the path's one parameter. */
  subject: string;
  /** The query and the body together, checked. */
  input: Input;
  /** An open route may get one that is good for no name. */
  grant: Grant;
  /** Runs a function once the reply has left this process, as far as that is known. */
  afterReply(callback: () => void): void;
}

/** One entry serves the router, the validation and the OpenAPI document. */
export interface Route<Input = unknown> {
  /** ANY is every method but OPTIONS. */
  method: "GET" | "POST" | "PUT" | "ANY";
  /** As OpenAPI writes it, such as `/v1/ids/{name}`. */
  path: string;
  /** Its OpenAPI operationId, and its label in metrics. */
  operation: string;
  summary?: string;
  /** Whether it needs no token. */
  isOpen?: boolean;
  /** Whether it calls `admit` itself, since its token comes another way. Its `grant` is then good for no name. */
  admitsCallers?: boolean;
  /** Without one, the query and the body are not read. */
  input?: z.ZodType<Input>;
  /** By status: what it means, and the schema of each media type. */
  replies?: Record<number, { description: string; json?: z.ZodType; text?: true }>;
  answer(call: Call<Input>): Reply | Promise<Reply>;
}

/** A wait that ended because the client left is nobody's fault, and its reply goes nowhere. */
export function faultOf(
  { service, request, grant }: Pick<Call<unknown>, "service" | "request"> & { grant?: Grant },
  error: unknown,
): Fault {
  return request.signal.aborted ? stopping() : service.fault("http", error, grant);
}

/** Lets the compiler infer a route's input from its schema. */
export function route<Input>(entry: Route<Input>): Route {
  return entry;
}

/** Clients drop a segment that is `.` or `..`, so such a name is written after a `~`, which no name has. */
export function nameIn(segment: string): string {
  return segment.startsWith("~") ? segment.slice(1) : segment;
}
