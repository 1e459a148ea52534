import { randomUUID } from "node:crypto";
import { afterAll, beforeAll, expect, test } from "vitest";
import { storeFromUrl } from "../../src/stores/from-url.js";
import { describeUnless } from "../support/conformance.js";
import { raceThrough } from "../support/race.js";
import { waitFor } from "../support/servers/base.js";
import { hostsOf } from "../support/servers/cluster.js";
import { etcdMissing, startEtcdCluster } from "../support/servers/etcd.js";
import { mongodbMissing, startMongodbCluster } from "../support/servers/mongodb.js";
import { startZookeeperCluster, zookeeperMissing } from "../support/servers/zookeeper.js";
import { deadline, opened } from "./reaching.js";

const ENGINES = [
  ["etcd", etcdMissing, startEtcdCluster],
  ["ZooKeeper", zookeeperMissing, startZookeeperCluster],
  ["MongoDB", mongodbMissing, startMongodbCluster],
];

for (const [name, missing, start] of ENGINES) {
  describeUnless(missing(), `three members of ${name}`, () => {
    let cluster;
    beforeAll(async () => {
      cluster = await start();
    });
    afterAll(() => cluster?.stop());

    test("a read through a member that has fallen behind sees the last swap", async () => {
      const leader = await cluster.leader();
      const follower = cluster.members.find((member) => member !== leader);
      const through = async (member) =>
        opened(await storeFromUrl(cluster.url.replace(hostsOf(cluster.members), hostsOf([member]))));
      const [writer, reader] = [await through(leader), await through(follower)];
      let value;
      for (let round = 0; round < 5; round++) {
        follower.signal("SIGSTOP");
        try {
          for (let step = 0; step < 10; step++) {
            expect(await writer.swap("behind", value, `${round}.${step}`, deadline())).toBe(true);
            value = `${round}.${step}`;
          }
          // The request is waiting when the member wakes.
          setTimeout(() => follower.signal("SIGCONT"), 20);
          expect(await reader.read("behind", deadline())).toBe(value);
        } finally {
          follower.signal("SIGCONT");
        }
      }
    });

    test("the leader is killed, and the next one frozen, under load: no duplicate, and no snowflake fails", async ({
      onTestFinished,
    }) => {
      const witness = await opened(await storeFromUrl(cluster.url));
      const identity = await witness.identity(deadline());
      let lost;
      async function loseLeader(round) {
        if (lost) await lost.start();
        lost = await cluster.leader();
        await (round === 0 ? lost.kill() : lost.signal("SIGSTOP"));
        await waitFor("another leader", async () => (await cluster.leader()) !== lost);
        // A newcomer has no window to live on, and MongoDB takes no write for some time after it has elected a leader.
        await waitFor("a write", () =>
          witness.swap(`after/${randomUUID()}`, undefined, "1", AbortSignal.timeout(3000)),
        );
      }
      const { failures } = await raceThrough(loseLeader, { url: cluster.url, onTestFinished });
      expect(failures.snowflake).toEqual([]);
      expect(await waitFor("the identity", () => witness.identity(AbortSignal.timeout(3000)))).toBe(identity);
    }, 240_000);
  });
}
