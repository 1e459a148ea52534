import { code } from "./code/kind.js";
import type { AnyDefinition, GeneratorKind } from "./issuers.js";
import type { Kind } from "./kind.js";
import type { OptionSpec } from "./options.js";
import { sequence } from "./sequence/kind.js";
import { serial } from "./serial/kind.js";
import { snowflake } from "./snowflake/kind.js";
import { versions } from "./versions/kind.js";

export const KINDS = { snowflake, sequence, serial, versions, code };

/** For those who work with any kind alike. */
export function kindNamed(name: GeneratorKind): Kind<AnyDefinition> {
  return KINDS[name] as Kind<AnyDefinition>;
}

/** The options of every kind that have one role. Several may share a name. */
export function optionsOfAll(role: OptionSpec["role"]): OptionSpec[] {
  return Object.values(KINDS).flatMap(({ options }) => options.filter((spec) => spec.role === role));
}
