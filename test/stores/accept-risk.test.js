import { expect, test } from "vitest";
import { consulStore } from "../../src/stores/consul.js";
import { d1Store } from "../../src/stores/d1.js";
import { etcdStore } from "../../src/stores/etcd.js";
import { mongodbStore } from "../../src/stores/mongodb.js";
import { mysqlStore } from "../../src/stores/mysql.js";
import { postgresStore } from "../../src/stores/postgres.js";
import { redisStore } from "../../src/stores/redis.js";
import { sqliteStore } from "../../src/stores/sqlite.js";
import { zookeeperStore } from "../../src/stores/zookeeper.js";

test.for([
  ["sqlite:/srv/ids.db", sqliteStore],
  ["postgres://a/shop", postgresStore],
  ["mysql://a/shop", mysqlStore],
  ["redis://a", redisStore],
  ["etcd://a", etcdStore],
  ["zookeeper://a", zookeeperStore],
  ["consul://a", consulStore],
  ["mongodb://a/shop", mongodbStore],
])("%s accepts changes by their names, in the URL or the options", ([url, storeOn]) => {
  const accepted = (query, acceptRisk) => storeOn(url + query, { acceptRisk }).acceptedChanges;
  expect([accepted(""), accepted("?acceptRisk=true"), accepted("", true)]).toEqual([undefined, undefined, undefined]);
  expect([accepted("?acceptRisk=true,failover"), accepted("?acceptRisk=failover", true)]).toEqual([
    "failover",
    "failover",
  ]);
  expect(accepted("?acceptRisk=failover", ["store-changed"])).toBe("store-changed");
  expect(accepted("?acceptRisk=failover", false)).toBeUndefined();
  expect(() => accepted("?acceptRisk=store-change")).toThrow("list of names");
});

test("stores on one D1 binding each keep what they accept", () => {
  const binding = { prepare() {} };
  const accepted = [true, ["failover"], ["store-changed"]].map(
    (acceptRisk) => d1Store(binding, { acceptRisk }).acceptedChanges,
  );
  expect(accepted).toEqual([undefined, "failover", "store-changed"]);
});
