// The shop of examples/, on the packed package and two databases.
import { expect, inject, test } from "vitest";
import { freePort, HOST, waitFor } from "../support/servers/base.js";
import { postgresMissing, query, startPostgres } from "../support/servers/postgres.js";
import { output, run } from "./support/programs.js";
import { need, startProgram, stoppedWithTest } from "./support/service.js";

const { examples: cwd } = inject("packed");
const range = (first, count) => Array.from({ length: count }, (_, index) => first + index);

test("a shop previews and saves its settings, is paid twice, and moves away and back while it sells", async ({
  skip,
}) => {
  need(skip, postgresMissing());
  const server = await stoppedWithTest(startPostgres());
  const env = { FIRST_URL: server.url, SECOND_URL: await server.createDatabase(), PORT: String(await freePort()) };
  await startProgram([process.execPath, "shop/server.js"], { cwd, env, sign: "Listening" });
  async function post(path, body = {}) {
    const response = await fetch(`http://${HOST}:${env.PORT}/${path}`, { method: "POST", body: JSON.stringify(body) });
    const { number, next } = await response.json();
    return number ?? next ?? response.status;
  }
  const pay = (id, changes, shop = "north") => post(`${shop}/payment`, { id, cents: 1200, ...changes });

  const settings = { pattern: "N/{seq:5}", timeZone: "Asia/Kolkata", next: 501 };
  expect(await post("south/preview", settings)).toBe("N/00501");
  expect(await pay("a", { paidAt: "2026-12-31T23:59:00Z" }, "south")).toBe("INV-2026-0001");
  expect([await post("north/save", { pattern: "{seq}" }), await post("north/save", settings)]).toEqual([
    400,
    "N/00501",
  ]);

  expect(await Promise.all([pay("a"), pay("a"), pay("a")])).toEqual(Array(3).fill("N/00501"));
  expect([await pay("b", { cents: 0 }), await pay("b", { paidAt: "soon" }), await pay()]).toEqual([500, 400, 400]);
  expect(await post("north/save", { pattern: "R-{seq:3+}" })).toBe("R-502");
  expect([await pay("a"), await pay("b")]).toEqual(["N/00501", "R-502"]);

  let [sales, isSelling] = [0, true];
  async function untilTaken(send) {
    let outcome;
    await waitFor("the shop", async () => {
      outcome = await send();
      return outcome !== 503;
    });
    expect(outcome).toBeTypeOf("string");
  }
  const selling = (async () => {
    for (; isSelling; sales++) {
      await untilTaken(() => post("north/order"));
      await untilTaken(() => pay(`sale ${sales}`));
    }
  })();
  const move = (...places) => [process.execPath, ["shop/move.js", "north", ...places], { cwd, env }];
  // The last step fails, when the shop is selling in the second database already.
  await server.query("ALTER TABLE shops ADD CONSTRAINT stays CHECK (state <> 'gone')");
  expect((await run(...move("first", "second"))).stderr).toContain("stays");
  await server.query("ALTER TABLE shops DROP CONSTRAINT stays");
  for (const places of [
    ["first", "second"],
    ["second", "first"],
  ]) {
    const before = sales;
    await waitFor("more sales", () => sales > before + 1);
    expect(await output(...move(...places))).toBe("Moved. The audit has 0 findings.\n");
    expect(await pay("a")).toBe("N/00501");
  }
  isSelling = false;
  await selling;

  const numbersIn = async (url, table, order) =>
    (await query(url, `SELECT number FROM ${table} WHERE shop = 'north' ORDER BY ${order}`)).map(
      ({ number }) => number,
    );
  expect(await numbersIn(env.FIRST_URL, "orders", "number")).toEqual(range(1001, sales));
  expect(await numbersIn(env.FIRST_URL, "invoices", "substring(number from 3)::int")).toEqual([
    "N/00501",
    ...range(502, sales + 1).map((seq) => `R-${seq}`),
  ]);
  expect(await numbersIn(env.SECOND_URL, "invoices", "number")).toEqual([]);
  expect(await post("south/order")).toBe("1001");
});
