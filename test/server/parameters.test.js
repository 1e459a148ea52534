import { expect, test } from "vitest";
import { isNear } from "../../src/text.js";
import { mount, serveForTest } from "./support.js";

test("a name is near another by one slip, in any letter case", () => {
  const near = ["TOKEN", "to_ken", "tokens", "toke", "taken", "tokne", "oken"];
  expect([...near, "tok", "ekot", "_", "tokenizer"].filter((name) => isNear(name, "token"))).toEqual(near);
});

test("a body may not give one key two values", async () => {
  const { post } = mount();
  for (const body of ['{"count":1,"c\\u006funt":5}', '{"parts":{"a":"x","a":"y"}}', '{"parts":{},"parts":{"a":"x"}}']) {
    expect((await post("/v1/ids/sequence", { body })).body.error.message).toMatch(/is given twice/);
  }
  expect((await post("/v1/ids/sequence", { body: '{"count":2, "count": 2}' })).body).toEqual({ ids: ["1", "2"] });
});

test("a route refuses what is near its own parameters, and passes over the unrelated", async () => {
  const { url } = await serveForTest({ compat: ["leaf", "tinyid"] });
  const next = "/tinyid/id/nextIdSimple?bizType=sequence";
  expect(await (await fetch(`${url}${next}&_=1&batchSize=1&batchSize=1`)).text()).toBe("1");
  for (const path of ["/v1/generators?_=1", "/livez?count=1", "/api/snowflake/get/a?t=1&t=2"]) {
    expect((await fetch(url + path)).status, path).toBe(200);
  }
  for (const path of [
    ...["batchsize=5", "count=5", "scope=x", "bizType=other", "batchSize=1&batchSize=5"].map(
      (more) => `${next}&${more}`,
    ),
    "/tinyid/id/nextSegmentId?bizType=sequence&batchSize=5",
    "/api/segment/get/sequence?Count=5",
    "/decodeSnowflakeId?snowflakeId=1&snowflakeId=2",
    "/v1/generators?kind=sequence",
    "/v1/generators/sequence?scope=x",
  ]) {
    expect((await fetch(url + path)).status, path).toBe(400);
  }
  expect(await (await fetch(url + next)).text()).toBe("2");
});
