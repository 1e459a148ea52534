import { base32crockford as coder } from "@scure/base";
import { checkOptionNames, checkTypes, invalidId } from "../options.js";
import { CROCKFORD_ALPHABET, foldCrockford } from "./alphabet.js";
import { defineEncoding, type Encoding, type IntegerOptions } from "./encoding.js";

export interface CrockfordOptions extends IntegerOptions {
  /** The text ends in Crockford's check symbol, the number modulo 37. */
  check?: boolean;
}

const NAME = "base32crockford";

function checkSymbol(value: bigint): string {
  return `${CROCKFORD_ALPHABET}*~$=U`.charAt(Number(value % 37n));
}

function defineCrockford(): Encoding<CrockfordOptions> {
  const plain = defineEncoding({ name: NAME, alphabet: CROCKFORD_ALPHABET, coder, fold: foldCrockford });
  return {
    ...plain,
    encodeInteger(value, options = {}): string {
      checkOptionNames(NAME, options, ["bits", "check"]);
      checkTypes("boolean", { check: options.check });
      const text = plain.encodeInteger(value, { bits: options.bits });
      return options.check ? text + checkSymbol(BigInt(value)) : text;
    },
    decodeInteger(text, options = {}): bigint {
      checkOptionNames(NAME, options, ["bits", "check"]);
      checkTypes("boolean", { check: options.check });
      const { bits, check } = options;
      if (!check || typeof text !== "string") return plain.decodeInteger(text, { bits });
      const value = plain.decodeInteger(text.slice(0, -1), { bits });
      if (foldCrockford(text.slice(-1)) === checkSymbol(value)) return value;
      throw invalidId(text, NAME, "its check symbol does not match. Look for a typing mistake.");
    },
  };
}

/**
 * Crockford's base32, for text that people type: it forgives letter case, hyphens, O for 0, and I or L for 1.
 *
 * @example base32crockford.encodeInteger(1234, { check: true }); // "16JD"
 */
export const base32crockford: Encoding<CrockfordOptions> = /* @__PURE__ */ defineCrockford();
