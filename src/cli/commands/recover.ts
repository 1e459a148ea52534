import type { Command } from "commander";
import { type AcceptOptions, type AcceptResult, accept, MAX_NEXT_MS } from "../../admin/accept.js";
import type { Caveat, RecoveredName } from "../../admin/recover/report.js";
import { type RecoverOptions, type RecoverResult, recover } from "../../admin/recover.js";
import { HapaxError } from "../../errors.js";
import { invalidOption } from "../../options.js";
import { describeShare } from "../../records/share.js";
import { canAsk, confirm } from "../confirm.js";
import { pairsOption } from "../kind-flags.js";
import { refuseOtherFlags } from "../other-flags.js";
import { jsonLine, table, UNNAMED_STORE, write, writeLines } from "../output.js";
import { addUrl, withPeers } from "../peers.js";
import { addReportFlags, type ReportFlags, withStore } from "../store.js";

type Flags = ReportFlags &
  Partial<RecoverOptions> &
  AcceptOptions & { peer?: string[]; accept?: boolean; next?: string };

const EITHER = ["store", "witness", "acknowledge", "json", "vouch"];

const UNITS_MS: Record<string, number> = { m: 60_000, h: 3_600_000, d: 86_400_000 };

const HELP = `
Counts stop while it runs, and go on by themselves. It only raises, and can be run again: each run adds the margin once more.

Examples:
  hapax recover --margin 100000 --from ids.snapshot            the plan
  hapax recover --margin 100000 --from ids.snapshot --apply    carries it out
  hapax recover --margin 500 'tickets:*' --apply               some generators
  hapax recover --accept                                       nothing was lost
  hapax recover --accept --next 2h                             before a planned switchover
  hapax recover --accept --clone --repin db1:5432/shop=db2:5432/shop`;

export function register(program: Command): void {
  const command = program
    .command("recover")
    .description("raise every generator past what a restored store has forgotten")
    .argument("[names...]", "the generators, or patterns such as 'orders:*' (default: all)")
    .option("--margin <n>", "more IDs than any one generator can have given since the backup or the snapshot")
    .option("--scope-margin <n>", "the same for any one scope; needed if a name has scopes")
    .option("--from <file>", "what `hapax snapshot` printed")
    .option("--peer <url>", "another site, which knows of a split that the backup does not; may be repeated", addUrl)
    .option("--window-ms <n>", "at least any process's aheadMs + spareMs, plus its clock's error (default: 60000)")
    .option("--apply", "carry out the plan")
    .option("--accept", "raise nothing, and let counts go on: nothing was lost, or this is a clone")
    .option("--next <time>", "with --accept: accept one change that is to come within this time, such as 30m or 2h")
    .option("--clone", "with --accept: it lives beside its original, with new keys for its codes and no witness")
    .addOption(pairsOption("--repin <from=to>", "with --clone: where counters were, and where their copies are"))
    .option("--vouch", "the snapshot is of this store, or this is a clone, although nothing shows it");
  addReportFlags(command)
    .addHelpText("after", HELP)
    .action((names: string[], flags: Flags) => (flags.accept ? runAccept(names, flags) : runRecover(names, flags)));
}

async function runRecover(names: string[], flags: Flags): Promise<void> {
  refuseOtherFlags(
    flags,
    [...EITHER, "margin", "scopeMargin", "from", "peer", "windowMs", "apply"],
    "a recovery without --accept",
  );
  const { store, witness, acknowledge, json, peer, margin, ...given } = flags;
  const { apply, vouch } = given;
  if (margin === undefined) {
    const fix = "more IDs than any one generator can have given since the backup or the snapshot";
    throw new HapaxError("INVALID_OPTION", `Give --margin N: ${fix}. If nothing was lost, give --accept.`);
  }
  const onPlan = ({ usedUp }: RecoverResult): unknown => usedUp && canAsk() && confirm(textOf(usedUp));
  const options = { ...given, margin, onPlan, names: names.length > 0 ? names : undefined };
  const result = await withStore(
    { store, witness, acknowledge, ifMissing: vouch && apply ? "create" : vouch ? "empty" : "fail" },
    ({ records }, onProgress) => withPeers(peer, (peers) => recover(records, { ...options, onProgress }, peers)),
    "store-changed",
  );
  await (json ? write(jsonLine(result)) : writeLines(recoveryLines(result)));
}

