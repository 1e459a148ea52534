// `hapax serve` on its SQLite store, beside Redis with no persistence and a bare node:http server.
import { HOST, startServer } from "../../test/support/servers/base.js";
import { REDIS_ENGINES, startRedis } from "../../test/support/servers/redis.js";
import { redisFrame, startService } from "../../test/support/service.js";
import { openLoopP99 } from "../harness/load/open-loop.js";
import { redisBenchmark, wrk } from "../harness/load/tools.js";
import { median, takeTurns } from "../harness/measure.js";

/** What one worker of `int63` can issue in a second. */
const LAYOUT_CAP = 4_096_000;
const BATCH = 10_000;

const bareServer = (port) => `
  require("node:http").createServer((_, response) => {
    response.setHeader("content-type", "application/json");
    response.end('{"ids":["262364012345675776"]}');
  }).listen(${port}, "${HOST}");`;

/** Each integer reply has one colon, and an error would end the run. */
function countIntegers(chunk) {
  if (chunk.includes("-")) throw new Error(`A request failed: ${chunk}`);
  return chunk.reduce((count, byte) => count + Number(byte === 0x3a), 0);
}

export default async function (bench) {
  const started = async (starting) => {
    const server = await starting;
    bench.defer(() => server.stop());
    return server;
  };
  const hapax = await started(startService());
  const redis = await started(startRedis(REDIS_ENGINES[0], { appendonly: "no" }));
  const bare = await started(
    startServer({ name: "bare", command: ({ port }) => [process.execPath, "-e", bareServer(port)] }),
  );
  const ports = { hapax: hapax.ports.redis, Redis: redis.port };
  const rounds = bench.quick ? 3 : 15;

  /** One round first, which does not count, so that the code is compiled and the blocks have grown. */
  async function compare(work, peers, sample) {
    await takeTurns(["hapax", ...Object.keys(peers)], 1, sample);
    await bench.compareBy({ work, ours: "hapax", peers, rounds, sample });
  }

  for (const [work, load] of Object.entries({
    "INCR, durable": { requests: 60_000 },
    "INCR, durable, -P 16": { requests: 640_000, pipeline: 16 },
  })) {
    await compare(
      work,
      { Redis: 0.9 },
      async (name) => (await redisBenchmark(ports[name], ["INCR", "sequence"], load)).rate,
    );
  }

  const urls = { hapax: hapax.url, "node:http": `http://${HOST}:${bare.port}` };
  await compare("One ID over HTTP", { "node:http": 0.75 }, async (name) => {
    return (await wrk(`${urls[name]}/v1/ids/snowflake`, { seconds: 1 })).rate;
  });

  // Long, since a burst may borrow a second of ticks and so pass the cap.
  const batches = (seconds) => wrk(`${hapax.url}/v1/ids/snowflake?count=${BATCH}`, { seconds, connections: 4 });
  await batches(1);
  const figure = (await batches(bench.quick ? 3 : 10)).rate * BATCH;
  const work = `Snowflakes over HTTP, ${BATCH} a request`;
  bench.report({ work, figure, peer: "the layout's cap", peerFigure: LAYOUT_CAP, target: 0.7 });

  const request = Buffer.from(redisFrame("INCR", "sequence"));
  const p99s = await takeTurns(Object.keys(ports), bench.quick ? 1 : 3, (name) =>
    openLoopP99(ports[name], request, countIntegers, { perSecond: 10_000, seconds: 3 }),
  );
  const [ours, theirs] = [median(p99s.hapax), median(p99s.Redis)];
  bench.report({
    ...{ work: "p99 of INCR at 10,000 a second, open loop", figure: ours, unit: "ms" },
    ...{ peer: "Redis", peerFigure: theirs, target: "< 2 ms", met: ours < 2 },
  });
}
