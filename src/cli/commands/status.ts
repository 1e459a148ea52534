import type { Command } from "commander";
import { counts, type Summary, storeStatus, surveys } from "../../admin/status.js";
import { HapaxError } from "../../errors.js";
import { type HeldWorker, kindNamed, type Registry, type ScopeCount, type Survey } from "../../issuing/index.js";
import { describeShare } from "../../records/share.js";
import { definitionText } from "../kind-flags.js";
import { flagOf } from "../other-flags.js";
import { jsonLine, say, table, UNNAMED_STORE, write, writeLines } from "../output.js";
import { type ShowCount, withCount } from "../progress.js";
import { addReportFlags, chosenStoreUrl, type ReportFlags, withStore } from "../store.js";

interface Flags extends ReportFlags {
  scope?: string;
  all?: boolean;
}

export function register(program: Command): void {
  const command = program
    .command("status")
    .description("show the generators in the store, who holds their workers, and the room left")
    .argument("[names...]", "the generators to show, or patterns such as 'orders:*' (default: all)")
    .option("--scope <scope>", "show this scope of a scoped generator")
    .option("--all", "list every count of one scoped generator, a line each");
  addReportFlags(command).action(async (names: string[], flags: Flags) => {
    if (flags.all) return listCounts(names, flags);
    const count = await withStore({ ...flags, ifMissing: "empty-if-default" }, (registry) =>
      withCount((show) => print(registry, names, flags, show), true),
    );
    const url = names.length === 0 && flags.scope === undefined ? chosenStoreUrl(flags) : undefined;
    const series = url === undefined ? [] : await (await import("../database.js")).seriesBeside(url);
    if (flags.json) return write(`]${series.length > 0 ? `,"gapless":${jsonLine(series).trim()}` : ""}}\n`);
    for (const { name, ...figures } of series) {
      const facts = Object.entries(figures).map(([figure, value]) => [figure, String(value)]);
      await writeLines(["", `${name} (gapless)`, ...table(facts).map((line) => `  ${line}`)]);
    }
    if (count + series.length === 0)
      say("The store has no generators yet. Try `hapax new snowflake`, or `hapax create --help`.");
  });
}

/** Prints as it reads, and nothing before the store has answered. Gives how many there were. JSON is left open. */
async function print(registry: Registry, names: string[], { scope, json }: Flags, show: ShowCount): Promise<number> {
  const begin = async (): Promise<void> => {
    const whole = await storeStatus(registry.records);
    if (json) return write(jsonLine({ ...whole, generators: [] }).slice(0, -"]}\n".length));
    const { store = UNNAMED_STORE, witness, safety, sealed = [], share } = whole;
    const state = `${witness?.required ? "required" : "not yet required"}, ${witness?.reached ? "in reach" : "not given"}`;
    return writeLines(
      [
        `Store: ${store}`,
        share ? `Share: ${describeShare(share)}, with scopes ${share.scopes}` : [],
        witness ? `Witness: ${witness.location ?? UNNAMED_STORE} (${state})` : [],
        safety?.advice ?? [],
        safety?.witness === "in-force" ? [] : (safety?.witnessAdvice ?? []),
        sealed,
      ].flat(),
    );
  };
  let count = 0;
  for await (const page of surveys(registry.records, { names: names.length > 0 ? names : undefined, scope })) {
    if (count === 0) await begin();
    if (json) await write((count > 0 ? "," : "") + jsonLine(page).slice(1, -"]\n".length));
    else await writeLines(page.flatMap((each) => ["", ...linesOf(each)]));
    count += page.length;
    show(count);
  }
  if (count === 0) await begin();
  return count;
}

async function listCounts([name, other]: string[], flags: Flags): Promise<void> {
  if (name === undefined || other !== undefined)
    throw new HapaxError("INVALID_OPTION", "--all needs the name of one generator.");
  await withStore(flags, async (registry) => {
    for await (const count of counts(registry.records, name, { scope: flags.scope })) {
      await (flags.json ? write(jsonLine(count)) : writeLines([countRow(count).join("  ")]));
    }
  });
}

/** A scope is quoted, since it may end in a space. */
function countRow({ scope, text, next, sealed }: ScopeCount): string[] {
  return [[JSON.stringify(scope), text].filter(Boolean).join(" "), `next ${next}`, ...(sealed ? [sealed] : [])];
}

/** The span is for programs that read IDs, and is given only as JSON. */
function linesOf({ name, definition, held, endsAt, warning, span, top = [], ...figures }: Survey & Summary): string[] {
  const facts = [
    ["definition", definitionText(kindNamed(definition.kind).options, definition)],
    ...Object.entries(figures).map(([figure, value]) => [
      flagOf(figure).slice(2).replaceAll("-", " "),
      typeof value === "object" ? JSON.stringify(value) : value?.toString(),
    ]),
    ...top.map(countRow).map(([label, next]) => [`  ${label}`, next]),
    ["ends", endsAt],
    ["workers held", held && String(held.length)],
    ...(held ?? []).map(workerRow),
    ["warning", warning && `It ${warning}`],
  ].filter((row): row is string[] => row[1] !== undefined);
  return [`${name} (${definition.kind})`, ...table(facts).map((line) => `  ${line}`)];
}

function workerRow({ worker, fields, holder, until }: HeldWorker): string[] {
  const extras = Object.entries(fields).map(([field, value]) => `, ${field} ${value}`);
  return [`  worker ${worker}${extras.join("")}`, `${holder || "released"}, reserved until ${until}`];
}
