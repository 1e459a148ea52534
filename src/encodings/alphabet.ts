// Whole numbers as digits of an alphabet, most significant first.

export const CROCKFORD_ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
export const BASE36_ALPHABET = "0123456789abcdefghijklmnopqrstuvwxyz";
export const BASE62_ALPHABET = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
export const BASE64URL_ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/** `toUpperCase` alone would turn letters such as ß and ſ into digits of an alphabet. */
export function asciiUpperCase(text: string): string {
  return text.replace(/[a-z]+/g, (letters) => letters.toUpperCase());
}

/** Upper case, no hyphens, and the digits that O, I and L look like. */
export function foldCrockford(text: string): string {
  return asciiUpperCase(text).replaceAll("-", "").replaceAll("O", "0").replace(/[IL]/g, "1");
}

/** The first character of `text` that the alphabet lacks. */
export function strayCharacter(text: string, alphabet: string): string | undefined {
  for (const char of text) if (!alphabet.includes(char)) return char;
  return undefined;
}

/** The character codes of an alphabet, for String.fromCharCode. */
export function codesOf(alphabet: string): Uint8Array {
  return Uint8Array.from(alphabet, (character) => character.charCodeAt(0));
}

export function toDigits(value: bigint, alphabet: string, width = 1): string {
  const radix = BigInt(alphabet.length);
  let digits = "";
  for (let rest = value; rest > 0n; rest /= radix) digits = alphabet.charAt(Number(rest % radix)) + digits;
  return digits.padStart(width, alphabet[0]);
}

/** Every character must be in the alphabet. */
export function fromDigits(digits: string, alphabet: string): bigint {
  const radix = BigInt(alphabet.length);
  let value = 0n;
  for (const char of digits) value = value * radix + BigInt(alphabet.indexOf(char));
  return value;
}

/** How many digits the largest number of that many bits has. */
export function widthOfBits(bits: number, radix: number): number {
  return Math.ceil(bits / Math.log2(radix));
}
