import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { postgresMissing, startPostgres } from "../support/servers/postgres.js";
import { startService } from "../support/service.js";

const COUNT = 10_000;

test.skipIf(postgresMissing())(
  `a server with 10,000 sequences in its config starts, and is live throughout ${postgresMissing() ?? ""}`,
  async () => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.stop());
    const store = await postgres.createDatabase();
    const names = Array.from({ length: COUNT }, (_, index) => `shop.${index}`);
    const generators = Object.fromEntries(names.map((name) => [name, { kind: "sequence" }]));
    const service = await startService({ store, generators }, { until: /^Listening for http/ });
    onTestFinished(() => service.stop());

    let answers = 0;
    while (!service.logs.some(({ msg }) => msg === "Ready.")) {
      expect((await fetch(`${service.url}/livez`)).status).toBe(200);
      answers++;
      await sleep(20);
    }
    // A server that did its work in one stretch would answer a handful of times, however fast the machine.
    expect(answers).toBeGreaterThan(20);
    expect(service.logs.filter(({ level }) => level !== "info")).toEqual([]);
    const metrics = await service.metrics();
    const inHand = names.filter((name) => metrics[`hapax_ids_in_hand{generator="${name}",kind="sequence"}`] > 0);
    expect(inHand).toHaveLength(COUNT);
    const reply = await fetch(`${service.url}/v1/ids/${names.at(-1)}`, { method: "POST" });
    expect(await reply.json()).toEqual({ ids: ["1"] });
  },
  300_000,
);
