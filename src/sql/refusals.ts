// What the migration and the function both refuse. Each `record` is a jsonb variable.
import { endOfLayout, layoutName } from "../formats/layout.js";
import { isoTime } from "../formats/time.js";
import type { Plan } from "./plan.js";
import { fail } from "./text.js";

export function refuseNewer(record: string): string {
  return `IF NOT coalesce(${record} -> 'format' IN ('1', '2', '3'), false) THEN
  ${fail("STORE_TOO_NEW", "A record has the format ", { sql: `${record} -> 'format'` }, ", which this SQL does not know. Make it again with a newer hapax-id.")}
END IF;`;
}

export function sealed({ name }: Plan, record: string): string {
  const reason = `CASE ${record} #>> '{seal,cause}'
    WHEN 'retire' THEN 'has been retired. To use it again, run: hapax retire ${name} --undo'
    WHEN 'move' THEN concat('has moved to ', coalesce(${record} #>> '{seal,location}', 'another store'), '.')
    ELSE concat('is sealed, for ', ${record} #> '{seal,cause}', '. Finish the command that sealed it.') END`;
  return fail("SEALED", `"${name}" `, { sql: reason });
}

export function exhausted({ layout }: Plan): string {
  return fail(
    "EXHAUSTED",
    `The layout ${layoutName(layout)} ran out at ${isoTime(endOfLayout(layout))}. Move to a new name whose layout has the same epoch and more time bits.`,
  );
}
