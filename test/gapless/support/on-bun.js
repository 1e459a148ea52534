// bun on-bun.js URL: uses a series through Bun's own drivers, and prints what came of it.

import { Database } from "bun:sqlite";
import { SQL } from "bun";
import { gapless, installGapless } from "../../../dist/esm/gapless/index.js";

const [url] = process.argv.slice(2);
const [sql, series] = [new SQL(url), gapless("a", { pattern: "{seq:1+}" })];
await installGapless(sql);
const { numbers, tx } = await sql.begin(async (tx) => {
  const overlapping = await Promise.all([
    series.issueMany(tx, [{ key: "k" }, {}]),
    tx.savepoint((inner) => series.issue(inner)),
  ]);
  const again = await series.issue(tx, { key: "k" });
  await series.configure(tx, { next: 9, reason: "r" });
  return { numbers: [...overlapping.flat(), again, await series.issue(tx)], tx };
});
const codeOf = (handle) => series.issue(handle).catch(({ code }) => code);
const outcome = { seqs: numbers.map(({ seq }) => seq), pool: await codeOf(sql), finished: await codeOf(tx) };
await sql.close();
if (url.startsWith("sqlite:")) {
  const db = new Database(url.slice("sqlite:".length));
  db.exec("BEGIN IMMEDIATE");
  outcome.plain = (await series.issue(db)).seq;
}
console.log(JSON.stringify(outcome));
