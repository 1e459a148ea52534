// Reading a UUID of any version (RFC 9562), and the versions as formats. Field names are those of the RFC's section 5.
import { invalidId } from "../options.js";
import { type BitField, type Format, inHex, macAddress } from "./format.js";
import { type Reading, timedReading } from "./reading.js";
import { toUuidText, uuidToBytes, uuidToNumber } from "./uuid-bytes.js";
import { GREGORIAN_EPOCH_MS, lowestUuidv6, STEPS_PER_MS, UUIDV6_TIME, uuidv1, uuidv6 } from "./uuid-gregorian.js";
import { uuidv3, uuidv5, uuidv8 } from "./uuid-name.js";
import { uuidv4 } from "./uuidv4.js";
import { lowestUuidv7, UUIDV7_TIME, uuidv7 } from "./uuidv7.js";

/**
 * The UUID with no bit set, which stands for "none".
 *
 * @example
 * const parentId = row.parentId ?? NIL_UUID;
 */
export const NIL_UUID = "00000000-0000-0000-0000-000000000000";

/**
 * The UUID with every bit set, which sorts after all others.
 *
 * @example
 * const before = cursor ?? MAX_UUID;
 */
export const MAX_UUID = "ffffffff-ffff-ffff-ffff-ffffffffffff";

/** By the top three bits of octet 8 (section 4.1). */
const VARIANTS = ["ncs", "ncs", "ncs", "ncs", "rfc9562", "rfc9562", "microsoft", "future"];

/** @param version The version that it must have, if any. */
export function decodeUuid(id: string, version?: number): Reading {
  const reading = readUuid(new DataView(uuidToBytes(id).buffer));
  const { fields } = reading;
  if (version === undefined || fields.version === version) return reading;
  const found = fields.version === undefined ? "it has no version" : `its version is ${fields.version}`;
  throw invalidId(id, `a UUIDv${version}`, `${found}. The format "uuid" reads any UUID.`);
}

function readUuid(view: DataView): Reading {
  const format = "uuid";
  const [high, low] = [view.getBigUint64(0), view.getBigUint64(8)];
  if (high === low && high === 0n) return { format, fields: { special: "nil" } };
  if (high === low && high === 0xffff_ffff_ffff_ffffn) return { format, fields: { special: "max" } };
  const variant = VARIANTS[view.getUint8(8) >> 5] as string;
  // In the other variants, the bits of the version mean something else.
  if (variant !== "rfc9562") return { format, fields: { variant } };

  const version = view.getUint8(6) >> 4;
  const first48 = Number(high >> 16n);
  const middle12 = view.getUint16(6) & 0xfff;
  const last62 = String(BigInt.asUintN(62, low));
  if (version === 7) return timedReading(format, first48, { version, variant, randA: middle12, randB: last62 });
  if (version === 8) {
    return { format, fields: { version, variant, customA: String(first48), customB: middle12, customC: last62 } };
  }
  if (version !== 1 && version !== 6) return { format, fields: { version, variant } };

  const steps =
    version === 6
      ? (BigInt(first48) << 12n) | BigInt(middle12)
      : (BigInt((middle12 << 16) | view.getUint16(4)) << 32n) | (high >> 32n);
  return timedReading(format, Number(steps / BigInt(STEPS_PER_MS)) + GREGORIAN_EPOCH_MS, {
    version,
    variant,
    gregorian100ns: String(steps),
    clockSeq: view.getUint16(8) & 0x3fff,
    node: BigInt.asUintN(48, low).toString(16).padStart(12, "0"),
  });
}

type Widths = [name: string, bits: number][];

const VERSION: Widths[number] = ["version", 4];
const VARIANT: Widths[number] = ["variant", 2];
const CLOCK_AND_NODE: Widths = [VARIANT, ["clockSeq", 14], ["node", 48]];
/** What fills the three free fields of a version, by RFC 9562, section 5. */
const FILLERS: Record<number, string[]> = {
  3: ["MD5", "MD5", "MD5"],
  4: ["random", "random", "random"],
  5: ["SHA-1", "SHA-1", "SHA-1"],
  7: ["time", "randA", "randB"],
  8: ["customA", "customB", "customC"],
};

