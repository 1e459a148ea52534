// The stored form of a record. docs/reference/records.md describes it for people.
import { HapaxError } from "../errors.js";
import { printable, show } from "../text.js";

/** Each format is the one before, with something that a release which knows only that would misread. */
const NEWEST_FORMAT = 3;

export type Json = Readonly<Record<string, unknown>>;

/** Reads one kind of record's own fields. It throws if they are not what that kind holds. */
export type Parse<Data> = (json: Json) => Data;

/** Why nothing more is granted from a record. Only the operation that set a seal lifts it. */
export interface Seal {
  readonly cause: "retire" | "replace" | "move" | "arrival" | "clone" | "split" | "retire-scope" | "move-scope";
  /** Of the seal of one scope: the scope, as calls give it. */
  readonly scope?: string;
  /** Of a scope's move or arrival: only a move of that scope with a higher one lifts it. */
  readonly hop?: number;
  /** Of a move: where to. Of an arrival: where from. */
  readonly location?: string | undefined;
  /** The name in `space` of that other store. */
  readonly space?: string | undefined;
  /** Of a move, in `space`: the target has every mark. */
  readonly isCopied?: boolean;
  /** Of a move or an arrival: the name, or the scope, is to be retired in the target. */
  readonly wasRetired?: boolean;
  /** What the record had before. */
  readonly format?: number;
}

/** A record as one store holds it. */
export interface Copy<Data = unknown> {
  /** Exactly what the store holds, as a swap must expect it. */
  readonly text: string;
  readonly revision: number;
  /** If it was written with a witness: the revision that the witness had then, or 0. */
  readonly witnessed?: number | undefined;
  readonly seal?: Seal | undefined;
  /** In a site: that of the share by which the record grants. It never falls. */
  readonly modulus?: number | undefined;
  readonly data: Data;
}

/** A record as the store and its witness, if there is one, hold it together. */
export interface Stored<Data> {
  /** The store's, and then the witness's. */
  readonly copies: readonly (Copy | undefined)[];
  readonly revision: number;
  readonly seal?: Seal | undefined;
  /** In a site: that of the share by which the record grants. It never falls. */
  readonly modulus?: number | undefined;
  readonly data: Data;
  /** Set if one of the two lacks something that the other has. */
  readonly isUneven?: boolean;
}

export const keys = {
  definitions: "def/",
  definition: (name: string): string => `def/${name}`,
  allWorkers: "worker/",
  workers: (name: string): string => `worker/${name}/`,
  worker: (name: string, workerBits: bigint): string => `worker/${name}/${workerBits}`,
  sequence: (name: string): string => `sequence/${name}`,
  serial: (name: string, text: string): string => `serial/${name}/${text}`,
  section: (name: string, section: number): string => `versions/${name}/${section}`,
  scopes: "scope/",
  /** What holds for one scope under every name. */
  scope: (encodedScope: string): string => `scope/${encodedScope}`,
  /** What holds for the whole store. */
  space: "space",
  /** Written only to prove that writing is allowed. */
  probe: "probe",
};

/** The lowest format in which no earlier release misreads the record. A definition's data says what its options need. */
function formatOf({ format = 1, seal, modulus, share, hasSealedScopes }: Json): number {
  return Math.max(format as number, seal ? 2 : 1, (modulus ?? share ?? hasSealedScopes) ? 3 : 1);
}

export function encodeRecord(data: object, revision: number, random: number, witnessed?: number): Copy {
  const record = { format: 1, revision, token: randomName(random), ...data, witnessed };
  record.format = formatOf(data as Json);
  const text = JSON.stringify(record, (_, value) => (typeof value === "bigint" ? String(value) : value));
  const { seal, modulus } = data as Partial<Copy>;
  return { text, revision, witnessed, seal, modulus, data };
}

export function randomName(random: number): string {
  return Math.floor(random * 2 ** 53).toString(36);
}

/** All that a record says, for those who work with any record alike. It can be written as it is. */
export function fieldsOf({ revision: _revision, token: _token, witnessed: _witnessed, ...fields }: Json): Json {
  return fields;
}

export function decodeRecord<Data>(key: string, text: string, parse: Parse<Data>): Copy<Data> {
  try {
    const json: Json = JSON.parse(text);
    if (readCount(json.format) > NEWEST_FORMAT) throw tooNew(`The record ${show(key)} has format ${json.format}`);
    const { witnessed, seal, modulus } = json as Partial<Copy>;
    if (seal !== undefined) readText(seal.cause);
    if (modulus !== undefined) readCount(modulus);
    return { text, revision: readCount(json.revision), witnessed, seal, modulus, data: parse(json) };
  } catch (cause) {
    if (cause instanceof HapaxError && cause.code === "STORE_TOO_NEW") throw cause;
    const fix =
      "It was left as it is. Repair it in the database, to a value past every ID that was issued: see docs/reference/records.md in the package.";
    // It may hold a code's key, and a parser's error quotes what it read.
    if (/"key"|"code"/.test(text) && key.startsWith(keys.definitions)) {
      throw new HapaxError("STORE_CORRUPT", `The record ${show(key)} is unreadable. ${fix}`);
    }
    throw new HapaxError("STORE_CORRUPT", `The record ${show(key)} is unreadable: ${show(text)}. ${fix}`, { cause });
  }
}

export function tooNew(what: string): HapaxError {
  return new HapaxError("STORE_TOO_NEW", `${what}, which is newer than this release knows. Upgrade hapax-id.`);
}

export function readCount(value: unknown): number {
  if (!Number.isSafeInteger(value) || (value as number) < 1) throw new TypeError(`${show(value)} is not a count`);
  return value as number;
}

export function readText(value: unknown): string {
  if (typeof value !== "string") throw new TypeError(`${show(value)} is not text`);
  return value;
}

export function readBigInt(value: unknown): bigint {
  if (!/^-?\d+$/.test(readText(value))) throw new TypeError(`${show(value)} is not a whole number`);
  return BigInt(value as string);
}

/** Whether one store's copy of a record shows that it has lost the write that made `granted`. */
export function hasLost(copy: Copy | undefined, granted: Stored<unknown>): boolean {
  return !copy || (copy.revision <= granted.revision && copy.text !== granted.copies[0]?.text);
}

export function sealedError(name: string | undefined, { cause, location = "another store", scope }: Seal): HapaxError {
  const reasons = {
    retire: `has been retired. To use it again, run: hapax retire ${name} --undo`,
    "retire-scope": "has been retired. To use it again, run `hapax retire --undo` with that --scope.",
    "move-scope": `has moved to ${printable(location)}. Use that store.`,
    replace: "is being replaced. If that was cut short, run `hapax create --replace` again.",
    clone:
      "has a new key in this clone. Restart the process, or run `hapax recover --accept --clone` if that was cut short.",
    move: `has moved to ${printable(location)}. Use that store.`,
    arrival: `is still being moved here from ${printable(location)}. If that was cut short, run \`hapax move\` again.`,
    split: `is still getting its share from ${printable(location)}. If that was cut short, run \`hapax split\` again.`,
  };
  const reason = Object.hasOwn(reasons, cause)
    ? reasons[cause]
    : `was stopped by a newer release of Hapax, for ${show(cause)}. Upgrade hapax-id.`;
  const subject = scope !== undefined ? `The scope ${show(scope)}` : name === undefined ? "This store" : show(name);
  return new HapaxError("SEALED", `${subject} ${reason}`);
}

/** The generator that a key belongs to. */
export function nameIn(key: string): string | undefined {
  return key.startsWith(keys.scopes) ? undefined : key.split("/")[1];
}
