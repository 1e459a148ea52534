// The ID of each row, from a snowflake or from a format.
import { entryOf } from "../../admin/entry.js";
import { refuseOtherOptions } from "../../formats/names.js";
import { formatsWith, toFormat } from "../../formats/table.js";
import { hapaxOn, type Registry } from "../../issuing/index.js";
import { invalidOption } from "../../options.js";
import { show } from "../../text.js";

export type Fields = Record<string, string>;

/** Gives a function that makes an ID of a time. */
export function formatMaker(name: string, prefix: string | undefined): (time: number) => string {
  const timed = formatsWith("make").filter((each) => toFormat(each).takes?.includes("time"));
  const { make, takes = [] } = timed.includes(name) ? toFormat(name) : {};
  if (!make) throw invalidOption("The name", name, `give a snowflake that you created, or one of ${timed.join(", ")}.`);
  refuseOtherOptions(name, { prefix }, takes);
  return (time) => make({ time }, { prefix });
}

/** `forAll` has the fields of --field, and `byRow` those of --field-column, if any. */
export async function snowflakesOf(
  registry: Registry,
  name: string,
  times: number[],
  forAll: Fields,
  byRow: Fields[],
): Promise<bigint[]> {
  const { definition } = await entryOf(registry.records, name);
  if (definition.kind !== "snowflake") throw invalidOption("The name", name, "only a snowflake has a time in its IDs.");
  const { perCall } = definition;
  const [forCall, fixed] = [true, false].map((isPerCall) =>
    Object.fromEntries(Object.entries(forAll).filter(([each]) => Boolean(perCall?.includes(each)) === isPerCall)),
  );
  if (byRow[0] && !perCall)
    throw invalidOption("--field-column", Object.keys(byRow[0])[0], `${show(name)} has no field of --per-call.`);
  const fields = byRow[0] ? byRow.map((own) => Object.assign(own, forCall)) : perCall && forCall;
  // A bigint takes less of the heap than its text.
  return hapaxOn(registry).snowflake(name, { fields: fixed, as: "bigint" }).backfill(times, { fields });
}