function widthsOfUuid(uuid: bigint): Widths {
  const version = Number((uuid >> 76n) & 15n);
  if (((uuid >> 62n) & 3n) !== 2n) return [];
  if (version === 1) return [["timeLow", 32], ["timeMid", 16], VERSION, ["timeHigh", 12], ...CLOCK_AND_NODE];
  if (version === 6) return [["timeHigh", 32], ["timeMid", 16], VERSION, ["timeLow", 12], ...CLOCK_AND_NODE];
  const [first = "other", second = "other", third = "other"] = FILLERS[version] ?? [];
  return [[first, 48], VERSION, [second, 12], VARIANT, [third, 62]];
}

/** In hex, as the UUID itself is, so that each part can be found in it. */
export function fieldsOfUuid(text: string): BitField[] {
  const uuid = uuidToNumber(text);
  let shift = 128;
  return widthsOfUuid(uuid).map(([name, bits]) => {
    shift -= bits;
    const value = BigInt.asUintN(bits, uuid >> BigInt(shift));
    return name === "variant" ? { name, bits, value, text: "0b10" } : inHex(name, bits, value.toString(16));
  });
}

function revealedByUuid({ version, node }: Reading["fields"]): string[] {
  if (version === 3 || version === 5) return ["the name it was made from, to whoever can guess it"];
  if (version === 2) return ["perhaps a MAC address, a user or group number, and a rough time"];
  if (version === 8) return ["perhaps anything: its maker chose its fields"];
  if (typeof node !== "string") return [];
  // RFC 9562, section 6.10: a random node has the multicast bit, which no network card's address has.
  const isRandom = Number.parseInt(node.slice(0, 2), 16) % 2 === 1;
  return [isRandom ? "perhaps which IDs one process made" : `probably a MAC address, ${macAddress(node)}`];
}

/** It has no `recognition`: 32 hex digits may be several things, which inspection/candidates.ts weighs together. */
export const UUID: Format = {
  decode: (id) => decodeUuid(id),
  whyUnmade: "has several versions. Ask for uuidv7, which rises with time, or uuidv4.",
  fromPasted: toUuidText,
  whyUnordered: "name the version, uuidv7 or uuidv6",
  uuid: { read: String, write: String },
  bitFields: ({ fields }, id) => fieldsOfUuid(String(fields.uuid ?? id)),
  reveals: revealedByUuid,
  precision: ({ gregorian100ns }) => (gregorian100ns === undefined ? undefined : "100 ns at best"),
};

function ofVersion(version: number, own: Partial<Format>): Format {
  return { decode: (id) => decodeUuid(id, version), family: "uuid", fromPasted: toUuidText, ...own };
}

function ofName(version: number, hash: (name: string, namespace: string) => string): Format {
  return ofVersion(version, { takes: ["namespace"], derive: (data, { namespace }) => hash(data, namespace as string) });
}

export const UUIDV1 = /* @__PURE__ */ ofVersion(1, {
  takes: ["time"],
  make: (at) => uuidv1(at),
  whyUnordered: "it starts with the low bits of its time, so it does not sort by time",
});
export const UUIDV3 = /* @__PURE__ */ ofName(3, uuidv3);
export const UUIDV4 = /* @__PURE__ */ ofVersion(4, { make: () => uuidv4() });
export const UUIDV5 = /* @__PURE__ */ ofName(5, uuidv5);
export const UUIDV6 = /* @__PURE__ */ ofVersion(6, {
  takes: ["time"],
  make: (at) => uuidv6(at),
  order: { time: UUIDV6_TIME, tickMs: 1, lowest: lowestUuidv6, greatest: MAX_UUID },
});
export const UUIDV7 = /* @__PURE__ */ ofVersion(7, {
  takes: ["time"],
  make: (at) => uuidv7(at),
  order: { time: UUIDV7_TIME, tickMs: 1, lowest: (unixMs) => lowestUuidv7(unixMs), greatest: MAX_UUID },
});
export const UUIDV8 = /* @__PURE__ */ ofName(8, uuidv8);
