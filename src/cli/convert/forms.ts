// The forms that `convert` reads and writes. Each holds bytes, a whole number, or either.
import { widthOfBits } from "../../encodings/alphabet.js";
import type { CrockfordOptions } from "../../encodings/crockford.js";
import { MAX_INTEGER_BITS } from "../../encodings/encoding.js";
import * as library from "../../encodings/index.js";
import { ascii85, base16, base32crockford, type Encoding, type Varint, z85 } from "../../encodings/index.js";
import type { Format } from "../../formats/format.js";
import { cleanPasted, pastedAs, unwrap } from "../../formats/pasted.js";
import { formatsWith, toFormat } from "../../formats/table.js";
import { type UuidByteOrder, uuidFromBytes, uuidToBytes, uuidToNumber } from "../../formats/uuid-bytes.js";
import { invalidId, toBigInt } from "../../options.js";
import type { PublicId } from "../../public-id/index.js";
import { shortUuid } from "./short-uuid.js";

export interface Settings {
  /** The fixed width of what is written. */
  bits?: number;
  padding?: boolean;
  checkSymbol?: boolean;
  byteOrder?: UuidByteOrder;
  prefix?: string;
  publicId?: PublicId<bigint>;
}

export interface Coder<Value> {
  read(input: string, settings: Settings): Value;
  write(value: Value, settings: Settings): string;
}

export interface Form {
  bytes?: Coder<Uint8Array>;
  number: Coder<bigint>;
  /** The flags that mean something when it is read or written. */
  flags?: readonly string[];
  /** Those that mean something only when it is written. */
  outputFlags?: readonly string[];
}

function encodingForm(
  encoding: Encoding<CrockfordOptions>,
  clean = unwrap,
  finish = (text: string): string => text,
): Form {
  const isCrockford = encoding === base32crockford;
  const checkOf = ({ checkSymbol }: Settings): CrockfordOptions => (isCrockford ? { check: checkSymbol } : {});
  return {
    bytes: {
      read: (input) => encoding.decode(clean(input)),
      write: (bytes, { padding }) => finish(encoding.encode(bytes, { padding })),
    },
    number: {
      read: (input, settings) => encoding.decodeInteger(clean(input), checkOf(settings)),
      write: (value, settings) => finish(encoding.encodeInteger(value, { bits: settings.bits, ...checkOf(settings) })),
    },
    flags: isCrockford ? ["checkSymbol"] : [],
    outputFlags: ["bits", "padding"],
  };
}

/** Without the marks of source code and SQL, and the spaces, colons or hyphens between bytes. */
function cleanHex(input: string): string {
  return unwrap(input)
    .replace(/^[0\\]x(?=.)|^x'(.*)'$/i, "$1")
    .replace(/(?<=\w\w)[\s:-](?=\w\w)/g, "");
}

/** Every quote and bracket is a digit of base85, so only Adobe's marks can be told from the text. */
function cleanAscii85(input: string): string {
  return input.trim().replace(/^(?:<~)?(.*)~>$/, "$1");
}

const toHex = (bytes: Uint8Array): string => base16.encode(bytes).toLowerCase();

function varintForm(coder: Varint): Form {
  return {
    number: {
      read: (input) => coder.decode(base16.decode(cleanHex(input))),
      write: (value) => toHex(coder.encode(value)),
    },
  };
}

type UuidText = NonNullable<Format["uuid"]>;

function formOfFormat(name: string): Form {
  const { uuid, takes } = toFormat(name);
  const flags = takes?.filter((option) => option === "prefix");
  return { ...uuidForm(uuid as UuidText, (input) => pastedAs(name, input)), flags };
}

function uuidForm(uuid: UuidText, clean: (input: string) => string): Form {
  const read = (input: string, { prefix }: Settings): string => uuid.read(clean(input), prefix);
  const write = (text: string, { prefix }: Settings): string => uuid.write(text, prefix);
  return {
    bytes: {
      read: (input, settings) => uuidToBytes(read(input, settings), settings.byteOrder),
      write: (bytes, settings) => write(uuidFromBytes(bytes, settings.byteOrder), settings),
    },
    number: {
      read: (input, settings) => uuidToNumber(uuidFromBytes(uuidToBytes(read(input, settings)))),
      write: (value, settings) =>
        write(uuidFromBytes(base16.decode(base16.encodeInteger(value, { bits: 128 }))), settings),
    },
  };
}

const decimal: Coder<bigint> = {
  read(input): bigint {
    const text = cleanPasted(input);
    if (!/^-?\d+$/.test(text)) throw invalidId(input, "a decimal number", "give digits only, or another --from.");
    const limit = 1n << BigInt(MAX_INTEGER_BITS);
    if (-limit < BigInt(text) && BigInt(text) < limit) return BigInt(text);
    throw invalidId(input, "within the limit", `give a number of at most ${MAX_INTEGER_BITS} bits.`);
  },
  write(value, { bits }): string {
    if (bits === undefined) return String(value);
    return String(toBigInt("The number", value, 0n, (1n << BigInt(bits)) - 1n)).padStart(widthOfBits(bits, 10), "0");
  },
};

export const UUID_FORMS = [...formatsWith("uuid"), "short-uuid"];

export const FORMS: Record<string, Form> = {
  decimal: { number: decimal, outputFlags: ["bits"] },
  ...Object.fromEntries(
    Object.entries(library).flatMap(([name, each]) => ("encodeInteger" in each ? [[name, encodingForm(each)]] : [])),
  ),
  hex: encodingForm(base16, cleanHex, (text) => text.toLowerCase()),
  base16: encodingForm(base16, cleanHex),
  z85: encodingForm(z85, (input) => input.trim()),
  ascii85: encodingForm(ascii85, cleanAscii85),
  varint: varintForm(library.varint),
  "signed-varint": varintForm(library.signedVarint),
  "zigzag-varint": varintForm(library.zigzagVarint),
  ...Object.fromEntries(formatsWith("uuid").map((name) => [name, formOfFormat(name)])),
  "short-uuid": uuidForm(shortUuid, unwrap),
  "public-id": {
    number: {
      read: (input, { publicId }) => (publicId as PublicId<bigint>).decode(unwrap(input)),
      write: (value, { publicId }) => (publicId as PublicId<bigint>).encode(value),
    },
    flags: ["bits", "prefix", "alphabet", "keyFile"],
    outputFlags: ["currentKey"],
  },
};
