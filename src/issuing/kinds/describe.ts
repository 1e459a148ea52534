import { isoTime } from "../../formats/time.js";
import type { PartRule } from "../../patterns/parts.js";
import type { OptionSpec } from "./options.js";

/** A definition's entries as text for people, without those that are off or empty. */
export function definitionRows(specs: readonly OptionSpec[], definition: object): [option: string, text: string][] {
  return Object.entries(definition).flatMap(([option, value]): [string, string][] => {
    const type = specs.find(({ name, role }) => name === option && role === "pinned")?.type;
    const isObject = typeof value === "object";
    if (value === undefined || value === false || value === "" || (isObject && Object.keys(value).length === 0))
      return [];
    if (type === "time") return [[option, isoTime(value)]];
    if (type === "part-rules") return [[option, Object.entries<PartRule>(value).map(describePart).join("; ")]];
    return [[option, isObject && type !== "list" ? JSON.stringify(value) : String(value)]];
  });
}

function describePart([name, rule]: [string, PartRule]): string {
  const texts =
    "values" in rule
      ? rule.values.join(" or ")
      : `${"width" in rule ? rule.width : `up to ${rule.maxWidth}`} letters and digits`;
  return `${name}: ${texts}${rule.counted === false ? ", not counted" : ""}`;
}
