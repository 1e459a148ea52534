import { existsSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createHapax } from "../../src/index.js";
import { mysqlStore, mysqlTicketCounter } from "../../src/stores/mysql.js";
import { closing, expectDistinct, refusal, reserve, soon } from "../support/calls.js";
import { describeUnless } from "../support/conformance.js";
import { freePort, HOST, skipReason, waitFor } from "../support/servers/base.js";
import { createTickets, MYSQL_ENGINES, startMysql } from "../support/servers/mysql.js";

const [MARIADB] = MYSQL_ENGINES;
const PROVIDER = "/usr/lib/galera/libgalera_smm.so";

/** Without `peer`, it founds a cluster. New nodes hold the same data, so the second claims to be up to date. */
async function startNode(peer) {
  const [group, transfer] = [`${HOST}:${await freePort()}`, `${HOST}:${await freePort()}`];
  const patience = "evs.suspect_timeout=PT60S;evs.inactive_timeout=PT90S;evs.install_timeout=PT60S";
  const statusOf = async (name) => (await peer.query(`SHOW STATUS LIKE 'wsrep_${name}'`))[0].Value;
  const [uuid, seqno] = peer ? [await statusOf("local_state_uuid"), await statusOf("last_committed")] : [];
  const state = peer && { "grastate.dat": `# GALERA saved state\nversion: 2.1\nuuid: ${uuid}\nseqno: ${seqno}\n` };
  const settings = {
    ...(peer && { "wsrep-start-position": `${uuid}:${seqno}` }),
    "wsrep-on": "ON",
    "wsrep-provider": PROVIDER,
    "wsrep-provider-options": `gmcast.listen_addr=tcp://${group};ist.recv_addr=${transfer};gcache.size=4M;${patience}`,
    "wsrep-cluster-address": `gcomm://${peer?.group ?? ""}`,
    "wsrep-node-address": group,
    "wsrep-sst-method": "skip",
    "binlog-format": "ROW",
    "innodb-autoinc-lock-mode": 2,
  };
  return Object.assign(await startMysql(MARIADB, settings, state), { group });
}

describeUnless(MARIADB.missing() ?? skipReason("Galera", existsSync(PROVIDER)), "two nodes of Galera", () => {
  const nodes = [];
  beforeAll(async () => {
    while (nodes.length < 2) {
      const node = await startNode(nodes[0]);
      nodes.push(node);
      await waitFor("the node", async () => (await node.query("SHOW STATUS LIKE 'wsrep_ready'"))[0].Value === "ON");
    }
  });
  afterAll(() => Promise.all(nodes.map((node) => node.stop())));

  test("the ticket counter is refused before it locks anything, whatever risk is accepted", async () => {
    await nodes[0].query("CREATE DATABASE flickr");
    await createTickets(nodes[0], "flickr.Tickets64");
    const counter = closing(mysqlTicketCounter(`${nodes[0].url}/flickr`, { acceptRisk: true }));
    await expect(reserve(counter, 10)).rejects.toMatchObject(refusal("INVALID_OPTION", "wsrep_on"));
    expect((await nodes[0].query("SHOW GLOBAL STATUS LIKE 'Com_lock_tables'"))[0].Value).toBe("0");
  });

  test("as a store it is refused unless accepted, and then writers on both nodes repeat nothing and see no outage", async () => {
    for (const { url } of nodes)
      await expect(closing(mysqlStore(url)).open(soon())).rejects.toMatchObject(refusal("STORE_NOT_DURABLE", "Galera"));
    const events = [];
    const options = { acknowledge: ["mysql-galera"], timeoutMs: 60_000, onEvent: (event) => events.push(event) };
    const issuing = nodes.map(async ({ url }) => {
      const numbers = closing(
        createHapax({ store: mysqlStore(url, { acceptRisk: ["mysql-galera"] }), ...options }),
      ).sequence("n", { order: "strict" });
      const issued = [];
      while (issued.length < 40) issued.push(await numbers.next());
      return issued;
    });
    expectDistinct((await Promise.all(issuing)).flat());
    expect(events).toEqual([]);
  });
});
