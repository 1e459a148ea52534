import { utf8Of } from "../../../formats/bytes.js";
import type { DefinitionRules } from "../../../records/definition.js";
import { readCount, readText, tooNew } from "../../../records/record.js";
import { show } from "../../../text.js";
import { AS_OPTION, type NumberAs } from "../counting/common.js";
import type { OptionSpec } from "../options.js";

export interface VersionsDefinition {
  readonly kind: "versions";
  readonly sections: number;
  readonly hash: "fnv1a";
}

export interface VersionsOptions<As extends NumberAs = NumberAs> {
  /** How many records the keys share, from 1 to 4,096. Default 16. It cannot be changed later. */
  sections?: number;
  /** Default: decimal strings. */
  as?: As;
}

export const MAX_KEY_LENGTH = 1024;
export const MAX_VERSION = 0x7fff_ffff_ffff_ffffn;

export const VERSIONS_OPTIONS: readonly OptionSpec[] = [
  {
    name: "sections",
    role: "pinned",
    type: "integer",
    min: 1,
    max: 4096,
    help: "how many records the keys share",
    usual: "16",
  },
  AS_OPTION,
  {
    name: "key",
    role: "call",
    type: "text",
    maxLength: MAX_KEY_LENGTH,
    placeholder: "key",
    isRequired: true,
    isArgument: true,
    help: "the key whose versions are wanted",
  },
];

export const versionsRules: DefinitionRules<VersionsDefinition> = {
  kind: "versions",
  complete: ({ sections = 16 }) => ({ kind: "versions", sections, hash: "fnv1a" }),
  parse({ sections, hash }) {
    if (readText(hash) !== "fnv1a") throw tooNew(`A definition of versions has the hash ${show(hash)}`);
    return versionsRules.complete({ sections: readCount(sections) });
  },
};

/**
 * 32-bit FNV-1a of the key's UTF-8, with its better-mixed high half folded into the low. It only spreads keys, so it
 * need not be cryptographic, and SHA-256 would be a quarter of a call's cost. The definition pins it for good.
 */
export function sectionOf(key: string, sections: number): number {
  const bytes = /^[ -~]*$/.test(key) ? undefined : utf8Of(key);
  let hash = 0x811c9dc5;
  for (let at = 0; at < (bytes ?? key).length; at++) {
    hash = Math.imul(hash ^ (bytes ? (bytes[at] as number) : key.charCodeAt(at)), 0x01000193);
  }
  return ((hash ^ (hash >>> 16)) >>> 0) % sections;
}
