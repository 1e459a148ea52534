import { refuseExtra } from "../arguments.js";
import { HapaxError } from "../errors.js";
import { numberToUuid, parseUuid, uuidToNumber } from "../formats/uuid-bytes.js";
import {
  type BigInput,
  checkOptionNames,
  invalidId,
  invalidOption,
  toBigInt,
  toChoice,
  toInteger,
} from "../options.js";
import { type StandardSchema, standardSchema } from "../standard-schema.js";
import { messageOf } from "../text.js";
import { ALPHABETS } from "./alphabets.js";
import { createFormat, MIN_BITS, PREFIX } from "./format.js";
import { invalidKeys, type PublicIdKeys, readKeys } from "./keys.js";

interface IdTypes {
  string: string;
  bigint: bigint;
  number: number;
  uuid: string;
}

/** `bits`, `prefix` and `alphabet` are part of every text: changing one makes the old texts unreadable. */
export interface PublicIdOptions<As extends keyof IdTypes = "string"> {
  /** Secret keys of 16, 24 or 32 bytes, as bytes or in hex, numbered from 1 to 31 (`digits`: 9, `wordless`: 16). */
  keys: PublicIdKeys;
  /** The number of the key that encodes. Default: the highest. */
  currentKey?: number;
  /** IDs lie from 0 to 2^bits - 1, and the text's length follows. From 10 to 128; default 64, or 128 for UUIDs. */
  bits?: number;
  /** The type of thing, such as `ord`. Texts start with it and an underscore, and decode under no other. */
  prefix?: string;
  /** Default `base32`: Crockford's, in lower case. `wordless` spells no rude word, and is a little longer. */
  alphabet?: keyof typeof ALPHABETS;
  /** What `decode` returns. Default: a decimal string. With `uuid`, `encode` takes only UUIDs. */
  as?: As;
}

/** As a Standard Schema, it takes a text and gives the decoded ID. */
export interface PublicId<Id = string> extends StandardSchema<Id> {
  /** Takes a whole number, or a UUID if `bits` is 128. An ID outside the declared bits is `INVALID_ID`. */
  encode(id: BigInput): string;
  /** Forgives letter case, look-alikes, hyphens and spaces around. Any other change is `INVALID_ID`. */
  decode(text: string): Id;
  /** Whether `decode` takes it. */
  is(text: unknown): boolean;
  /** The length of every text, with its prefix. */
  readonly length: number;
}

const UUID_BITS = 128;
const CONVERTERS: Record<keyof IdTypes, (id: bigint) => unknown> = {
  string: String,
  bigint: BigInt,
  number: Number,
  uuid: numberToUuid,
};

/**
 * Turns internal IDs into opaque texts and back, by a keyed permutation. It hides the count and the time in an ID,
 * and is not access control.
 *
 * @example
 * const orders = createPublicId({ prefix: "ord", keys: { 1: process.env.PUBLIC_ID_KEY } });
 * const text = orders.encode("1001"); // "ord_" and 17 characters
 * orders.decode(text); // "1001"
 */
export function createPublicId<As extends keyof IdTypes = "string">(
  options: PublicIdOptions<As>,
): PublicId<IdTypes[As]> {
  // The usual message would show the argument, which here may be a key.
  if (typeof options !== "object" || ArrayBuffer.isView(options)) {
    throw invalidKeys("createPublicId takes an object, such as { keys: { 1: key } }.");
  }
  checkOptionNames("createPublicId", options, ["keys", "currentKey", "bits", "prefix", "alphabet", "as"]);
  const alphabet = ALPHABETS[toChoice("The alphabet", options.alphabet ?? "base32", ["base32", "digits", "wordless"])];
  const as = toChoice("as", options.as ?? "string", ["string", "bigint", "number", "uuid"]);
  const bits = toInteger("bits", options.bits ?? (as === "uuid" ? UUID_BITS : 64), MIN_BITS, UUID_BITS);
  if (as === "uuid" && bits !== UUID_BITS) throw invalidOption("bits", bits, 'with as: "uuid", leave it out.');
  if (as === "number" && bits > 53) throw invalidOption("bits", bits, 'with as: "number", give at most 53.');
  const { prefix } = options;
  if (prefix !== undefined && !(typeof prefix === "string" && new RegExp(`^${PREFIX}$`).test(prefix))) {
    const fix = "give up to 32 of a-z, 0-9 and _, starting with a letter. The underscore after it is added for you.";
    throw invalidOption("The prefix", prefix, fix);
  }
  const keys = readKeys(options.keys, alphabet.length - 1);
  const currentKey = Number(options.currentKey ?? Math.max(...keys.keys()));
  if (!keys.has(currentKey)) {
    const numbers = [...keys.keys()].join(", ");
    throw new HapaxError("INVALID_OPTION", `currentKey must be the number of one of the keys: ${numbers}.`);
  }

  const { length, write, read } = createFormat({ alphabet, bits, prefix: prefix ?? "", keys, currentKey });
  const maxId = (1n << BigInt(bits)) - 1n;
  const convert = CONVERTERS[as] as (id: bigint) => IdTypes[As];

  function toId(id: BigInput): bigint {
    const isUuid = parseUuid(id) !== undefined;
    if (isUuid && bits === UUID_BITS) return uuidToNumber((id as string).slice(-36));
    try {
      if (isUuid)
        throw invalidOption("The ID", id, `a UUID has more than ${bits} bits. Give createPublicId as: "uuid".`);
      // A UUID without its hyphens may be all digits, and would then be taken for another number.
      if (as === "uuid") throw invalidOption("The ID", id, "give a UUID, as 32 hex digits in groups of 8-4-4-4-12.");
      return toBigInt("The ID", id, 0n, maxId);
    } catch (error) {
      throw new HapaxError("INVALID_ID", messageOf(error));
    }
  }

  function decode(text: unknown, ...rest: unknown[]): IdTypes[As] {
    refuseExtra("A public ID's decode", rest);
    const id = read(text);
    if (typeof id === "bigint") return convert(id);
    throw invalidId(text, "a valid public ID", id);
  }

  return {
    encode(id, ...rest: unknown[]): string {
      refuseExtra("A public ID's encode", rest);
      return write(toId(id));
    },
    decode,
    is: (text) => typeof read(text) === "bigint",
    length,
    ...standardSchema(decode),
  };
}
