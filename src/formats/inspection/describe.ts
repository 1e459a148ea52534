// Words about a reading, which the library, the command, the service and the console share.
import type { Reading } from "../reading.js";
import { findFormat } from "../table.js";
import { isoTime } from "../time.js";
import { FIRST_UUIDS_MS, isPlausible } from "./plausible.js";
import { revealedBy } from "./reveals.js";
import type { Found } from "./scan.js";
import type { Candidate } from "./subject.js";
import { asUnixTime } from "./timestamps.js";

/** One way to read an ID of unknown format. */
export interface Inspection extends Reading {
  /** The ID that is read, without the text around it. */
  id: string;
  /** The store's generator that it is read as, if a store was asked. */
  generator?: string;
  /** `likely`: its shape or the link it is in says so, and the contents make sense. `guess`: it merely fits. */
  confidence: "likely" | "guess";
  /** What the ID gives away if this reading is right, in words for people. */
  reveals: string[];
  /** What speaks against this reading, in words for people. */
  doubts: string[];
}

/** There is nothing to be confident of where the user has said what the ID is. */
export type AnyInspection = Omit<Inspection, "confidence"> & Partial<Pick<Inspection, "confidence">>;

/** Made within a minute of its layout's first instant, an ID is likelier a row's number. */
const FIRST_MINUTE_MS = 60_000;

/** One for each of its candidates, in their order. */
export function inspectionsOf({ text, candidates }: Found, isNamed: boolean): AnyInspection[] {
  return candidates.map((candidate) => {
    const { reading, layout, generator, isLikely, reveals = revealedBy(reading, layout) } = candidate;
    return {
      ...reading,
      id: text,
      ...(generator !== undefined && { generator }),
      ...(!isNamed && { confidence: isLikely ? "likely" : "guess" }),
      reveals,
      doubts: doubtsAbout(text, candidate),
    };
  });
}

export function titleOf({ format, fields }: Reading): string {
  if (format !== "uuid") return format;
  const kind =
    fields.version === undefined ? (fields.special ?? `of the ${fields.variant} variant`) : `v${fields.version}`;
  return `uuid ${kind}${fields.byteOrder === undefined ? "" : ` in ${fields.byteOrder} order`}`;
}

export function doubtsAbout(
  id: string,
  { reading, layout, generator, isLikely, wasIssuing, doubts = [] }: Candidate,
): string[] {
  const nowMs = Date.now();
  const { format, unixMs } = reading;
  const isVouchedFor = wasIssuing || (isLikely && (generator !== undefined || id.length >= 19));
  const timestamp = isVouchedFor ? undefined : asUnixTime(id, nowMs);
  if (timestamp) {
    return [...doubts, `It may be no ID at all: in Unix ${timestamp.unit} it is ${isoTime(timestamp.unixMs)}.`];
  }
  if (unixMs === undefined) return doubts;
  if (!isPlausible(unixMs, nowMs, format === "uuid" ? FIRST_UUIDS_MS : findFormat(format)?.sinceMs)) {
    const fault = unixMs > nowMs ? "in the future" : "before there were such IDs";
    return [...doubts, `It has the shape, but its time is not plausible: it is ${fault}. It may be of another format.`];
  }
  const isCount = layout && unixMs - layout.epochMs < FIRST_MINUTE_MS && nowMs - unixMs > 60 * FIRST_MINUTE_MS;
  return isCount ? [...doubts, "It may be a plain count: its time is in the first minute of its epoch."] : doubts;
}
