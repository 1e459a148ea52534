import { refuseExtra } from "../arguments.js";
import { HapaxError } from "../errors.js";
import { show } from "../text.js";
import { asciiUpperCase, strayCharacter } from "./alphabet.js";
import { dammDigit } from "./damm.js";

/** Characters added to the end of a text, so that a typing mistake shows. Letter case does not count. */
export interface CheckScheme {
  /** The check characters alone. A payload that is empty, or has a character the scheme lacks, is `INVALID_ID`. */
  compute(payload: string): string;
  /** The payload and its check characters. */
  append(payload: string): string;
  /** Whether the text ends in the right check characters. It never throws. */
  isValid(text: string): boolean;
  /** How many check characters there are. */
  readonly width: number;
  /** Whether a payload may hold A to Z as well as digits. */
  readonly takesLetters: boolean;
}

const DIGITS = "0123456789";
const DIGITS_AND_LETTERS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ";

function defineScheme(
  name: string,
  alphabet: string,
  width: number,
  checkOf: (values: number[]) => string,
): CheckScheme {
  const takesLetters = alphabet !== DIGITS;
  const problemOf = (payload: string): string | undefined => {
    if (typeof payload !== "string") return "give a string, which keeps its leading zeros";
    if (payload === "") return "it is empty";
    const stray = strayCharacter(payload, takesLetters ? alphabet + alphabet.toLowerCase() : alphabet);
    return stray && `${show(stray)} is not a digit${takesLetters ? " or a letter from A to Z" : ""}`;
  };
  const compute = (payload: string, ...rest: unknown[]): string => {
    refuseExtra(name, rest);
    const problem = problemOf(payload);
    if (problem) throw new HapaxError("INVALID_ID", `${name} cannot check ${show(payload)}: ${problem}.`);
    return checkOf(Array.from(payload, (char) => Number.parseInt(char, 36)));
  };
  return {
    compute,
    append: (payload, ...rest: unknown[]) => payload + compute(payload, ...rest),
    isValid(text): boolean {
      if (typeof text !== "string") return false;
      const payload = text.slice(0, -width);
      return !problemOf(payload) && compute(payload) === asciiUpperCase(text.slice(-width));
    },
    width,
    takesLetters,
  };
}

/**
 * Luhn, as on payment cards. It catches every one-digit slip, and every swap of neighbours but 09 and 90.
 *
 * @example luhn.append("7894"); // "78949"
 */
export const luhn: CheckScheme = /* @__PURE__ */ defineScheme("luhn", DIGITS, 1, (digits) => {
  let sum = 0;
  for (const [place, digit] of digits.reverse().entries()) {
    sum += place % 2 === 1 ? digit : digit * 2 - (digit > 4 ? 9 : 0);
  }
  return String((10 - (sum % 10)) % 10);
});

const VERHOEFF_PERMUTATION = "1576283094";

/** The dihedral group of order 10, with 0 to 4 as the rotations and 5 to 9 as the reflections. */
function dihedralProduct(left: number, right: number): number {
  const turn = (left < 5 ? left + right : left - right + 10) % 5;
  return left < 5 === right < 5 ? turn : turn + 5;
}

/**
 * Verhoeff. It catches every one-digit slip and every swap of neighbours.
 *
 * @example verhoeff.append("1234"); // "12340"
 */
export const verhoeff: CheckScheme = /* @__PURE__ */ defineScheme("verhoeff", DIGITS, 1, (digits) => {
  let product = 0;
  for (const [place, digit] of digits.reverse().entries()) {
    let permuted = digit;
    for (let round = (place + 1) % 8; round > 0; round--) permuted = Number(VERHOEFF_PERMUTATION[permuted]);
    product = dihedralProduct(product, permuted);
  }
  return String(product < 5 ? (5 - product) % 5 : product);
});

/**
 * Damm. It catches every one-digit slip and every swap of neighbours.
 *
 * @example damm.isValid("5724"); // true
 */
export const damm: CheckScheme = /* @__PURE__ */ defineScheme("damm", DIGITS, 1, (digits) => String(dammDigit(digits)));

/**
 * ISO 7064 MOD 11-2, as in GB 11643 identity numbers and ORCID. Its check character is a digit or X.
 *
 * @example mod11_2.append("079"); // "079X"
 */
export const mod11_2: CheckScheme = /* @__PURE__ */ defineScheme("mod11-2", DIGITS, 1, (digits) => {
  const remainder = digits.reduce((sum, digit) => ((sum + digit) * 2) % 11, 0);
  return "0123456789X".charAt((12 - remainder) % 11);
});

/**
 * ISO 7064 MOD 97-10: two digits, from 02 to 98. A letter counts as 10 to 35, as in an IBAN or an LEI.
 *
 * @example mod97_10.append("794"); // "79444"
 */
export const mod97_10: CheckScheme = /* @__PURE__ */ defineScheme("mod97-10", DIGITS_AND_LETTERS, 2, (values) => {
  const remainder = values.reduce((sum, value) => (sum * (value < 10 ? 10 : 100) + value) % 97, 0);
  return String(98 - ((remainder * 100) % 97)).padStart(2, "0");
});

/**
 * ISO 7064 MOD 37-36, for digits and letters. It catches every one-character slip, and nearly every swap.
 *
 * @example mod37_36.append("A12425GABC1234002"); // "A12425GABC1234002M"
 */
export const mod37_36: CheckScheme = /* @__PURE__ */ defineScheme("mod37-36", DIGITS_AND_LETTERS, 1, (values) => {
  const product = values.reduce((carried, value) => (((carried + value) % 36 || 36) * 2) % 37, 36);
  return DIGITS_AND_LETTERS.charAt((37 - product) % 36);
});

/**
 * The two digits that end a Belgian structured payment reference: the remainder by 97, with 97 for 0.
 *
 * @example mod97_be.append("0120240001"); // "012024000162"
 */
export const mod97_be: CheckScheme = /* @__PURE__ */ defineScheme("mod97-be", DIGITS, 2, (digits) =>
  String(digits.reduce((sum, digit) => (sum * 10 + digit) % 97, 0) || 97).padStart(2, "0"),
);

/**
 * GS1, as in an EAN, a GTIN or an SSCC. It catches every one-digit slip, but no swap of neighbours that differ by 5.
 *
 * @example gs1.append("400638133393"); // "4006381333931"
 */
export const gs1: CheckScheme = /* @__PURE__ */ defineScheme("gs1", DIGITS, 1, (digits) => {
  const sum = digits.reverse().reduce((total, digit, place) => total + digit * (place % 2 === 0 ? 3 : 1), 0);
  return String((10 - (sum % 10)) % 10);
});

const SWISS_CARRIES = "0946827135";

/**
 * The recursive modulo 10 of a Swiss QR reference. It catches every one-digit slip, and most swaps of neighbours.
 *
 * @example mod10_recursive.compute("21000000000313947143000901"); // "7"
 */
export const mod10_recursive: CheckScheme = /* @__PURE__ */ defineScheme("mod10-recursive", DIGITS, 1, (digits) =>
  String((10 - digits.reduce((carry, digit) => Number(SWISS_CARRIES[(carry + digit) % 10]), 0)) % 10),
);
