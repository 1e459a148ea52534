// Shops with their own order numbers, invoice numbers and settings page. move.js takes one to another database.
// FIRST_URL=postgres://localhost/shops1 SECOND_URL=postgres://localhost/shops2 PORT=3000 node shop/server.js
// curl localhost:3000/north/preview -d '{ "pattern": "N/{FY}/{seq:5}", "fiscalYearStart": "04-01", "next": 501 }'
// curl localhost:3000/north/payment -d '{ "id": "pay_1", "paidAt": "2026-12-31T23:59:00Z", "cents": 1200 }'
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { inShop, invoices } from "./databases.js";

/** Settings that would break the next invoice fail here. */
async function configure(tx, scope, { pattern, timeZone, fiscalYearStart, next, reason }) {
  await invoices.configure(tx, { scope, pattern, timeZone, fiscalYearStart, next, reason });
  return { next: (await invoices.peek(tx, { scope })).text };
}

const actions = {
  preview: (shop, form) => inShop(shop, (tx) => configure(tx, shop, form), "ROLLBACK"),
  save: (shop, form) => inShop(shop, (tx) => configure(tx, shop, form)),

  order: (shop) =>
    inShop(shop, async (tx, { orders }) => {
      const number = await orders.next({ scope: shop });
      await tx.query("INSERT INTO orders VALUES ($1, $2)", [shop, number]);
      return { number };
    }),

  // The payment provider's webhook. Its key gives every delivery of one payment the same number, even two at once.
  payment: (shop, { id, paidAt, cents }) =>
    inShop(shop, async (tx) => {
      // An id that is missing must be refused, and `undefined` would mean no key.
      const { text } = await invoices.issue(tx, { scope: shop, key: id ?? "", time: paidAt });
      const insert = "INSERT INTO invoices VALUES ($1, $2, $3, $4) ON CONFLICT (shop, payment) DO NOTHING";
      await tx.query(insert, [shop, id, text, cents]);
      return { number: text };
    }),
};

// A real server checks first who is calling.
const server = createServer(async (request, response) => {
  const reply = (status, body) => response.writeHead(status).end(`${JSON.stringify(body)}\n`);
  const [, shop, action] = request.url.split("/");
  const body = await json(request).catch(() => undefined);
  if (!Object.hasOwn(actions, action) || !body) return reply(400, { error: "Send JSON to /SHOP/ACTION." });
  try {
    const result = await actions[action](shop, body);
    reply(result ? 200 : 503, result ?? { error: "The shop is unknown, or is being moved." });
  } catch (error) {
    if (error.code === "INVALID_OPTION") return reply(400, { error: error.message });
    // The provider delivers again after a 500 or a 503, so a deadlock needs no retry here.
    console.error(error);
    reply(500, { error: "Not stored." });
  }
});
server.listen(Number(process.env.PORT), "127.0.0.1", () => console.error("Listening"));
