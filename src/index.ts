export { type ErrorCode, HapaxError } from "./errors.js";
export type { HapaxEvent } from "./events.js";
export * from "./formats/index.js";
export type { Reading } from "./formats/reading.js";
export type {
  CallOptions,
  Code,
  CodeOptions,
  GeneratorStatus,
  HapaxOptions,
  ScopedSequence,
  ScopedSerial,
  Sequence,
  SequenceOptions,
  Serial,
  SerialOptions,
  Snowflake,
  SnowflakeOptions,
  Versions,
  VersionsOptions,
} from "./issuing/index.js";
export { createHapax, type Hapax, type LocalSnowflakeOptions, localSnowflake } from "./issuing/index.js";
export type { ParsedSerial } from "./patterns/template.js";
export { type Advance, advanced } from "./records/advance.js";
export type { Block } from "./records/block.js";
export type { Counter } from "./records/counter.js";
export type { AcceptedChanges, Finding, Identity, Store } from "./records/store.js";
export { stripes } from "./records/stripes.js";
