import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "vitest";
import { describeUnless } from "../support/conformance.js";
import { startProxy } from "../support/proxy.js";
import { linesOf, startScript } from "../support/script.js";
import { waitFor } from "../support/servers/base.js";
import { postgresMissing, startPostgres } from "../support/servers/postgres.js";

const OUTAGE_MS = 20_000;
const IDS_A_MS = 100;

/** Keeps its pace until its input ends. A call that fails, or an ID that does not rise, ends it with an error. */
const issuer = (url) => `
  const hapax = createHapax({ store: postgresStore("${url}"), onEvent: ({ type }) => console.log(type) });
  const ids = hapax.snowflake("app", { as: "bigint" });
  let last = await ids.next();
  console.log("ready");
  let [isOver, issued, worstLagMs] = [false, 0, 0];
  process.stdin.on("end", () => (isOver = true)).resume();
  function check(id) {
    if (id <= last) throw new Error(id + " came after " + last);
    last = id;
    issued++;
  }
  const began = performance.now();
  for (; !isOver; await new Promise((resolve) => setTimeout(resolve, 2))) {
    check(await ids.next());
    for (const due = (performance.now() - began) * ${IDS_A_MS}; issued < due; ) check(ids.nextSync());
    worstLagMs = Math.max(worstLagMs, Date.now() - ids.decode(last).unixMs);
  }
  const before = Date.now();
  const { unixMs } = ids.decode(await ids.next());
  console.log(JSON.stringify({ issued, worstLagMs, before, unixMs, after: Date.now(), state: hapax.status()[0].state }));
  await hapax.close();`;

describeUnless(postgresMissing(), "when PostgreSQL is out of reach", () => {
  test.concurrent("for 20 s, a snowflake at 100,000 IDs a second fails no call, and has true times again", async (context) => {
    const { expect, onTestFinished } = context;
    const server = await startPostgres();
    onTestFinished(() => server.stop());
    const child = startScript(issuer(server.url));
    onTestFinished(() => void child.kill("SIGKILL"));
    const ending = linesOf(child);
    let printed = "";
    child.stdout.on("data", (text) => (printed += text));
    const saying = (word) => waitFor(word, () => printed.includes(word) || child.exitCode !== null);

    await Promise.race([ending, saying("ready")]);
    await server.kill();
    await Promise.race([ending, sleep(OUTAGE_MS)]);
    expect(printed).toBe("ready\ndegraded\n");
    await server.start();
    await Promise.race([ending, saying("recovered")]);
    child.stdin.end();

    const lines = await ending;
    const { issued, worstLagMs, before, unixMs, after, state } = JSON.parse(lines.pop());
    expect([...lines, state]).toEqual(["ready", "degraded", "recovered", "ready"]);
    expect(issued).toBeGreaterThan(OUTAGE_MS * IDS_A_MS);
    expect(worstLagMs).toBeGreaterThan(5000);
    expect(unixMs).toBeGreaterThanOrEqual(before);
    // Catching up after a stall of the machine is a burst, which may borrow up to a second.
    expect(unixMs).toBeLessThanOrEqual(after + 1000);
  });

  test.concurrent("a script whose renewals go unanswered still exits by itself", async ({ expect, onTestFinished }) => {
    const server = await startPostgres();
    const proxy = await startProxy(server.port);
    onTestFinished(() => Promise.all([proxy.stop(), server.stop()]));
    const child = startScript(`
      const store = postgresStore("${server.url.replace(`:${server.port}`, `:${proxy.port}`)}");
      const ids = createHapax({ store, onEvent: ({ type }) => console.log(type) }).snowflake("app", { aheadMs: 900 });
      await ids.ready();
      console.log("ready");
      process.stdin.resume();`);
    onTestFinished(() => void child.kill("SIGKILL"));
    const ending = linesOf(child);
    await once(child.stdout, "data");
    proxy.goSilent();
    await once(child.stdout, "data");
    child.stdin.end();
    expect(await ending).toEqual(["ready", "degraded"]);
  });
});
