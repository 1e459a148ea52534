// The named parts of a serial, such as {brand}: how they are declared, and what a call may pass for them.
import { checkOptionNames, invalidOption, toInteger, type What } from "../options.js";
import { printable, suggest } from "../text.js";
import { DIGITS_AND_LETTERS, type Texts, type Token } from "./token.js";

/** Exactly `width` letters and digits, from one to `maxWidth` of them, or one of `values`. Letter case does not count. */
export type PartRule = (
  | { readonly width: number }
  | { readonly maxWidth: number }
  | { readonly values: readonly string[] }
) & {
  /** With `false`, all its values share one count. */
  readonly counted?: boolean;
};

export type PartRules = Readonly<Record<string, PartRule>>;

export type PartValues = Readonly<Record<string, string>>;

export const MAX_PART_LENGTH = 32;
const MAX_VALUES = 1000;

/** The rules as they are pinned: names and values sorted, values in upper case. */
export function normalizeParts(parts: PartRules): PartRules {
  if (typeof parts !== "object" || parts === null || Array.isArray(parts)) {
    throw invalidOption("parts", parts, 'give rules such as { brand: { values: ["AB"] }, model: { width: 4 } }.');
  }
  const names = Object.keys(parts).sort();
  return Object.fromEntries(names.map((name) => [name, normalizeRule(name, parts[name] as PartRule)]));
}

function partNamed(name: string, detail = ""): What {
  return [`The part {${printable(name)}}${detail}`, `parts.${name}`];
}

function normalizeRule(name: string, rule: PartRule): PartRule {
  const { width, maxWidth, values, counted = true, ...others } = Object(rule);
  if ([width, maxWidth, values].filter((each) => each !== undefined).length !== 1 || Object.keys(others).length > 0) {
    throw invalidOption(
      partNamed(name),
      rule,
      'give it one of { width: 4 }, { maxWidth: 8 } and { values: ["AB", "CD"] }.',
    );
  }
  if (typeof counted !== "boolean") throw invalidOption(partNamed(name, "'s counted"), counted, "give true or false.");
  const rest = counted ? {} : { counted };
  if (width !== undefined) return { width: toInteger(partNamed(name, "'s width"), width, 1, MAX_PART_LENGTH), ...rest };
  if (maxWidth !== undefined)
    return { maxWidth: toInteger(partNamed(name, "'s maxWidth"), maxWidth, 1, MAX_PART_LENGTH), ...rest };
  if (!Array.isArray(values) || values.length === 0 || values.length > MAX_VALUES) {
    throw invalidOption(partNamed(name, "'s list of values"), values, `give 1 to ${MAX_VALUES} texts.`);
  }
  for (const value of values) {
    if (typeof value !== "string" || value.toUpperCase().length > MAX_PART_LENGTH || !isPlainText(value)) {
      throw invalidOption(partNamed(name, "'s value"), value, `give 1 to ${MAX_PART_LENGTH} visible characters.`);
    }
  }
  return { values: [...new Set(values.map((value) => value.toUpperCase()))].sort(), ...rest };
}

/** The rules with the values of both, or undefined if they differ in any other way. */
export function mergeParts(one: PartRules, other: PartRules): PartRules | undefined {
  if (Object.keys(one).join() !== Object.keys(other).join()) return undefined;
  const merged = Object.entries(one).map(([name, rule]) => {
    const rival = other[name] as PartRule;
    if ("values" in rule && "values" in rival && rule.counted === rival.counted)
      return [name, { ...rule, values: [...new Set([...rule.values, ...rival.values])] }];
    return JSON.stringify(rule) === JSON.stringify(rival) && [name, rule];
  });
  return merged.includes(false) ? undefined : normalizeParts(Object.fromEntries(merged as [string, PartRule][]));
}

/** Whether a call gave a value that a longer list would allow. */
export function hasUnlistedValue(rules: PartRules, given: PartValues | undefined): boolean {
  return Object.entries(rules).some(([name, rule]) => {
    const value: unknown = given?.[name];
    return "values" in rule && typeof value === "string" && !rule.values.includes(value.toUpperCase());
  });
}

/** Whether a text can be seen and typed, and survives having the spaces around it dropped. */
export function isPlainText(text: string): boolean {
  return text !== "" && text === text.trim() && text === printable(text);
}

export function textsOfRule(rule: PartRule): Texts {
  if ("values" in rule) return { values: rule.values };
  const alphabet = DIGITS_AND_LETTERS;
  return "width" in rule ? { alphabet, width: rule.width } : { alphabet, width: rule.maxWidth, minWidth: 1 };
}

/** What a call passed, checked and in upper case. */
export function readParts(tokens: readonly Token[], given: PartValues | undefined): PartValues {
  const parts = tokens.filter((token) => token.role === "part");
  if (given !== undefined && parts.length === 0 && Object.keys(Object(given)).length > 0) {
    throw invalidOption("The part", Object.keys(given)[0], "the pattern has no named parts, so leave it out.");
  }
  const names = parts.map((token) => token.name);
  if (given !== undefined) checkOptionNames("parts", given, names);
  return Object.fromEntries(
    parts.map(({ name, texts }) => [
      name,
      readPart(name, texts, given && Object.hasOwn(given, name) ? given[name] : undefined),
    ]),
  );
}

function readPart(name: string, texts: Texts, value: unknown): string {
  if (value === undefined) {
    throw invalidOption(partNamed(name), value, `give it with each call, as in next({ parts: { ${name}: "..." } }).`);
  }
  const text = typeof value === "string" && value.length <= MAX_PART_LENGTH ? value : "";
  if ("values" in texts) {
    if (texts.values.includes(text.toUpperCase())) return text.toUpperCase();
    const some = texts.values.slice(0, 10).join(", ") + (texts.values.length > 10 ? ", ..." : "");
    throw invalidOption(partNamed(name), value, `give one of ${some}.${text && suggest(text, texts.values)}`);
  }
  const { width, minWidth = width } = texts;
  if (text.length >= minWidth && text.length <= width && /^[0-9A-Za-z]+$/.test(text)) return text.toUpperCase();
  const length = minWidth === width ? `exactly ${width}` : `${minWidth} to ${width}`;
  throw invalidOption(partNamed(name), value, `give text of ${length} letters and digits.`);
}
