// With processes running, a server loses writes that it had acknowledged.
import { describe, expect, onTestFinished, test } from "vitest";
import { createAdmin, storeFromUrl } from "../../src/admin/index.js";
import { createHapax } from "../../src/index.js";
import { closing } from "../support/calls.js";
import { describeUnless } from "../support/conformance.js";
import { waitFor } from "../support/servers/base.js";
import { hostsOf } from "../support/servers/cluster.js";
import { LOSSES, lossesMissing, undergoLoss } from "../support/servers/losses.js";
import { startPostgres } from "../support/servers/postgres.js";

describeUnless(lossesMissing(), "under load", () => {
  describe.each(Object.entries(LOSSES))("%s", (_, loss) => {
    test("with no witness, counts stop until a recovery, and a process that starts afterwards repeats nothing", async () => {
      const { afterwards, races } = await undergoLoss(loss, "alone", onTestFinished);
      expect(afterwards).toBeGreaterThan(1000);
      expect((await races[1].finish()).failures.snowflake).toEqual([]);
    });

    test.each(["store", "witness"])("as the %s of a pair, none does, and no call fails", async (role) => {
      const { duplicates, afterwards, races } = await undergoLoss(loss, role, onTestFinished);
      expect(duplicates).toBe(0);
      expect(afterwards).toBeGreaterThan(1000);
      for (const race of races) {
        // This also judges the order of IDs, and who held each tick.
        const { failures, events } = await race.finish();
        expect(Object.values(failures).flat()).toEqual([]);
        expect(events).toContain("store-rewound");
      }
    });
  });
});

describeUnless(lossesMissing(), "PostgreSQL", () => {
  test("a switchover that was accepted beforehand stops nothing, and a point-in-time recovery after it does", async () => {
    const start = async (options) => {
      const server = await startPostgres(options);
      onTestFinished(() => server.stop());
      return server;
    };
    const holds = (server, condition) =>
      waitFor(condition, async () => (await server.query(`SELECT ${condition} AS holds`))[0].holds);
    const first = await start();
    const second = await start({ standbyOf: first });
    const settings = { recovery_target_name: "noon", recovery_target_action: "promote" };
    const recovered = await start({ standbyOf: second, settings });
    const url = `postgres://postgres@${hostsOf([first, second, recovered])}/postgres`;
    const options = async () => ({ store: await storeFromUrl(url), timeoutMs: 60_000, onEvent() {} });
    const [hapax, admin] = [closing(createHapax(await options())), closing(createAdmin(await options()))];
    const [orders, ids] = [hapax.sequence("orders", { order: "strict" }), hapax.snowflake("app")];
    await Promise.all([orders.next(), ids.next()]);

    await admin.accept({ nextMs: 7_200_000 });
    const [{ lsn }] = await first.query("SELECT pg_current_wal_lsn() AS lsn");
    await holds(second, `pg_last_wal_replay_lsn() >= '${lsn}'`);
    await first.stop();
    await second.query("SELECT pg_promote()");
    expect((await admin.doctor()).checks).toContainEqual(expect.objectContaining({ check: "identity", ok: true }));
    expect(await orders.next()).toBe("2");

    await second.query("SELECT pg_create_restore_point('noon'), pg_switch_wal()");
    expect(await orders.next()).toBe("3");
    await holds(recovered, "NOT pg_is_in_recovery()");
    await second.stop();
    const newcomer = closing(createHapax(await options()));
    for (const { next } of [newcomer.sequence("orders"), orders])
      await expect(next()).rejects.toMatchObject({ code: "STORE_CHANGED" });
    await ids.next();
    await admin.recover({ margin: 10, apply: true }).catch(() => admin.recover({ margin: 10, apply: true }));
    expect(Number(await orders.next())).toBeGreaterThan(10);
  }, 180_000);
});
