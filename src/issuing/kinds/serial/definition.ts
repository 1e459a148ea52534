import { CHECK_SCHEMES } from "../../../encodings/check-schemes.js";
import { invalidOption } from "../../../options.js";
import { canonicalZone, YIELDING_TOKENS } from "../../../patterns/calendar.js";
import { Pattern, type PatternDefinition, type PatternOptions, RESETS, widened } from "../../../patterns/index.js";
import { MAX_PART_LENGTH, mergeParts, normalizeParts, type PartRules } from "../../../patterns/parts.js";
import type { DefinitionRules } from "../../../records/definition.js";
import { keys, readText } from "../../../records/record.js";
import { show } from "../../../text.js";
import { ORDER_OPTION } from "../counting/common.js";
import type { OrderName } from "../counting/policy.js";
import { decodeScope, encodeScope, SCOPE_OPTION, SCOPED_OPTION } from "../counting/scopes.js";
import { type OptionSpec, readOptions } from "../options.js";

export interface SerialDefinition extends PatternDefinition {
  readonly kind: "serial";
  readonly order: OrderName;
  /** Stored only if true. */
  readonly scoped?: boolean;
}

/** All are pinned. They may be left out if the store already has the name. */
export interface SerialOptions extends PatternOptions {
  /** With `"strict"`, the counts rise across all processes. Default `"blocks"`, or `"strict"` if scoped. */
  order?: OrderName;
  /** Keeps counts for each `scope` that calls give, such as a tenant's ID. */
  scoped?: boolean;
}

/** What a key's 512 bytes leave beside the longest name and scope. */
const MAX_COUNTER_TEXT_BYTES = 200;

export const SERIAL_OPTIONS: readonly OptionSpec[] = [
  {
    name: "pattern",
    role: "pinned",
    type: "text",
    placeholder: "pattern",
    isRequired: true,
    help: "such as 'ORD-{yyyy}{MM}{dd}-{seq:6}{check}'",
  },
  {
    name: "timeZone",
    role: "pinned",
    type: "text",
    placeholder: "zone",
    help: "the IANA zone of the date, such as Asia/Shanghai",
  },
  {
    name: "check",
    role: "pinned",
    type: "choice",
    choices: /* @__PURE__ */ Object.keys(CHECK_SCHEMES),
    placeholder: "scheme",
    help: "the scheme of {check}",
    usual: "damm",
  },
  { name: "parts", role: "pinned", type: "part-rules", help: "a rule for each named part; values may be added later" },
  {
    name: "start",
    role: "pinned",
    type: "integer",
    min: 0,
    max: 999_999_999_999_999,
    help: "the first number of each count",
    usual: "1",
  },
  {
    name: "reset",
    role: "pinned",
    type: "choice",
    choices: RESETS,
    placeholder: "period",
    help: "when the count starts again",
    usual: "when the date in the text changes",
  },
  {
    name: "fiscalYearStart",
    role: "pinned",
    type: "text",
    placeholder: "MM-dd",
    help: "when the fiscal year begins, such as 04-01, for {FY}, {fy}, {FY+1} and {fy+1}",
  },
  ORDER_OPTION,
  SCOPED_OPTION,
  SCOPE_OPTION,
  { name: "time", role: "call", type: "time", help: "the time or date that a serial shows", usual: "now" },
  {
    name: "parts",
    role: "call",
    type: "pairs",
    item: "part",
    follows: "parts",
    isRequired: true,
    maxLength: MAX_PART_LENGTH,
    help: "a serial's named part, such as brand=AB",
  },
];

/** Puts the options as they would be pinned. */
export function declareSerial(options: SerialOptions): Partial<SerialDefinition> {
  const { pattern, parts, timeZone } = options;
  if (timeZone !== undefined) canonicalZone(timeZone);
  const declared = { ...options, parts: parts === undefined ? undefined : normalizeParts(parts) };
  if (pattern !== undefined) serialRules.complete(declared);
  return declared;
}

export const serialRules: DefinitionRules<SerialDefinition> = {
  kind: "serial",
  formatOf,
  complete(declared) {
    const { scoped, order = scoped ? "strict" : "blocks" } = declared;
    const { definition, counterTextBytes } = new Pattern(declared);
    if ((scoped || definition.reset) && counterTextBytes > MAX_COUNTER_TEXT_BYTES) {
      const fix = `Keep it to ${MAX_COUNTER_TEXT_BYTES}.`;
      throw invalidOption(
        ["The pattern", "pattern"],
        definition.pattern,
        `its text takes ${counterTextBytes} bytes of UTF-8. ${fix}`,
      );
    }
    return { kind: "serial", ...definition, order, ...(scoped && { scoped }) };
  },
  parse({ pattern, parts = null, check, timeZone, order, start, reset, fiscalYearStart, scoped }) {
    const stored = {
      pattern: readText(pattern),
      parts,
      check: readText(check),
      timeZone: readText(timeZone),
      order: readText(order),
      ...{ start, reset, fiscalYearStart, scoped },
    };
    return serialRules.complete(declareSerial(readOptions("serial", SERIAL_OPTIONS, stored) as SerialOptions));
  },
  compare(option, declared, pinned) {
    if (option === "pattern") {
      if (declared.pattern === widened(pinned.pattern as string)) return { wider: declared.pattern };
      return pinned.pattern === widened(declared.pattern as string) ? "narrower" : undefined;
    }
    const parts = option === "parts" && mergeParts(pinned.parts as PartRules, declared.parts as PartRules);
    if (parts) return { wider: parts };
    if (option !== "timeZone") return undefined;
    return canonicalZone(declared.timeZone as string) === canonicalZone(pinned.timeZone as string) ? "same" : undefined;
  },
};

function formatOf({ pattern, parts, check, start, reset, fiscalYearStart, scoped }: SerialDefinition): 1 | 2 | 3 {
  const needsThree =
    YIELDING_TOKENS.some((name) => pattern.includes(`{${name}}`) && !Object.hasOwn(parts, name)) ||
    Object.values(parts).some((rule) => "maxWidth" in rule || "counted" in rule) ||
    ["mod97-be", "gs1", "mod10-recursive"].includes(check) ||
    reset === "quarter";
  if (needsThree) return 3;
  return widened(pattern) === pattern || (start ?? reset ?? fiscalYearStart ?? scoped) !== undefined ? 2 : 1;
}

/** The start of the keys of a scope's counters, or of all a name's. The text that a counter belongs to follows. */
export function keyPrefix(name: string, scope?: unknown): string {
  return keys.serial(name, scope === undefined ? "" : `${encodeScope(scope)}/`);
}

/** Reads what follows the name in a counter's key. */
export function readKey(rest: string, { scoped }: SerialDefinition): { scope?: string; text: string } {
  const slash = rest.indexOf("/");
  return scoped ? { scope: decodeScope(rest.slice(0, slash)), text: rest.slice(slash + 1) } : { text: rest };
}

export function whoseCount(name: string, key: string, definition: SerialDefinition): string {
  const { scope, text } = readKey(key.slice(keyPrefix(name).length), definition);
  return scope === undefined ? show(text) : `${show(text)} in the scope ${show(scope)}`;
}

/** A sentence after a space, or nothing if its counter grows already. */
export function howToWiden({ pattern }: SerialDefinition): string {
  return widened(pattern) === pattern ? "" : ` To let it grow, declare the pattern ${show(widened(pattern))}.`;
}
