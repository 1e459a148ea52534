// The back office of the shops: node office.js URL LEVEL. Until its input ends, it changes their settings, retires and
// reinstates them, and exports them. It fails if an export has a count that is not whole.
import assert from "node:assert";
import { setTimeout as sleep } from "node:timers/promises";
import { gapless } from "../../../dist/esm/gapless/index.js";
import { connect } from "./sessions.js";

const [url, level] = process.argv.slice(2);
const series = gapless("invoices", { pattern: "{yyyy}-{seq:1+}", timeZone: "UTC" });
const { retrying, tx, close } = await connect(url);
process.stdin.resume();
// A database's first change needs the default level.
await retrying(() => series.retireScope(tx, { scope: "shop0", undo: true }));

for (let round = 1; !process.stdin.readableEnded; round++) {
  const scope = `shop${round % 2}`;
  const pattern = `R${round}x${process.pid}/${["{yyyy}", "{yyyy}{MM}", ""][round % 3]}-{seq:1+}`;
  await retrying(
    () => series.retireScope(tx, { scope, undo: true }).then(() => series.configure(tx, { scope, pattern })),
    level,
  );
  console.log("configured");
  if (round % 5 === 0) await retrying(() => series.retireScope(tx, { scope }), level);
  for (const { numbers } of (await series.exportScope(tx, { scope })).counts) {
    assert.deepEqual(
      numbers.map(({ seq }) => seq),
      numbers.map((_, index) => index + 1),
    );
  }
  await retrying(() => series.retireScope(tx, { scope, undo: true }), level);
  await sleep(5);
}
await close();
