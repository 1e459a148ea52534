// How a code is spelled: its prefix, a character for each digit, and its check. It needs no key.
import { checkDigit } from "../../../encodings/damm.js";
import { invalidId } from "../../../options.js";
import { show } from "../../../text.js";
import type { CodeDefinition } from "./definition.js";

const LOOK_ALIKES = ["0Oo", "1IiLl"];
/** Spaces, and the hyphens and dashes that editors put in. */
const SEPARATORS = /[\s\u2010-\u2015-]/g;
const MAX_INPUT_LENGTH = 256;

export function spell(definition: CodeDefinition, digits: readonly number[]): string {
  return grouped(definition, spellUngrouped(definition, digits));
}

export function grouped({ prefix, groups }: CodeDefinition, text: string): string {
  if (!groups) return text;
  const characters = [...text.slice(prefix.length)];
  return prefix + groups.map((size) => characters.splice(0, size).join("")).join("-");
}

export function spellUngrouped({ prefix, alphabet, check }: CodeDefinition, digits: readonly number[]): string {
  let text = prefix;
  for (const digit of digits) text += alphabet.charAt(digit);
  return check ? text + alphabet.charAt(checkDigit(digits, alphabet.length)) : text;
}

/** The text read as a number, whose residue says which site has it. */
export function numberOf({ alphabet }: CodeDefinition, digits: readonly number[]): bigint {
  const base = alphabet.length;
  if (base ** digits.length <= Number.MAX_SAFE_INTEGER)
    return BigInt(digits.reduce((sum, digit) => sum * base + digit));
  return digits.reduce((sum, digit) => sum * BigInt(base) + BigInt(digit), 0n);
}

/** The digits of a code as somebody typed it, without the check. */
export function readDigits({ prefix, alphabet, length, check }: CodeDefinition, input: string): number[] {
  const refuse = (problem: string, option?: "check"): Error => invalidId(input, "a valid code", `${problem}.`, option);
  if (typeof input !== "string") throw refuse("give a string, which keeps its leading zeros");
  if (input.length > MAX_INPUT_LENGTH) throw refuse("it is far too long");
  const typed = [...input.replace(SEPARATORS, "")];
  for (const char of prefix.replace(SEPARATORS, "")) {
    if (meant(typed.shift() ?? "-", char) < 0) throw refuse(`it must start with ${prefix}`);
  }
  const digits = typed.map((char) => meant(char, alphabet));
  if (digits.includes(-1)) throw refuse(`${show(typed[digits.indexOf(-1)])} is not in its alphabet`);
  const wanted = length + Number(check);
  if (digits.length !== wanted) {
    throw refuse(`it needs ${wanted} characters${prefix && ` after ${prefix}`}, and has ${digits.length}`);
  }
  if (check && digits.pop() !== checkDigit(digits, alphabet.length))
    throw refuse("its check fails, so look for a typing slip", "check");
  return digits;
}

/** The place of a character, else of its other case, else of the only one that looks like it. Otherwise -1. */
function meant(char: string, alphabet: string): number {
  const cases = /[A-Za-z]/.test(char) ? char.toUpperCase() + char.toLowerCase() : "";
  for (const group of [char, cases, LOOK_ALIKES.find((each) => each.includes(char)) ?? ""]) {
    const known = [...group].filter((each) => alphabet.includes(each));
    if (known.length === 1) return alphabet.indexOf(known[0] as string);
  }
  return -1;
}
