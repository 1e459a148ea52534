// What the constructors make of their arguments. None of this connects.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { blockEndingAt } from "../../../src/stores/counters/blocks.js";
import { counterConfigSchema, counterFromConfig } from "../../../src/stores/counters/from-config.js";
import { mysqlMaxIdCounter, mysqlStore, mysqlTicketCounter } from "../../../src/stores/mysql.js";
import { postgresMaxIdCounter, postgresSequenceCounter } from "../../../src/stores/postgres.js";
import { redisCounter, redisStore } from "../../../src/stores/redis.js";
import { everythingIn, failureOf, numbersOf, refusal } from "../../support/calls.js";

const MYSQL = "mysql://app:s3cret@127.0.0.1/shop";
const POSTGRES = "postgres://app:s3cret@127.0.0.1/shop";
const REDIS = "redis://app:s3cret@127.0.0.1/2";

test("a block has exactly the numbers of its stripe that its reservation passed over", () => {
  const stripes = fc
    .bigInt(1n, 9n)
    .chain((modulus) => fc.record({ modulus: fc.constant(modulus), remainder: fc.bigInt(0n, modulus - 1n) }));
  fc.assert(
    fc.property(fc.bigInt(0n, 2n ** 64n), fc.integer({ min: 1, max: 20 }), stripes, (old, count, stripe) => {
      const passed = Array.from({ length: count * Number(stripe.modulus) }, (_, n) => old + 1n + BigInt(n));
      const own = passed.filter((number) => number % stripe.modulus === stripe.remainder);
      expect(numbersOf([blockEndingAt(passed.at(-1), count, stripe)])).toEqual(own);
    }),
  );
});

test.each([
  ["does not read", () => mysqlStore(`${MYSQL}?ssl-mod=REQUIRED`)],
  ["verify-full", () => mysqlStore(`${MYSQL}?ssl-mode=yes`)],
  ["turns TLS off", () => mysqlStore(`${MYSQL}?ssl-mode=DISABLED&ssl-ca=ca.pem`)],
  ["not JSON", () => mysqlStore(`${MYSQL}?ssl={"passphrase":"s3cret"`)],
  ["true or false", () => mysqlStore(`${MYSQL}?acceptRisk=no`)],
  ["true or false", () => redisStore(REDIS, { acceptRisk: "false" })],
  ["its own connections", () => mysqlStore({ query() {} })],
  ["its own connections", () => redisStore({ sendCommand() {} })],
  ["give a URL", () => redisStore(undefined)],
  ["give a URL", () => redisStore(new URL(REDIS))],
  ["mysql://", () => mysqlStore(REDIS)],
  ["number of a database", () => redisStore("redis://app:s3cret@127.0.0.1/shop")],
  ["rediss://", () => redisStore(`${REDIS}?cacert=ca.pem`)],
  ['not read its "prefix"', () => redisCounter(`${REDIS}?prefix=a`, { key: "n" })],
  ["key is undefined", () => redisCounter(REDIS, {})],
  ["from 1 to 2", () => redisCounter(REDIS, { key: "n", increment: 2, offset: 3 })],
  ["name the table's database", () => mysqlTicketCounter("mysql://app:s3cret@127.0.0.1")],
  ["1 to 64", () => mysqlTicketCounter(MYSQL, { table: "t".repeat(65) })],
  ["table is undefined", () => mysqlMaxIdCounter(MYSQL, { key: "k" })],
  ["holds the next", () => mysqlMaxIdCounter(MYSQL, { key: "k", convention: "leaf", holds: "last" })],
  ["own delta", () => mysqlMaxIdCounter(MYSQL, { key: "k", convention: "tinyid", increment: 2 })],
])("a refusal says %s, and no password", async (text, construct) => {
  const error = await failureOf(Promise.resolve().then(construct));
  expect(error).toMatchObject(refusal("INVALID_OPTION", text));
  expect(everythingIn(error)).not.toContain("s3cret");
});

describe("identities", () => {
  // Definitions pin these texts, so a change to one locks users out of their sequences.
  test("hold the kind and the location, however the server was given", () => {
    const ticket = "ticket mysql://127.0.0.1:3306/shop.Tickets64";
    expect(mysqlTicketCounter(MYSQL).identity).toBe(ticket);
    expect(mysqlTicketCounter("mariadb://other@127.0.0.1:3306?ssl=true", { schema: "shop" }).identity).toBe(ticket);
    expect(mysqlTicketCounter({ host: "127.0.0.1", database: "shop", password: "x" }).identity).toBe(ticket);
    expect(mysqlMaxIdCounter(MYSQL, { convention: "leaf", key: "k" }).identity).toBe(
      "max-id mysql://127.0.0.1:3306/shop.leaf_alloc max_id (next) where biz_tag = k",
    );
    expect(redisCounter(REDIS, { key: "n", increment: 2 }).identity).toBe("key redis://127.0.0.1:6379/2 n 1 mod 2");
  });
});

describe("counters from a config file", () => {
  const build = async (config) => counterFromConfig(counterConfigSchema.parse(config));

  test("each kind gives the counter that code would", async () => {
    const counters = [
      { kind: "mysql-ticket", url: MYSQL, table: "T" },
      { kind: "mysql-max-id", url: MYSQL, convention: "cosid", key: 7 },
      { kind: "redis", url: REDIS, key: "n", increment: 3, offset: 3, acceptRisk: true },
      { kind: "postgres-sequence", url: POSTGRES, schema: "s", sequence: "q" },
      { kind: "postgres-max-id", url: POSTGRES, convention: "leaf", key: "k" },
    ];
    const identities = [
      mysqlTicketCounter(MYSQL, { table: "T" }),
      mysqlMaxIdCounter(MYSQL, { convention: "cosid", key: "7" }),
      redisCounter(REDIS, { key: "n", increment: 3, offset: 3 }),
      postgresSequenceCounter(POSTGRES, { schema: "s", sequence: "q" }),
      postgresMaxIdCounter(POSTGRES, { convention: "leaf", key: "k" }),
    ].map(({ identity }) => identity);
    expect((await build({ kind: "stripes", counters })).identity).toBe(`stripes [${identities.join(", ")}]`);
  });

  test.each([
    { kind: "oracle", url: MYSQL },
    { kind: "mysql-ticket", url: MYSQL, tabel: "T" },
    { kind: "mysql-ticket", url: MYSQL, table: null },
    { kind: "redis", url: REDIS },
    { kind: "stripes", counters: [{ kind: "mysql-ticket", url: MYSQL }] },
  ])("%j is refused, without its password", async (config) => {
    const error = await failureOf(build(config));
    expect(error).toBeInstanceOf(Error);
    expect(everythingIn(error)).not.toContain("s3cret");
  });
});
