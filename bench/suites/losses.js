// Counts the IDs that are issued twice when a real server loses writes, with a witness and without.
import { LOSSES, ROLES, undergoLoss } from "../../test/support/servers/losses.js";
import { formatCount } from "../harness/report.js";

export const onlyWhenNamed = true;
export const page = "duplicates";

async function count(loss, role) {
  const cleanUps = [];
  try {
    return { role, ...(await undergoLoss(loss, role, (cleanUp) => cleanUps.push(cleanUp))) };
  } finally {
    for (const cleanUp of cleanUps.reverse()) await cleanUp();
  }
}

export default async function (bench) {
  const lines = [
    ["Duplicates", "No witness", "With a witness", "When it is the witness", "Failed calls with a witness"],
  ];
  const faults = [];
  for (const [title, loss] of Object.entries(LOSSES)) {
    const cells = [];
    let failed = 0;
    const runs = await Promise.all(Object.keys(ROLES).map((role) => count(loss, role)));
    for (const { role, duplicates, issued, races } of runs) {
      if (duplicates > 0 && role !== "alone") faults.push(`${title} (${role}): ${duplicates}`);
      cells.push(`${formatCount(duplicates)} of ${formatCount(issued)}`);
      if (role !== "alone") failed += races.flatMap(({ racers }) => racers.flatMap(({ failures }) => failures)).length;
    }
    lines.push([title, ...cells, formatCount(failed)]);
  }
  bench.table(lines);
  if (faults.length > 0) throw new Error(`IDs must never repeat with a witness. ${faults.join("; ")}`);
}
