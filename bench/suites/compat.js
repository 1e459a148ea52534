// Each protocol of another ID service, beside the route of the same server that it resembles.
import { getId } from "../../test/server/compat/support.js";
import { redisFrame, startService } from "../../test/support/service.js";
import { closedLoop } from "../harness/load/closed-loop.js";
import { wrk } from "../harness/load/tools.js";
import { median, pairedRatio, takeTurns } from "../harness/measure.js";

const TOKEN = "a-token-for-the-benchmark";
const TARGET = 0.8;

export default async function (bench) {
  const service = await startService({
    ...{ compat: ["leaf", "tinyid"], thriftPort: 0, noeqPort: 0, tokens: [{ token: TOKEN }], allowAnonymous: true },
    // Segments as large as the native route's blocks, so that both reserve as often.
    tinyidMaxSegment: 1000,
    generators: { compat: { kind: "snowflake", layout: "leaf" } },
  });
  bench.defer(() => service.stop());
  const seconds = 1;
  const http = (path, options) => () => wrk(service.url + path, { seconds, ...options });
  const leaf = (mode) => http(`/api/${mode}/get/sequence`, { method: "GET" });
  const tinyid = (route, more = "") => http(`/tinyid/id/${route}?token=${TOKEN}&bizType=sequence${more}`);
  const withToken = (path) => http(path, { headers: [`Authorization: Bearer ${TOKEN}`] });
  const tcp = (protocol, request, replyBytes, pipeline) => () =>
    closedLoop(service.ports[protocol], { request, replyBytes, pipeline, seconds: seconds / 2 });

  /** A load generator that cannot keep up makes all rates alike. The server's own processor time still tells. */
  async function sample(load) {
    const before = await service.metrics();
    const startedAt = performance.now();
    const result = await load();
    const loadSeconds = (performance.now() - startedAt) / 1000;
    const after = await service.metrics();
    // Tinyid's failures have status 200, so the load generator cannot see them.
    const failed = Object.keys(after).find((series) => series.startsWith("hapax_request_errors_total"));
    if (failed) throw new Error(`Requests failed: ${failed}`);
    const cpuSeconds = after.process_cpu_seconds_total - before.process_cpu_seconds_total;
    return { ...result, cpuMicros: (cpuSeconds * 1e6) / (result.rate * loadSeconds) };
  }

  async function compare(peer, peerLoad, works) {
    const loads = { ...works, [peer]: peerLoad };
    const run = (rounds) => takeTurns(Object.keys(loads), rounds, (name) => sample(loads[name]));
    await run(1);
    const results = await run(bench.quick ? 2 : 5);
    for (const work of Object.keys(works)) {
      const report = (key, row) => {
        const [ours, theirs] = [work, peer].map((name) => results[name].map((result) => result[key]));
        bench.report({ figure: median(ours), peerFigure: median(theirs), ratio: pairedRatio(ours, theirs), ...row });
      };
      report("rate", { work, peer, target: TARGET });
      report("p99Ms", { work: `${work}: p99`, peer, unit: "ms" });
      report("cpuMicros", { work: `${work}: processor time`, peer, unit: "µs" });
    }
  }

  await compare("/v1/ids", http("/v1/ids/sequence"), { "Leaf segment": leaf("segment") });
  await compare("/v1/ids", http("/v1/ids/compat"), { "Leaf snowflake": leaf("snowflake") });
  await compare("/v1/ids", withToken("/v1/ids/sequence"), { "Tinyid nextId": tinyid("nextId") });
  // The first requests to go through the router, whose code takes some seconds to be compiled.
  await wrk(`${service.url}/v1/ids/sequence?count=100`, { seconds: 5 });
  await compare("/v1/ids", withToken("/v1/ids/sequence?count=100"), {
    "Tinyid nextId, 100 a request": tinyid("nextId", "&batchSize=100"),
  });
  await compare("/v1/blocks", withToken("/v1/blocks/sequence"), { "Tinyid segment": tinyid("nextSegmentIdSimple") });
  for (const pipeline of [1, 16]) {
    await compare("Redis protocol", tcp("redis", redisFrame("GET", "compat"), 26, pipeline), {
      [`Thrift, ${pipeline} at a time`]: tcp("thrift", getId("benchmark"), 34, pipeline),
      [`noeqd, ${pipeline} at a time`]: tcp("noeq", "\x01", 8, pipeline),
    });
  }
}