async function runAccept(names: string[], flags: Flags): Promise<void> {
  refuseOtherFlags(flags, [...EITHER, "accept", "next", "clone", "repin"], "--accept");
  if (names.length > 0) throw new HapaxError("INVALID_OPTION", "--accept is for the whole store. Give no names.");
  const { clone, repin, vouch } = flags;
  const nextMs = flags.next === undefined ? undefined : toMs(flags.next);
  const result = await withStore(
    { ...flags, ifMissing: "fail" },
    ({ records }, onProgress) => accept(records, { nextMs, clone, repin, vouch, onProgress }),
    "store-changed",
  );
  await (flags.json ? write(jsonLine(result)) : writeLines(acceptanceLines(result, clone)));
}

function toMs(time: string): number {
  const [, count, unit = ""] = /^(\d+)([mhd])$/.exec(time) ?? [];
  const ms = Number(count) * (UNITS_MS[unit] ?? 0);
  if (ms <= MAX_NEXT_MS) return ms;
  throw invalidOption("--next", time, "give minutes, hours or days, such as 30m or 2h, and at most 7d.");
}

function recoveryLines(result: RecoverResult): string[] {
  const { store, takenAt, margin, scopeMargin, applied, names, recreated, marks, generators, usedUp, uncovered } =
    result;
  const [done, next] = applied
    ? ["Raised", "Another run adds the margin again, which only makes a wider gap."]
    : ["To raise", "Nothing was written. To carry this out, add --apply."];
  return [
    `Store: ${store ?? UNNAMED_STORE}`,
    ...(result.share ? [`Share: ${describeShare(result.share)}`] : []),
    `Snapshot: ${takenAt === undefined ? "none" : `of ${takenAt}`}`,
    "",
    ...table([["NAME", "KIND", "FROM", "TO", ""], ...generators.map(rowOf)]),
    ...(names > generators.length ? [`and ${names - generators.length} more`] : []),
    "",
    `${done} by a margin of ${margin}${scopeMargin ? `, and each scope by ${scopeMargin}` : ""}. Generators: ${names}, of them missing: ${recreated}. Counts and workers known: ${marks}.`,
    ...(generators.some(({ floor }) => floor)
      ? ["A snowflake that is raised can no longer be backfilled for earlier times."]
      : []),
    ...(usedUp ? [`Warning: ${textOf(usedUp)}`] : []),
    "",
    "Not covered:",
    ...uncovered.map((caveat) => `- ${textOf(caveat)}`),
    "",
    next,
    ...(applied && result.hasChanged ? ["Once every generator is covered, run: hapax recover --accept"] : []),
  ];
}

function rowOf({ name, kind, recreated, sealed, from = "-", to, floor = "-" }: RecoveredName): string[] {
  const notes = [recreated && "from the snapshot", sealed && `stays sealed (${sealed})`].filter(Boolean);
  return [name, kind ?? "", from, to ?? floor, notes.join(", ")];
}

function textOf({ message, names, hasMore }: Caveat): string {
  return names.length > 0 ? `${names.join(", ")}${hasMore ? " and more" : ""}: ${message}` : message;
}

function acceptanceLines(result: AcceptResult, isClone: boolean | undefined): string[] {
  const { store, hadChanged, acceptsUntil, droppedWitness, rekeyed, onCounters, counters } = result;
  const lines = [`Store: ${store ?? UNNAMED_STORE}`];
  if (acceptsUntil)
    return [...lines, `One change before ${acceptsUntil} is accepted. Run \`hapax doctor\` once it is made.`];
  if (!isClone) return [...lines, hadChanged ? "Accepted as having lost nothing." : "It shows no change to accept."];
  lines.push("It is now an ID space of its own, and gives the same numbers as its original. Keep their data apart.");
  if (rekeyed > 0) lines.push(`Its codes have new keys (${rekeyed}). Restart the processes that issue them.`);
  if (droppedWitness) lines.push("It no longer has its original's witness. Take that out of its settings.");
  if (onCounters === 0) return lines;
  const rows = counters.map(({ name, counter, was }) => [name, was ? "now on" : "still on", counter]);
  return [
    ...lines,
    "",
    ...table(rows),
    "",
    "Each counter must be a copy no older than the clone's data. To move more, add --vouch and --repin FROM=TO.",
  ];
}
