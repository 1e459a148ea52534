// Settings that would reach other records than they seem to. Nothing here connects.
import { expect, test } from "vitest";
import { consulStore } from "../../src/stores/consul.js";
import { storeFromUrl } from "../../src/stores/from-url.js";
import { mongodbStore } from "../../src/stores/mongodb.js";
import { mysqlStore, mysqlTicketCounter } from "../../src/stores/mysql.js";
import { postgresSequenceCounter, postgresStore } from "../../src/stores/postgres.js";
import { redisCounter, redisStore } from "../../src/stores/redis.js";
import { everythingIn, failureOf, refusal } from "../support/calls.js";

test.for([
  ["postgres://a/shop?Prefix=x", 'Did you mean "prefix"'],
  ["postgres://a/shop?prefx=x", 'Did you mean "prefix"'],
  ["postgres://a/shop?sslmode=disable&amp;prefix=x", 'not read its "amp;prefix"'],
  ["postgres://a/shop?prefix%3Dx", 'not read its "prefix=x"'],
  ["postgres://a/shop?accept_risk=true", 'Did you mean "acceptRisk"'],
  ["postgres://a/shop?shema=x", 'Did you mean "schema"'],
  ["postgres://a/shop?prot=6000", 'Did you mean "port"'],
  ["postgres://a/shop?namespace=x", 'not read its "namespace"'],
  ["postgres://a/?database=shop", 'not read its "database"'],
  ["postgres:///shop?hostaddr=127.0.0.2", 'not read its "hostaddr"'],
  ["postgres://?service=shop", 'not read its "service"'],
  ["postgres://a/shop?port=x", "port is NaN"],
  ["postgres://a/shop?dbname=other", 'also given as "shop"'],
  ["postgres://a/shop?host=b", 'also given as "a"'],
  ["postgres://a:1/shop?port=2", "also given as 1"],
  ["postgres://a/?dbname=x&dbname=y", '"dbname" twice'],
  ["postgres://a/?dbname=", "dbname is empty"],
  ["postgres://a/?dbname=x+y", "%2B"],
  ["postgres://a/shop?sslmode=disable?prefix=x", "prefix= is not read"],
  ["postgres://a/shop?application_name=x;prefix=x", "prefix= is not read"],
  ["mysql://a/shop&prefix=x", "prefix= is not read"],
  ["mysql://a/shop%3Fschema=x", "schema= is not read"],
  ["mysql://a/shop?schema=x&schema=y", '"schema" twice'],
  ["mysql://a/shop?schema=x+y", "%2B"],
  ["mysql://a/shop?schema=caf%E9", "not UTF-8"],
  ["mysql://localhost/shop?socketPath=run/mysql.sock", "working directory"],
  ["redis://a?acceptRisk=true&acceptRisk=false", '"acceptRisk" twice'],
  ["consul://a?dc=", "dc is empty"],
  ["mongodb://a/shop\r", "control character"],
  ["mongodb://a/shop&prefix=x", "prefix= is not read"],
  ["mongodb://a/?dbName=shop", 'also given as "shop"'],
])("%j is refused", async ([url, text]) => {
  const error = await failureOf(
    storeFromUrl(url.replace("://a", url.startsWith("consul") ? "$&" : "://app:hunter2@a")),
  );
  expect(error).toMatchObject(refusal("INVALID_OPTION", text));
  expect(everythingIn(error)).not.toContain("hunter2");
});

const sequenceCounter = (server) => postgresSequenceCounter(server, { sequence: "s" });
const keyCounter = (server) => redisCounter(server, { key: "k" });

test.for([
  [{ host: "a", prefix: "x" }, postgresStore, "in the second argument"],
  [{ host: "a", dbName: "shop" }, postgresStore, 'know "dbName"'],
  [{ host: "a", databse: "shop" }, postgresStore, 'know "databse"'],
  [{ host: "a", tls: true }, sequenceCounter, 'know "tls"'],
  [{ hots: "a" }, mysqlStore, 'know "hots"'],
  [{ url: "redis://a", databse: 2 }, redisStore, 'know "databse"'],
  [{ socket: { host: "a", prot: 1 } }, redisStore, 'know "prot"'],
  [{ url: "postgres://a/shop" }, postgresStore, "goes by connectionString"],
  [{ host: "a", database: "" }, postgresStore, 'database is ""'],
  [{ host: "a", port: Number.NaN }, sequenceCounter, "port is NaN"],
  [{ connectionString: "postgres://a/shop", database: "other" }, sequenceCounter, 'also given as "other"'],
  [{ connectionString: "postgres://a/shop", host: "b" }, postgresStore, 'also given as "b"'],
  [{ host: "a", schema: "ids" }, mysqlStore, "in the second argument"],
  [{ url: "mysql://a/shop" }, mysqlStore, "goes by uri"],
  [{ uri: "mysql://a:3306/shop", port: 3307 }, mysqlStore, "also given as 3307"],
  [{ uri: "mysql://a/shop", database: "other" }, mysqlTicketCounter, 'also given as "shop"'],
  ["mysql://a?schema=x", (url) => mysqlStore(url, { schema: "y" }), 'also given as "x"'],
  [{ host: "a" }, redisStore, 'know "host"'],
  [{ url: "redis://a", db: 2 }, keyCounter, 'know "db"'],
  [{ url: "redis://a", keyPrefix: "x" }, keyCounter, '"keyPrefix"'],
  [{ url: "redis://a/1", database: 2 }, redisStore, "also given as 2"],
  [{ url: "redis://a", database: Number.NaN }, redisStore, "database is NaN"],
  [{ url: "redis://a:6379", socket: { port: 1 } }, redisStore, "also given as 1"],
  [{ socket: { path: "redis.sock" } }, redisStore, "working directory"],
  [{ url: "mongodb://a", dbName: "shop" }, mongodbStore, 'also given as "shop"'],
  [{ endpoints: ["a"], dc: "" }, consulStore, 'dc is ""'],
])("%j is refused", ([server, make, text]) => {
  expect(() => make(server)).toThrow(expect.objectContaining(refusal("INVALID_OPTION", text)));
});

test.for([
  "postgres://a/shop?schema=public&connection_limit=5&pool_timeout=1&pgbouncer=true&sslmode=require&ssl=true",
  "postgres://a/shop?options=-c%20search_path%3Dx&application_name=x&target_session_attrs=read-write&pool=5",
  "postgres://localhost/shop?host=/run/postgresql&dbname=shop",
  "postgres://a/shop%232?prefix=x",
  "postgres://a/shop?password=x?prefix=y",
  "mongodb://a/shop?readPreferenceTags=dc:a&readPreferenceTags=&appName=x&replicaSet=rs&dbName=shop",
])("%j has one reading, and is taken", async (url) => {
  expect((await storeFromUrl(url)).location).toContain("/shop");
});

test("the options of the drivers' own pools are taken", async () => {
  const [{ default: pg }, { default: mysql }] = await Promise.all([import("pg"), import("mysql2")]);
  const { options } = new pg.Pool({ connectionString: "postgres://a/shop", max: 3, statement_timeout: 5 });
  expect(postgresStore(options).location).toContain("/shop");
  const { connectionConfig } = mysql.createPool({ host: "a", database: "shop" }).config;
  expect(mysqlStore({ ...connectionConfig }).location).toContain("a:3306/hapax");
});
