// Reads a public ID with its keys alone. The text shows its prefix, and leaves a few alphabets and widths to try.

import { widthOfBits } from "../encodings/alphabet.js";
import type { Own } from "../formats/inspection/own.js";
import type { Reading } from "../formats/reading.js";
import { numberToUuid } from "../formats/uuid-bytes.js";
import { invalidId } from "../options.js";
import { ALPHABETS } from "../public-id/alphabets.js";
import { createFormat, type Format, type FormatSettings, MIN_BITS, PREFIX, SPARE_BITS } from "../public-id/format.js";
import { type PublicIdKeys, readKeys } from "../public-id/keys.js";

const WHOLE = new RegExp(`^(?:(${PREFIX})_)?([0-9a-z]{6,44})$`);
/** Among other text it needs a digit, or more letters than most words have. */
const SHAPE = `(?:${PREFIX}_)?(?=[a-z]{0,15}[0-9]|[a-z]{16})[0-9a-z]{6,44}`;
/** The usual widths come first. */
const BITS = [...new Set([64, 128, ...Array.from({ length: 129 - MIN_BITS }, (_, index) => MIN_BITS + index)])];
const FORMATS_KEPT = 256;

export function publicIdsOf(given: PublicIdKeys): Own {
  const keys = readKeys(given, ALPHABETS.base32.length - 1);
  const formats = new Map<string, Format>();

  function formatOf(settings: Omit<FormatSettings, "keys">): Format {
    const name = JSON.stringify(settings);
    if (formats.size >= FORMATS_KEPT) formats.clear();
    const key = new Map([[settings.currentKey, keys.get(settings.currentKey) as Uint8Array]]);
    const format = formats.get(name) ?? createFormat({ ...settings, keys: key });
    formats.set(name, format);
    return format;
  }

  /** A text passes under a wrong width about once in a thousand, so all are tried. */
  function find(text: string): Reading["fields"][] {
    const [, prefix = "", body = ""] = WHOLE.exec(text.toLowerCase()) ?? [];
    return Object.entries(ALPHABETS).flatMap(([name, alphabet]) => {
      const key = alphabet.indexOf(body.charAt(0));
      if (!keys.has(key) || [...body].some((char) => !alphabet.includes(char))) return [];
      return BITS.filter((bits) => widthOfBits(bits + SPARE_BITS, alphabet.length) + 2 === body.length).flatMap(
        (bits) => {
          const id = formatOf({ alphabet, bits, prefix, currentKey: key }).read(text);
          if (typeof id !== "bigint") return [];
          const uuid = bits === 128 && numberToUuid(id);
          return { number: String(id), ...(uuid && { uuid }), ...(prefix && { prefix }), bits, alphabet: name, key };
        },
      );
    });
  }

  function fields(text: string): Reading["fields"] {
    const [first, ...others] = find(text);
    if (first === undefined) throw invalidId(text, "a public ID", "none of the keys reads it.");
    const or = others.map(({ number, bits }) => `${number} at ${bits} bits`).join(", ");
    return or ? { ...first, or } : first;
  }

  // Bare digits pass for one too often, at about one number in 3,000 of those that begin with a key's.
  const isTelling = (text: string, { or }: Reading["fields"]): boolean => /\D/.test(text) && or === undefined;
  return {
    kind: "public-id",
    text: { fields, test: (text) => find(text).length > 0, shape: SHAPE, reveals: [], isTelling },
  };
}
