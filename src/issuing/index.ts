// The only door for the layers above. docs/reasons/architecture.md says what is behind it.

export { type Entry, listNames, mergeDefinitions, parseEntry, readEntry } from "./catalog.js";
export { createHapax, type Hapax, hapaxOn, registryOf } from "./hapax.js";
export { Health } from "./health.js";
export { type CallOptions, checkCount, type IdTypes, isPassedOn, readCall } from "./kinds/calls.js";
export type { CodeOptions } from "./kinds/code/definition.js";
export type { Code } from "./kinds/code/issuer.js";
export type { TakenWorker } from "./kinds/context.js";
export { MAX_VALUE, type NumberAs, numberForm } from "./kinds/counting/common.js";
export { Count } from "./kinds/counting/count.js";
export { checkRaisedScopes, decodeScope, encodeScope } from "./kinds/counting/scopes.js";
export { definitionRows } from "./kinds/describe.js";
export { type AnyDefinition, type GeneratorKind, KIND_OPTIONS } from "./kinds/issuers.js";
export type {
  Batch,
  HeldWorker,
  Kind,
  Particulars,
  Raised,
  RaiseTarget,
  Recovery,
  ScopeCount,
} from "./kinds/kind.js";
export { KINDS, kindNamed, optionsOfAll } from "./kinds/list.js";
export { namesOf, type OptionSpec, particularsOf, type ValueSpec } from "./kinds/options.js";
export { boundsOf, type SequenceDefinition, type SequenceOptions } from "./kinds/sequence/definition.js";
export { detachSequence } from "./kinds/sequence/detach.js";
export { type ScopedSequence, type Sequence, sequenceGenerator } from "./kinds/sequence/generator.js";
export { exhausted, needsCounter } from "./kinds/sequence/issuer.js";
export type { SerialOptions } from "./kinds/serial/definition.js";
export type { ScopedSerial, Serial } from "./kinds/serial/issuer.js";
export { checkLikelyEpoch, layoutOf, parseWorkers, type SnowflakeDefinition } from "./kinds/snowflake/definition.js";
export { Dispenser } from "./kinds/snowflake/dispenser.js";
export type { Snowflake, SnowflakeOptions } from "./kinds/snowflake/generator.js";
export { type GrantedWindow, grantWindow } from "./kinds/snowflake/grant.js";
export type { SnowflakeIssuer } from "./kinds/snowflake/issuer.js";
export { checkLifetime } from "./kinds/snowflake/lifetime.js";
export { type LocalSnowflakeOptions, localSnowflake, rewindLocalSnowflakes } from "./kinds/snowflake/local.js";
export { Ticker } from "./kinds/snowflake/ticker.js";
export { ownWorkers } from "./kinds/snowflake/workers.js";
export type { VersionsOptions } from "./kinds/versions/definition.js";
export type { Versions } from "./kinds/versions/issuer.js";
export { type AnyIssuer, type GeneratorStatus, type HapaxOptions, Registry } from "./registry.js";
export { drain, FORMS, type Form, Run } from "./run.js";
export { type Generators, listGenerators, ownOf, subjectOfGenerator } from "./subjects.js";
export { type Survey, survey } from "./survey.js";
