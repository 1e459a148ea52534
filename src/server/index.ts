import { z } from "zod";
import { HapaxError } from "../errors.js";
import { type Hapax, registryOf } from "../issuing/index.js";
import { invalidOption } from "../options.js";
import { type AccessOptions, accessShape } from "./access.js";
import { createApp } from "./http/app.js";
import { type Log, Service } from "./service.js";
import { describeProblem, validate } from "./validation.js";

export interface HandlerOptions extends AccessOptions {
  /** Where it is mounted, such as `/ids`, if requests come with that in their path. */
  basePath?: string;
}

const ignore = (): void => {};

/** The application has its own log, and hears of outages from `onEvent`. A bug must still be seen. */
const LOG: Log = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: (fields, message) => console.error(`hapax: ${message}`, fields),
};

/**
 * The routes of `hapax serve` as one function, for any framework that speaks Request and Response.
 * Closing `hapax` stays with the caller.
 *
 * @example
 * const handler = createHandler(hapax, { basePath: "/ids", tokens: [{ token: process.env.IDS_TOKEN }] });
 * app.all("/ids/*", (context) => handler(context.req.raw));
 */
export function createHandler(hapax: Hapax, options: HandlerOptions = {}): (request: Request) => Promise<Response> {
  const registry = registryOf(hapax);
  if (!registry) throw invalidOption("The first argument", hapax, "give what createHapax() returned.");
  if (!registry.runtime.scheduler.hasBackground) {
    throw invalidOption(
      "serverless",
      true,
      "the service works in the background. Give a Hapax with serverless: false.",
    );
  }
  const path = z.string().regex(/^(\/[\w.~-]+)*\/?$/, 'give a path such as "/ids".');
  const { basePath, ...access } = validate(
    z.strictObject({ ...accessShape, basePath: path.optional() }),
    options,
    (problem) => new HapaxError("INVALID_OPTION", `In the options of createHandler, ${describeProblem(problem)}`),
  );
  const app = createApp(new Service(registry, access, LOG), { basePath });
  return (request) => app(request);
}
