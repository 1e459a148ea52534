// A process of a shop: node shop.js URL LEVEL SEED PAYMENTS [stall]. All such processes handle the same payments.
// It prints each number once its transaction has committed. With `stall` it then takes one more, and never commits.
import { gapless } from "../../../dist/esm/gapless/index.js";
import { connect } from "./sessions.js";

const [url, level, seed, payments, stall] = process.argv.slice(2);
const series = gapless("invoices", { pattern: "{yyyy}-{seq:1+}", timeZone: "UTC" });
const { retrying, run, close } = await connect(url);

let state = Number(seed);
function chance(share) {
  state = (state * 48_271) % 2_147_483_647;
  return state % 1000 < share * 1000;
}

async function invoice(tx, key, scope) {
  const { text, isNew } = await series.issue(tx, { scope, key, time: chance(0.5) ? "2026-12-31" : "2027-01-01" });
  if (isNew) await run(`INSERT INTO invoices VALUES ('${scope}', '${text}', '${key}')`);
  return text;
}

const declined = new Error("declined");
for (let payment = 0; payment < Number(payments); ) {
  const [key, scope] = [`pay${payment}`, `shop${payment % 2}`];
  try {
    const text = await retrying(async (tx) => {
      await run("SELECT count(*) FROM shops");
      if (chance(0.2)) {
        await run("SAVEPOINT attempt");
        await invoice(tx, `undone${seed}`, scope);
        await run("ROLLBACK TO SAVEPOINT attempt");
      }
      const number = await invoice(tx, key, scope);
      if (chance(0.2)) throw declined;
      return number;
    }, level);
    console.log(`${key} ${text}`);
    payment++;
  } catch (error) {
    if (error !== declined && error.code !== "SEALED") throw error;
  }
}
if (stall) {
  await retrying(async (tx) => {
    await invoice(tx, `stalled${seed}`, "shop0");
    console.log("stalled");
    await new Promise(() => setInterval(() => {}, 1000));
  }, level);
}
await close();
