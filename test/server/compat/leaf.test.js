import { afterAll, beforeAll, expect, test } from "vitest";
import { startService } from "../../support/service.js";
import { isRising } from "../support.js";
import { call, textOf, workerOf } from "./support.js";

let server;
beforeAll(async () => {
  const generators = {
    "leaf-segment-test": { kind: "sequence" },
    "a.b:c": { kind: "sequence", start: "9007199254740993" },
    short: { kind: "sequence", max: 2 },
    strict: { kind: "sequence", order: "strict" },
  };
  server = await startService({ generators }, { args: ["--compat", "leaf"], env: { TZ: "Asia/Shanghai" } });
});
afterAll(() => server.stop());

const decode = async (id) => JSON.parse(await textOf(server, `/decodeSnowflakeId?snowflakeId=${id}`));

test("a segment key is a sequence, on any method, and its ID comes alone and uncached", async () => {
  const path = "/api/segment/get/leaf-segment-test";
  const requests = [
    ...["GET", "POST", "PUT", "DELETE", "PATCH"].map((method) => [path, method]),
    [`${path}/`],
    [`${path}?_=1`],
  ];
  for (const [index, [url, method]] of requests.entries()) {
    expect(await call(server, url, { method })).toMatchObject({
      status: 200,
      text: `${index + 1}`,
      headers: { "content-type": "text/plain; charset=utf-8", "cache-control": "no-store" },
    });
  }
  expect(await call(server, path, { method: "OPTIONS" })).toMatchObject({ status: 204, text: "" });
  expect(await textOf(server, "/v1/ids/leaf-segment-test", { method: "POST" })).toBe('{"ids":["8"]}');
  expect(await textOf(server, "/api/segment/get/strict")).toBe("1");
});

test("an ID above 2^53 is exact, under a key that is encoded or not", async () => {
  expect(await textOf(server, "/api/segment/get/a.b:c")).toBe("9007199254740993");
  expect(await textOf(server, "/api/segment/get/a.b%3Ac")).toBe("9007199254740994");
});

test("all snowflake keys share one ID space", async () => {
  const ids = [];
  for (let index = 0; index < 200; index++) {
    ids.push(BigInt(await textOf(server, `/api/snowflake/get/${["a", "b", "short", "%E4%B8%AD"][index % 4]}`)));
  }
  expect(isRising(ids)).toBe(true);
  expect(new Set(ids.map(workerOf))).toEqual(new Set([768]));
});

test("a failure to issue is status 500, and creates nothing", async () => {
  for (const id of ["1", "2"]) expect(await textOf(server, "/api/segment/get/short")).toBe(id);
  const codes = {
    short: "EXHAUSTED",
    "short/": "EXHAUSTED",
    missing: "UNKNOWN_GENERATOR",
    uuidv7: "INVALID_OPTION",
    snowflake: "INVALID_OPTION",
    "a%20b": "INVALID_OPTION",
  };
  for (const [key, code] of [...Object.entries(codes), ...Object.entries(codes)]) {
    const { status, text } = await call(server, `/api/segment/get/${key}`);
    expect({ ...JSON.parse(text), sent: status }).toMatchObject({
      sent: 500,
      status: 500,
      message: expect.stringMatching(code),
    });
  }
  expect((await call(server, "/v1/generators/missing")).status).toBe(404);
  expect((await call(server, "/api/segment/get/")).status).toBe(404);
});

test("a snowflake decodes to strings, with its time in the server's zone", async () => {
  const id = ((1567733700834n - 1288834974657n) << 22n) | (39n << 12n) | 3448n;
  expect(await decode(id)).toEqual({
    timestamp: "1567733700834(2019-09-06 09:35:00.834)",
    workerId: "39",
    sequenceId: "3448",
  });
  expect(await decode(2n ** 63n - 1n)).toMatchObject({ workerId: "1023", sequenceId: "4095" });
  for (const bad of ["", "abc", "1.5", "-1", 2n ** 63n])
    expect(await decode(bad)).toEqual({ errorMsg: expect.any(String) });
  expect((await call(server, "/decodeSnowflakeId")).status).toBe(400);
});
