// The fields of the forms that create and issue, from each kind's description of its options.
import {
  type AnyDefinition,
  definitionRows,
  type GeneratorKind,
  KINDS,
  namesOf,
  type OptionSpec,
  particularsOf,
} from "../../issuing/index.js";
import { DATE_TOKENS, FISCAL_TOKENS } from "../../patterns/calendar.js";
import type { PartRule } from "../../patterns/parts.js";
import { type FormField, isWidth } from "../parts/form.js";

const DATES: readonly string[] = [...DATE_TOKENS, ...FISCAL_TOKENS];
const NOT_PARTS = [...DATES, "seq", "check"];
const PART_HELP =
  "its values, such as AB, CD, to which more may be added later; or its width, such as 4, or up to 8. For the one value 4, add a comma. For one count, end with ; not counted";

/** `tickMs` is "Tick in ms". */
export function labelOf(option: string): string {
  const words = option.replace(/Ms$/, " in ms").replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
  return words.replace(/^./, (letter) => letter.toUpperCase());
}

/** Each named part of the pattern, as it has been typed so far, gets a field for its rule. */
export function creationFields(kind: GeneratorKind, pattern: string): FormField[] {
  const parts = [...new Set(pattern.match(/(?<=\{)[A-Za-z]\w*(?=\})/g))].filter((name) => !NOT_PARTS.includes(name));
  const fieldsOf = (spec: OptionSpec): FormField[] =>
    spec.type === "part-rules"
      ? parts.map((part) => ({ ...spec, ...itemOf(spec, "part", part), help: PART_HELP, isRequired: true }))
      : // Quotes in the help are for a shell. Typed here, they would be part of every ID.
        [{ ...spec, label: labelOf(spec.name), help: spec.help.replace(/ '(.*)'$/, " $1") }];
  return KINDS[kind].options.filter(({ role }) => role === "pinned").flatMap(fieldsOf);
}

/** What would be typed into each field to give this definition. */
export function textsOf(definition: AnyDefinition): Record<string, string> {
  const textOf = (rule: PartRule): string => {
    if (!("values" in rule)) return "width" in rule ? String(rule.width) : `up to ${rule.maxWidth}`;
    const text = rule.values.join(", ");
    return isWidth(text) ? `${text},` : text;
  };
  const parts = Object.entries("parts" in definition ? definition.parts : {});
  return Object.fromEntries([
    ...definitionRows(KINDS[definition.kind].options, definition),
    ...parts.map(([name, rule]) => [`parts.${name}`, textOf(rule) + (rule.counted === false ? "; not counted" : "")]),
  ]);
}

export function callFields(definition: AnyDefinition): FormField[] {
  const showsDate =
    "pattern" in definition &&
    DATES.some((token) => definition.pattern.includes(`{${token}}`) && !Object.hasOwn(definition.parts, token));
  return particularsOf(KINDS[definition.kind].options, definition).flatMap((spec): FormField[] => {
    if (spec.type === "time" && !showsDate) return [];
    if (spec.type !== "pairs") return [{ ...spec, label: labelOf(spec.name), isExact: spec.type === "text" }];
    return namesOf(spec, definition).map((item) => {
      const { values, width, maxWidth } = Object(Object(definition)[spec.follows ?? ""][item]);
      const field = { ...itemOf(spec, spec.item, item), isRequired: spec.isRequired };
      return values
        ? { ...field, type: "choice", choices: values }
        : { ...field, type: "text", help: (width ?? maxWidth) && `${width ?? `up to ${maxWidth}`} letters and digits` };
    });
  });
}

function itemOf({ name }: OptionSpec, noun: string, item: string): Pick<FormField, "name" | "label"> {
  return { name: `${name}.${item}`, label: `${labelOf(noun)} ${item}` };
}
