import type { Command } from "commander";
import { HapaxError } from "../../errors.js";
import { capacityOf, YEAR_MS } from "../../formats/capacity.js";
import { resolveLayout } from "../../formats/layout.js";
import {
  MAX_RATE,
  MAX_YEARS,
  proposeLayout,
  readWishes,
  shortfallOf,
  toAmount,
  toCount,
} from "../../formats/proposal.js";
import { toChoice, toInteger } from "../../options.js";
import { refuseOtherFlags } from "../other-flags.js";
import { jsonLine, write, writeLines } from "../output.js";
import { collisionChance, RANDOM_FORMATS, type Randomness } from "../plan/collision.js";
import { createCommandOf, viewCapacity, viewCollision, viewShortfall } from "../plan/view.js";

type Flags = Record<string, string | undefined>;

interface Report {
  data: object;
  lines: string[];
}

export function register(program: Command): void {
  program
    .command("plan")
    .description("propose a snowflake layout, show what one holds, or give the chance of a collision")
    .option("--workers <n>", "how many processes issue at once")
    .option("--rate <n>", "IDs a second: from each worker, or with --format in all")
    .option("--years <n>", "for how long from now")
    .option("--bits <53|63>", "53 fits a JavaScript number (default: 63)")
    .option("--layout <layout>", "a preset, or fields such as time:41,worker:10,sequence:12")
    .option("--epoch <time>", "with --layout: the time from which IDs count")
    .option("--tick-ms <n>", "with --layout: the unit of the time in an ID")
    .option("--format <format>", "a random format, such as uuidv4 or nanoid")
    .option("--count <n>", "with --format: how many IDs in all")
    .option("--size <n>", "with --format nanoid: characters in an ID (default: 21)")
    .option("--alphabet-size <n>", "with --format nanoid: characters in the alphabet (default: 64)")
    .option("--json", "print JSON")
    .addHelpText(
      "after",
      `
Examples:
  hapax plan --workers 2000 --rate 50000 --years 40
  hapax plan --layout sonyflake
  hapax plan --format nanoid --size 10 --count 1e8`,
    )
    .action(async ({ json, ...flags }) => {
      const { data, lines } = plan(flags);
      await (json ? write(jsonLine(data)) : writeLines(lines));
    });
}

function plan({ format, ...flags }: Flags): Report {
  if (format === undefined) return flags.layout === undefined ? planWishes(flags) : planLayout(flags);
  return planCollision(format, flags);
}

function planWishes(flags: Flags): Report {
  const missing = (["workers", "rate", "years"] as const).find((name) => flags[name] === undefined);
  if (missing) {
    const fix = "give --workers, --rate and --years for a proposal, --layout for a capacity, or --format for a chance.";
    throw new HapaxError("INVALID_OPTION", `--${missing} is missing: ${fix}`);
  }
  refuseOtherFlags(flags, ["workers", "rate", "years", "bits"], "a proposal");
  const wishes = readWishes(flags);
  const nowMs = Date.now();
  const layout = proposeLayout(wishes, nowMs);
  if (!layout) {
    process.exitCode = 1;
    const shortfall = shortfallOf(wishes, nowMs);
    return { data: { fits: false, ...shortfall }, lines: viewShortfall(wishes, shortfall) };
  }
  const [capacity, command] = [capacityOf(layout, nowMs), createCommandOf(layout)];
  return { data: { fits: true, ...capacity, command }, lines: [...viewCapacity(capacity), "", command] };
}

function planLayout(flags: Flags): Report {
  refuseOtherFlags(flags, ["layout", "epoch", "tickMs"], "the capacity of a layout");
  const tickMs = flags.tickMs === undefined ? undefined : toCount("--tick-ms", flags.tickMs, Number.MAX_SAFE_INTEGER);
  const capacity = capacityOf(resolveLayout({ layout: flags.layout, epoch: flags.epoch, tickMs }), Date.now());
  return { data: capacity, lines: viewCapacity(capacity) };
}

function planCollision(name: string, flags: Flags): Report {
  const format = toChoice("--format", name, [
    ...(Object.keys(RANDOM_FORMATS) as (keyof typeof RANDOM_FORMATS)[]),
    "nanoid",
  ]);
  const own = format === "nanoid" ? ["size", "alphabetSize"] : [];
  refuseOtherFlags(flags, ["count", "rate", "years", ...own], `the chance of a collision in ${format}`);
  const randomness: Randomness = format === "nanoid" ? nanoidRandomness(flags) : RANDOM_FORMATS[format];
  const rate = flags.rate === undefined ? undefined : toAmount("--rate", flags.rate, MAX_RATE);
  const count = countOf(flags, rate);
  const outcome = { count, rate, chance: collisionChance(randomness, count, rate) };
  const data = { format, randomBits: randomness.bits, tickMs: randomness.tickMs, ...outcome };
  return { data, lines: viewCollision(format, randomness, outcome) };
}

function nanoidRandomness({ size = "21", alphabetSize = "64" }: Flags): Randomness {
  return { bits: toInteger("--size", size, 1, 100) * Math.log2(toInteger("--alphabet-size", alphabetSize, 2, 256)) };
}

function countOf({ count, years }: Flags, rate: number | undefined): number {
  if (count !== undefined && years === undefined) return toCount("--count", count, 1e40);
  if (count === undefined && years !== undefined && rate !== undefined) {
    return Math.ceil((rate * toAmount("--years", years, MAX_YEARS) * YEAR_MS) / 1000);
  }
  throw new HapaxError("INVALID_OPTION", "--format needs one volume: give either --count, or --rate and --years.");
}
