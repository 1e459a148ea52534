// The shops live in two databases. Each has its shops' rows, their invoice numbers, and the store of their order numbers.
import { createHapax } from "hapax-id";
import { gapless, installGapless } from "hapax-id/gapless";
import { postgresStore } from "hapax-id/postgres";
import pg from "pg";

// These are the defaults, until a shop saves settings of its own.
export const invoices = gapless("invoices", {
  pattern: "INV-{yyyy}-{seq:4+}",
  timeZone: "Europe/London",
  scoped: true,
});

export const databases = { first: await open(process.env.FIRST_URL), second: await open(process.env.SECOND_URL) };
await databases.first.pool.query(
  "INSERT INTO shops VALUES ('north', 'here'), ('south', 'here') ON CONFLICT DO NOTHING",
);

async function open(url) {
  const pool = new pg.Pool({ connectionString: url, allowExitOnIdle: true }).on("error", console.error);
  // In an application, both belong in a migration.
  await installGapless(pool);
  await pool.query(`
    CREATE TABLE IF NOT EXISTS shops (shop text PRIMARY KEY, state text NOT NULL);
    CREATE TABLE IF NOT EXISTS orders (shop text, number integer, PRIMARY KEY (shop, number));
    CREATE TABLE IF NOT EXISTS invoices (shop text, payment text, number text NOT NULL,
      cents integer NOT NULL CHECK (cents > 0), PRIMARY KEY (shop, payment), UNIQUE (shop, number))`);
  const orders = createHapax({ store: postgresStore(url) }).sequence("orders", { start: 1001, scoped: true });
  return { url, pool, orders };
}

/** A rollback gives an invoice number back, and forgets settings. */
export async function inTransaction({ pool }, job, end = "COMMIT") {
  const tx = await pool.connect();
  try {
    await tx.query("BEGIN");
    const result = await job(tx);
    await tx.query(end);
    return result;
  } catch (error) {
    await tx.query("ROLLBACK");
    throw error;
  } finally {
    tx.release();
  }
}

/** Runs a job where the shop is, and keeps it there meanwhile. It gives undefined if the shop is unknown or moving. */
export async function inShop(shop, job, end) {
  for (const database of Object.values(databases)) {
    const ifHere = async (tx) => {
      const { rowCount } = await tx.query("SELECT FROM shops WHERE shop = $1 AND state = 'here' FOR SHARE", [shop]);
      return rowCount > 0 ? job(tx, database) : undefined;
    };
    const result = await inTransaction(database, ifHere, end);
    if (result) return result;
  }
}
