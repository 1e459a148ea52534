// IDs that are too short, or too much like other text, to be found without what stands around them.
import { BASE64URL_ALPHABET, fromDigits } from "../../encodings/alphabet.js";
import { toUuidText } from "../uuid-bytes.js";
import type { Token } from "./tokens.js";

interface Mark {
  /** It captures the ID last, and ends with it. */
  pattern: RegExp;
  read(text: string, line: string, index: number): Partial<Token> | undefined;
}

const BASE64_UUID = /^[A-Za-z0-9+/]{21}[AQgw]==$/;
/** MongoDB's subtype 4 is in the standard order. Subtype 3 is in that of whichever driver wrote it. */
const STANDARD_BEFORE = /(?:\(|type["']?\s*:)\s*["']?0?4\b[^(){}]*$/i;
const STANDARD_AFTER = /^[^{}]{0,20}?(?:type["']?\s*:\s*["']?0?4\b|,\s*4\s*\))/i;

/** 16 bytes in base64, as hex. */
export function hexOfBase64(text: string): string | undefined {
  if (!BASE64_UUID.test(text)) return undefined;
  const digits = text.slice(0, 22).replaceAll("+", "-").replaceAll("/", "_");
  return (fromDigits(digits, BASE64URL_ALPHABET) >> 4n).toString(16).padStart(32, "0");
}

const MARKS: readonly Mark[] = [
  {
    pattern: /(?:bindata|hexdata|binary|\bluuid)\b[^;)}]{0,60}?["', ]([\w+/]{22}==|[0-9a-f-]{32,36})(?=\\?["')])/gi,
    read(text, line, index) {
      const value = hexOfBase64(text) ?? toUuidText(text);
      const end = index + text.length;
      const isStandard =
        STANDARD_BEFORE.test(line.slice(Math.max(0, index - 40), index)) ||
        STANDARD_AFTER.test(line.slice(end, end + 40));
      return value === undefined ? undefined : { format: "uuid", value, isInAnyOrder: !isStandard };
    },
  },
  {
    pattern: /instagr(?:am\.com|\.am)\/(?:[\w.]{1,30}\/)?(?:p|reels?|tv)\/([\w-]{1,11}|[\w-]{39})(?![\w-])/gi,
    read: () => ({ format: "instagram" }),
  },
  {
    pattern:
      /(?:(?<![\w-])(?:x|twitter)\.com\/[\w/#!]{1,40}?\/status(?:es)?\/|\btweet[_ ]?(?:id)?["'\s:=]{1,4}(?=\d{5}))([1-9]\d{0,10})(?![\w-])/gi,
    read: () => ({ format: "twitter" }),
  },
];
/** Few lines have any, and this is quicker than all of the patterns. */
const ANY_MARK = /bin(?:data|ary)|hexdata|luuid|instagr|\/status|tweet/i;

export function markedTokensOf(line: string): Token[] {
  if (!ANY_MARK.test(line)) return [];
  return MARKS.flatMap(({ pattern, read }) =>
    [...line.matchAll(pattern)].flatMap(({ 0: whole, 1: text = "", index: start }) => {
      const index = start + whole.length - text.length;
      const known = read(text, line, index);
      return known ? [{ text, index, ...known }] : [];
    }),
  ).sort((one, other) => one.index - other.index);
}
