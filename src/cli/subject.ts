// The flags by which `inspect` and `range` are told what kind of ID is meant.
import { type Command, Option } from "commander";
import { entryOf } from "../admin/entry.js";
import type { Subject } from "../formats/inspection/subject.js";
import { isLayoutName, resolveLayout } from "../formats/layout.js";
import { isFormatName } from "../formats/names.js";
import { formatNames, toFormat } from "../formats/table.js";
import { readEntry, subjectOfGenerator } from "../issuing/index.js";
import { readShare } from "../records/read-share.js";
import { refuseOtherFlags, warnOfIdleStore } from "./other-flags.js";
import { addStoreFlag, type StoreFlags, withStore } from "./store.js";

export interface SubjectFlags extends StoreFlags {
  format?: string;
  generator?: string;
  layout?: string;
  epoch?: string;
  tickMs?: string;
}

export function addSubjectFlags(command: Command): Command {
  const generator = new Option("--generator <name>", "a generator in the store, by its definition");
  command
    .addOption(new Option("--format <name>", "a format, such as uuidv7, ulid or twitter").conflicts("layout"))
    .addOption(generator.conflicts(["format", "layout", "epoch", "tickMs"]))
    .option("--layout <layout>", "a snowflake's preset, or its fields, such as time:41,worker:10,sequence:12")
    .option("--epoch <time>", "the snowflake's epoch (default: the preset's, or 2025-01-01)")
    .option("--tick-ms <n>", "the snowflake's tick (default: the preset's, or 1)");
  return addStoreFlag(command);
}

/** Undefined if no flag says. */
export async function subjectOf(flags: SubjectFlags): Promise<Subject | undefined> {
  const { format, generator, layout, epoch, tickMs } = flags;
  if (generator !== undefined) return storedSubject(generator, flags);
  if ((format ?? layout ?? epoch ?? tickMs) === undefined) return undefined;
  warnOfIdleStore(flags, "the other flags say what the IDs are");
  if (format !== undefined && !isLayoutName(format)) {
    toFormat(format);
    refuseFlags(flags, ["epoch", "tickMs"], format);
    return { format };
  }
  return { layout: resolveLayout({ layout: format ?? layout, epoch, tickMs: tickMs as never }) };
}

export function refuseFlags(flags: object, refused: readonly string[], task: string): void {
  refuseOtherFlags(
    flags,
    Object.keys(flags).filter((name) => !refused.includes(name)),
    task,
  );
}

/** It only reads the definition, and reserves nothing. */
async function storedSubject(name: string, flags: StoreFlags): Promise<Subject> {
  return withStore({ ...flags, ifMissing: "empty-if-default" }, async ({ records }) => {
    const { definition } = await entryOf(records, name);
    return records.run(async () => subjectOfGenerator(name, definition, await readShare(records)));
  });
}

/** A format that is later than the reserved names gives way to a stored generator, so the store has to be asked. */
export async function meansFormat(name: string, flags: StoreFlags): Promise<boolean> {
  if (isFormatName(name)) return true;
  if (!formatNames().includes(name)) return false;
  return withStore(flags, (registry) => registry.records.run(async () => !(await readEntry(registry.records, name))));
}
