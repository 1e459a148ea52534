import { type Command, Option } from "commander";
import { type SplitResult, split } from "../../admin/split.js";
import { describeShare, type Share } from "../../records/share.js";
import { show } from "../../text.js";
import { jsonLine, say, table, UNNAMED_STORE, write, writeLines } from "../output.js";
import { addUrl, withOthers } from "../peers.js";
import { addReportFlags, type ReportFlags, withStore } from "../store.js";

interface Flags extends ReportFlags {
  to: string[];
  scopes?: Share["scopes"];
  apply?: boolean;
}

const HELP = `
The store and each target become sites, with equal shares of the store's IDs. A site never contacts another, and none
issues an ID that another can. The store goes on issuing meanwhile. If it is cut short, run it again.

Example:
  hapax split --store postgres://app@eu/shop --to postgres://app@us/shop --apply`;

export function register(program: Command): void {
  const scopes = new Option("--scopes <how>", "whole if one site serves each tenant, and otherwise divided");
  const command = program
    .command("split")
    .description("give other databases their shares of this store's IDs")
    .requiredOption("--to <url>", "an empty store; may be repeated", addUrl)
    .addOption(scopes.choices(["whole", "divided"]))
    .option("--apply", "carry the plan out");
  addReportFlags(command)
    .addHelpText("after", HELP)
    .action(async (flags: Flags) => {
      const { to, scopes, apply } = flags;
      const result = await withStore({ ...flags, ifMissing: "fail" }, ({ records }, onProgress) =>
        withOthers(to, { flag: "--to", ifMissing: apply ? "create" : "empty" }, (targets) =>
          split(records, targets, { apply, scopes, onProgress }),
        ),
      );
      if (flags.json) return write(jsonLine(result));
      await writeLines([...table(rowsOf(result)), "", ...effectsOf(result)]);
      if (apply)
        say("Split. Now back up each site and take a snapshot of it: an older backup does not know its share.");
      else say("Nothing was changed. With --apply, the shares are given away for good.");
    });
}

function rowsOf({ sites, names, records }: SplitResult): string[][] {
  return [
    ...sites.map((site) => [`share ${describeShare(site)}`, site.location ?? UNNAMED_STORE]),
    ["generators", String(names)],
    ["their records", String(records)],
  ];
}

function effectsOf({ sites, scopes, fewestWorkers }: SplitResult): string[] {
  const { modulus } = sites.at(-1) as Share;
  const tenants =
    scopes === "whole"
      ? "Scoped names count without gaps. Each tenant that exists stays with the store until it is moved."
      : "Scoped names are divided too, so any site may serve any tenant.";
  return [
    `Sequences, serials and versions step by ${modulus} in a site, or by ${modulus} times their step, and do not rise across sites.`,
    `Each site has one in ${modulus} of all numbers, codes and workers.`,
    ...(fewestWorkers ? [`Each site has at least ${fewestWorkers.count} workers of ${show(fewestWorkers.name)}.`] : []),
    tenants,
  ];
}
