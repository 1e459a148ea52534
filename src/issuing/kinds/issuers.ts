// What the library needs of each kind. It is apart from list.ts, so that the root import loads nothing of an operator's.
import type { Definition, DefinitionRules } from "../../records/definition.js";
import { CODE_OPTIONS, codeRules } from "./code/definition.js";
import { CodeIssuer } from "./code/issuer.js";
import type { Context } from "./context.js";
import type { Issuer } from "./kind.js";
import type { OptionSpec } from "./options.js";
import { SEQUENCE_OPTIONS, sequenceRules } from "./sequence/definition.js";
import { SequenceIssuer } from "./sequence/issuer.js";
import { SERIAL_OPTIONS, serialRules } from "./serial/definition.js";
import { SerialIssuer } from "./serial/issuer.js";
import { SNOWFLAKE_OPTIONS, snowflakeRules } from "./snowflake/definition.js";
import { SnowflakeIssuer } from "./snowflake/issuer.js";
import { VERSIONS_OPTIONS, versionsRules } from "./versions/definition.js";
import { VersionsIssuer } from "./versions/issuer.js";

interface Issuing<Pinned extends Definition> {
  readonly rules: DefinitionRules<Pinned>;
  /** Does no I/O. */
  readonly Issuer: new (
    name: string,
    context: Context,
  ) => Issuer<Pinned>;
}

export const ISSUERS = {
  snowflake: { rules: snowflakeRules, Issuer: SnowflakeIssuer },
  sequence: { rules: sequenceRules, Issuer: SequenceIssuer },
  serial: { rules: serialRules, Issuer: SerialIssuer },
  versions: { rules: versionsRules, Issuer: VersionsIssuer },
  code: { rules: codeRules, Issuer: CodeIssuer },
};

export type GeneratorKind = keyof typeof ISSUERS;

export type AnyDefinition = ReturnType<(typeof ISSUERS)[GeneratorKind]["rules"]["complete"]>;

/** A table of its own for the client, whose bundle would be four times the size with the issuers. */
export const KIND_OPTIONS: Record<GeneratorKind, readonly OptionSpec[]> = {
  snowflake: SNOWFLAKE_OPTIONS,
  sequence: SEQUENCE_OPTIONS,
  serial: SERIAL_OPTIONS,
  versions: VERSIONS_OPTIONS,
  code: CODE_OPTIONS,
};

export function issuingOf(kind: GeneratorKind): Issuing<AnyDefinition> {
  return ISSUERS[kind] as Issuing<AnyDefinition>;
}
