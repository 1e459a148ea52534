// What a text can be read as: a format that the user names, or one of a store's generators.
import { HapaxError } from "../../errors.js";
import { decode } from "../decode.js";
import { isLayoutName, type Layout, resolveLayout } from "../layout.js";
import { decodePastedSnowflake, pastedAs, unwrap } from "../pasted.js";
import { presetOf } from "../presets.js";
import type { Reading } from "../reading.js";
import { toFormat } from "../table.js";
import { hexOfBase64 } from "./marked.js";

/** One way to read an ID. */
export interface Candidate {
  reading: Reading;
  /** The text has a shape that few other things have and its contents make sense, or the user has said what it is. */
  isLikely: boolean;
  /** For a snowflake. */
  layout?: Layout | undefined;
  /** The store's generator that it is read as. */
  generator?: string | undefined;
  /** Whether that generator's records show that it issued at this time. Unset if they do not say. */
  wasIssuing?: boolean | undefined;
  /** What it gives away, where no format or layout says. */
  reveals?: string[];
  /** Why it may be wrong, beside what its time says. */
  doubts?: string[];
}

/** IDs that are text of a pattern: serials, codes and public IDs. */
export interface TextReader {
  /** Throws INVALID_ID. */
  fields(text: string): Reading["fields"];
  /** A regular expression for text that may be such an ID, in either case. */
  shape: string;
  /** What an ID gives away. */
  reveals: string[];
  /** For a loose shape: whether `fields` would read a text, which saves the cost of its refusal. */
  test?(text: string): boolean;
  /** Whether a text that it reads is seldom anything else. */
  isTelling(text: string, fields: Reading["fields"]): boolean;
}

/** For a generator whose store is one site of several. */
interface Divided {
  siteOf?(fields: Reading["fields"]): string;
}

export interface LayoutSubject extends Divided {
  layout: Layout;
  /** The first and the last that the generator may use. */
  workers?: readonly [number, number];
  generator?: string;
}

export interface TextSubject extends Divided {
  kind: string;
  text: TextReader;
  generator?: string;
}

export type Subject = { format: string } | LayoutSubject | TextSubject;

/** The services that began by counting had not reached this. A snowflake is above it after its first half minute. */
const COUNTS_END = 100_000_000_000;

/** For a format's name, a preset's, or bit fields. */
export function subjectNamed(format: string): Subject {
  if (isLayoutName(format)) return { layout: resolveLayout({ layout: format }) };
  toFormat(format);
  return { format };
}

/** Reads pasted text that is one ID and no more, or throws `INVALID_ID`. */
export function readAs(subject: Subject, input: string, form?: "decimal" | "text"): Candidate {
  const candidate = read(subject, input, form);
  const { fields } = candidate.reading;
  if ("siteOf" in subject && subject.siteOf) fields.site ??= subject.siteOf(fields);
  return candidate;
}

function read(subject: Subject, input: string, form?: "decimal" | "text"): Candidate {
  if ("layout" in subject) return readSnowflake(subject, input, form);
  if ("format" in subject) {
    const bytes = toFormat(subject.format).fromPasted && hexOfBase64(unwrap(input));
    const id = pastedAs(subject.format, bytes || input);
    const reading = decode(id, subject.format);
    if (bytes && reading.format === "uuid") reading.fields.uuid = id;
    return { reading, isLikely: true };
  }
  const { kind: format, text, generator } = subject;
  // The text is tried as it stands first, since a pattern may itself have quotes or brackets.
  const fields = attempt(() => text.fields(input)) ?? text.fields(unwrap(input));
  return { reading: { format, fields }, isLikely: true, generator, reveals: text.reveals };
}

function readSnowflake(
  { layout, workers, generator }: LayoutSubject,
  input: string,
  form?: "decimal" | "text",
): Candidate {
  const reading = decodePastedSnowflake(layout, input, form);
  const preset = layout.preset && presetOf(layout.preset);
  const isCount = ((reading.unixMs - layout.epochMs) / layout.tickMs) * 2 ** layout.time.shift < COUNTS_END;
  if (isCount && preset?.beganByCounting && preset.epochMs === layout.epochMs && generator === undefined) {
    const doubts = [`It holds no time: it is a plain count, from before ${reading.format} had snowflakes.`];
    return { reading: { format: reading.format, fields: {} }, isLikely: true, reveals: [], doubts };
  }
  const worker = layout.worker ? reading.fields[layout.worker.name] : 0;
  const isStray = workers && typeof worker === "number" && (worker < workers[0] || worker > workers[1]);
  const doubts = isStray ? [`Its worker is ${worker}, and ${generator} uses only ${workers.join(" to ")}.`] : [];
  return { reading, isLikely: true, layout, generator, doubts };
}

/** Undefined in place of `INVALID_ID`. */
export function attempt<Result>(job: () => Result): Result | undefined {
  try {
    return job();
  } catch (error) {
    if (error instanceof HapaxError && error.code === "INVALID_ID") return undefined;
    throw error;
  }
}
