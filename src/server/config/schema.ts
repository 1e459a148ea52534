import { z } from "zod";
import { accessShape } from "../access.js";
import { generatorSchema } from "../definitions.js";
import { MAX_BLOCK_COUNT } from "../limits.js";
import { wholeNumber } from "../validation.js";
import { LOG_LEVELS } from "./flags.js";

const DAY_MS = 86_400_000;

const port = wholeNumber(0, 65_535);
const text = z.string().min(1, "give text that is not empty.");

/** Other programs write INFO and WARNING. */
const levelName = (value: unknown): unknown =>
  typeof value === "string" ? value.toLowerCase().replace(/^warning$/, "warn") : value;

/** As a Map, since `__proto__` is a valid name. */
const generators = z.preprocess(
  (value) => (Object(value) === value && !Array.isArray(value) ? new Map(Object.entries(value as object)) : value),
  z.map(z.string(), generatorSchema(["pinned", "process"])),
);

export const settingsSchema = z.strictObject({
  store: text.optional(),
  witness: text.optional(),
  acknowledge: z.array(text).optional(),
  host: text.default("127.0.0.1"),
  port: port.default(4272),
  respPort: port.optional(),
  compat: z.array(z.enum(["leaf", "tinyid"])).default(() => []),
  thriftPort: port.optional(),
  noeqPort: port.optional(),
  compatGenerator: text.optional(),
  // The `step` of Tinyid's own sample rows.
  tinyidMaxSegment: wholeNumber(1, MAX_BLOCK_COUNT).default(100_000),
  tlsCert: text.optional(),
  tlsKey: text.optional(),
  ...accessShape,
  logLevel: z.preprocess(levelName, z.enum(LOG_LEVELS)).default("info"),
  timeoutMs: wholeNumber(1, 3_600_000).default(5000),
  maxConnections: wholeNumber(1, 1_000_000).default(10_000),
  // Longer than load balancers keep a connection, so that they are the ones to close it.
  idleMs: wholeNumber(100, 30 * DAY_MS).default(900_000),
  drainDelayMs: wholeNumber(0, 600_000).default(0),
  generators: generators.default(() => new Map()),
});

export type Settings = z.output<typeof settingsSchema>;
