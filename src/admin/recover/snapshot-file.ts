// The text of a snapshot. docs/reference/records.md describes it for people.
import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { HapaxError } from "../../errors.js";
import { parseEntry } from "../../issuing/index.js";
import { refusal } from "../../options.js";
import { decodeRecord, type Json, keys, readBigInt, readText, type Seal, tooNew } from "../../records/record.js";
import type { Share } from "../../records/share.js";
import { parseScopeRecord } from "../scopes/record.js";
import { isMarkKey, type Mark } from "./marks.js";

const NEWEST_VERSION = 2;
const NOTE = "It holds the keys of codes. Keep it as secret as the store.";
const PAGE = 256;

export interface Header {
  takenAt: string;
  store?: string | undefined;
  /** The name in the store's record `space`, if it has one. */
  space?: string | undefined;
  seal?: Seal | undefined;
  hasSealedScopes?: boolean | undefined;
  share?: Share | undefined;
}

/** A name's record, or a scope's. */
export interface Defined {
  key: string;
  fields: Json;
}

/** Gives the bytes from their start, each time that it is called. */
export type SnapshotBytes = () => AsyncIterable<Uint8Array>;

/** Gives the text of each part, and keeps the count and the digest. */
export class SnapshotWriter {
  readonly #hash = sha256.create();
  #count = 0;

  header(header: Header): string {
    // The lowest version that no earlier release misreads.
    const version = header.hasSealedScopes || header.share ? 2 : 1;
    return this.#line({ hapax: "snapshot", version, note: NOTE, ...header });
  }

  record(record: Mark | Defined): string {
    this.#count++;
    return this.#line("fields" in record ? { key: record.key, ...record.fields } : record);
  }

  end(): string {
    return `${JSON.stringify({ records: this.#count, sha256: bytesToHex(this.#hash.digest()) })}\n`;
  }

  /** ASCII comes whole through a shell that decodes and encodes what it redirects. */
  #line(value: object): string {
    const json = JSON.stringify(value, (_, item) => (typeof item === "bigint" ? String(item) : item));
    const line = `${json.replace(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`)}\n`;
    this.#hash.update(line);
    return line;
  }
}

/** Reads all of it, and throws unless it is whole and as it was written. */
export async function checkSnapshot(source: SnapshotBytes, onProgress?: (records: number) => void): Promise<Header> {
  let header: Json | undefined;
  for await (const { json, count } of linesOf(source)) {
    header ??= json;
    if (count % PAGE === 0) onProgress?.(count);
  }
  return header as unknown as Header;
}

/** The records, some at a time: marks, scopes and then definitions, each in pages of their own. */
export async function* snapshotPages(source: SnapshotBytes): AsyncGenerator<[string, Mark | Defined][]> {
  let page: [string, Mark | Defined][] = [];
  for await (const { json, count, number } of linesOf(source)) {
    if (count === 0) continue;
    const record = parseRecord(json, number);
    if (page[0] && (page.length === PAGE || sectionOf(page[0][0]) !== sectionOf(record.key))) {
      yield page;
      page = [];
    }
    page.push([record.key, record]);
  }
  yield page;
}

function sectionOf(key: string): string | undefined {
  return [keys.scopes, keys.definitions].find((prefix) => key.startsWith(prefix));
}

/** All but the last line. `count` is 0 for the header. No message quotes a line, which may hold a code's key. */
async function* linesOf(source: SnapshotBytes): AsyncGenerator<{ json: Json; count: number; number: number }> {
  const hash = sha256.create();
  let count = -1;
  let hasEnded = false;
  // Its decoder is an ES module, which Jest cannot load for those who only require the admin functions.
  const { readLines } = await import("../lines.js");
  for await (const lines of readLines(source())) {
    for (const { text, number = 0 } of lines) {
      const line = text.trim();
      if (line === "") continue;
      if (hasEnded) throw unusable(`goes on after its end, at line ${number}`);
      const json = parseObject(line);
      if (count < 0) checkHeader(json);
      if (!json) throw unusable(`is cut short, or has been edited: line ${number} is not a JSON object`);
      if (count >= 0 && !("key" in json)) {
        const isAsWritten = json.records === count && json.sha256 === bytesToHex(hash.digest());
        if (!isAsWritten) throw unusable("has been edited: its count or its digest does not match");
        hasEnded = true;
      } else {
        hash.update(`${line}\n`);
        yield { json, count: ++count, number };
      }
    }
  }
  if (!hasEnded) throw unusable(count < 0 ? "is empty" : `is cut short, after ${count} records`);
}

function parseObject(line: string): Json | undefined {
  try {
    const json = JSON.parse(line);
    return typeof json === "object" ? (json ?? undefined) : undefined;
  } catch {
    return undefined;
  }
}

function checkHeader(json: Json | undefined): void {
  if (json?.hapax !== "snapshot" || !Number.isSafeInteger(json.version)) {
    throw unusable("does not begin as the output of `hapax snapshot` does");
  }
  if ((json.version as number) > NEWEST_VERSION) throw tooNew(`The snapshot has version ${json.version}`);
}

function parseRecord({ key: given, ...fields }: Json, number: number): Mark | Defined {
  try {
    const key = readText(given);
    if (sectionOf(key)) {
      const parse = key.startsWith(keys.scopes) ? parseScopeRecord : parseEntry;
      decodeRecord<unknown>(key, JSON.stringify({ ...fields, revision: 1 }), parse);
      return { key, fields };
    }
    const { next, step, max, ceiling, untilMs, holder } = fields;
    if (!isMarkKey(key)) throw new TypeError("not a mark");
    return "next" in fields
      ? { key, next: readBigInt(next), step: readBigInt(step), max: readBigInt(max) }
      : { key, ceiling: readBigInt(ceiling), untilMs: Number(untilMs), holder: readText(holder) };
  } catch (error) {
    if (error instanceof HapaxError && error.code === "STORE_TOO_NEW") throw error;
    throw unusable(`has a record that cannot be read, at line ${number}`);
  }
}

function unusable(problem: string): HapaxError {
  const fix = "Give a whole one, as `hapax snapshot` printed it, or recover without one.";
  return refusal(`The snapshot ${problem}. ${fix}`);
}
