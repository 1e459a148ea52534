// Surveys of many names in linear time. On some engines a listing costs as much as the whole store, whatever its prefix.

import { KINDS, type Survey, survey } from "../issuing/index.js";
import { readShare } from "../records/read-share.js";
import { fieldsOf, nameIn } from "../records/record.js";
import type { Records } from "../records/records.js";
import type { Share } from "../records/share.js";
import { entryOf } from "./entry.js";
import { MarkReader, type WindowMark } from "./recover/marks.js";
import { forEachRecord } from "./seal.js";

/** So many names may list their own records, before those of all names are listed at once. */
const FEW = 16;
const PAGE = 256;

type Windows = Map<string, { data: WindowMark }>;

export class Surveyor {
  readonly #records: Records;
  #listings = 0;
  #share: Promise<{ share: Share | undefined }> | undefined;
  #open: Promise<Map<string, Windows> | undefined> | undefined;

  constructor(records: Records) {
    this.#records = records;
  }

  async survey(name: string, scope?: string): Promise<Survey> {
    const records = this.#records;
    const entry = await entryOf(records, name);
    if (entry.definition.kind === "snowflake" && ++this.#listings > FEW) {
      // Each name then meets an unreadable record by itself.
      this.#open ??= this.#listOpenWindows().catch((error) => (error.retryable ? Promise.reject(error) : undefined));
    }
    const all = await this.#open;
    const open = all && (all.get(name) ?? new Map());
    this.#share ??= records.run(async () => ({ share: await readShare(records) }));
    const { share } = await this.#share;
    return records.run(() => survey(records, name, entry, { scope, share, open }));
  }

  /** There are only as many as running processes hold. */
  async #listOpenWindows(): Promise<Map<string, Windows>> {
    const records = this.#records;
    const nowMs = await this.#records.run(() => records.now());
    const [reader, open] = [new MarkReader(this.#records), new Map<string, Windows>()];
    await forEachRecord(records.pages(`${KINDS.snowflake.recordPrefix}/`, fieldsOf), async (key, listed) => {
      const mark = await reader.markOf(key, listed);
      if (!mark || !("untilMs" in mark) || mark.untilMs <= nowMs) return;
      const name = nameIn(key) as string;
      open.set(name, (open.get(name) ?? new Map()).set(key.split("/")[2], { data: mark }));
    });
    return open;
  }
}

/** The results in order, some at a time, and never none. */
export async function* mapInPages<Result>(
  names: readonly string[],
  job: (name: string) => Promise<Result>,
): AsyncGenerator<Result[]> {
  for (let at = 0; at < names.length; at += PAGE) {
    const outcomes = await Promise.allSettled(names.slice(at, at + PAGE).map(job));
    yield outcomes.map((outcome) => {
      if (outcome.status === "rejected") throw outcome.reason;
      return outcome.value;
    });
  }
}
