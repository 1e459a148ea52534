// Moves one shop with its rows, settings and numbers, while server.js runs. If it is cut short, run it again.
// FIRST_URL=... SECOND_URL=... node shop/move.js north first second
import { createAdmin, storeFromUrl } from "hapax-id/admin";
import { databases, inTransaction, invoices } from "./databases.js";

const [scope, fromName, toName] = process.argv.slice(2);
const [from, to] = [databases[fromName], databases[toName]];
if (!from || !to || from === to) throw new Error("Give a shop, and then first and second in either order.");
const TABLES = ["orders", "invoices"];

// 1. Stop the shop. This waits for its open transactions.
await inTransaction(from, async (tx) => {
  const { rowCount } = await tx.query("UPDATE shops SET state = 'leaving' WHERE shop = $1 AND state <> 'gone'", [
    scope,
  ]);
  if (rowCount === 0) throw new Error(`The shop is not in the ${fromName} database.`);
  await invoices.retireScope(tx, { scope, reason: `moving to the ${toName} database` });
});

// 2. Its order numbers are in the store.
const admin = createAdmin({ store: await storeFromUrl(from.url) });
await admin.moveScope(scope, { to: await storeFromUrl(to.url), apply: true }).finally(admin.close);

// 3. Its invoice numbers, with their keys and settings, arrive in one transaction with its rows.
const numbering = await invoices.exportScope(from.pool, { scope });
await inTransaction(to, async (tx) => {
  // The shop's row is locked first, as in a sale, so that a second run cannot deadlock with one.
  await tx.query("INSERT INTO shops VALUES ($1, 'here') ON CONFLICT (shop) DO UPDATE SET state = 'here'", [scope]);
  await invoices.importScope(tx, numbering);
  for (const table of TABLES) {
    const { rows } = await from.pool.query(`SELECT * FROM ${table} WHERE shop = $1`, [scope]);
    const insert = `INSERT INTO ${table} SELECT * FROM json_populate_recordset(NULL::${table}, $1) ON CONFLICT DO NOTHING`;
    await tx.query(insert, [JSON.stringify(rows)]);
  }
});

// 4. Erase what it has left behind.
await inTransaction(from, async (tx) => {
  await tx.query("UPDATE shops SET state = 'gone' WHERE shop = $1", [scope]);
  for (const table of TABLES) await tx.query(`DELETE FROM ${table} WHERE shop = $1`, [scope]);
  await invoices.retireScope(tx, { scope, erase: true });
});

const findings = await invoices.audit(to.pool, { scope, table: "invoices", column: "number", scopeColumn: "shop" });
console.log(`Moved. The audit has ${findings.length} findings.`);
