// Each test runs every client at once, against real servers. No ID of a name may come twice in the whole file.
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createAdmin } from "../../dist/esm/admin/index.js";
import { createHapax } from "../../dist/esm/index.js";
import { registryOf } from "../../dist/esm/issuing/index.js";
import { sqliteStore } from "../../dist/esm/stores/sqlite.js";
import { startProxy } from "../../test/support/proxy.js";
import { fakeClock, faketimeMissing } from "../../test/support/race.js";
import { freePort, HOST, waitFor } from "../../test/support/servers/base.js";
import { makeCertificates } from "../../test/support/servers/certificates.js";
import { startService } from "../../test/support/service.js";
import { LANGUAGES, startAdapter } from "./adapters.js";

const TOKEN = "issue-token-0001";
const LONG_MS = 60_000;
const BRIEF = { kind: "snowflake", aheadMs: 900, spareMs: 300 };
const GENERATORS = {
  app: { kind: "snowflake" },
  brief: BRIEF,
  paused: BRIEF,
  retired: { ...BRIEF, layout: "time:41,worker:10,sequence:2" },
  narrow: { ...BRIEF, layout: "time:41,worker:10,sequence:2" },
  sited: { kind: "snowflake", layout: "time:39,sequence:8,site:4,worker:12", tickMs: 10 },
  rows: { kind: "sequence", start: 5, step: 3 },
  wide: { kind: "sequence", start: String(2n ** 63n - 2n), max: String(2n ** 64n) },
  strict: { kind: "sequence", order: "strict" },
  orders: { kind: "sequence", scoped: true },
};
const KINDS = Object.entries({ snowflake: "brief", sequence: "rows" });

const folder = mkdtempSync(join(tmpdir(), "hapax-clients-"));
const file = join(folder, "ids.db");
const certificates = makeCertificates(folder);
const clock = fakeClock(join(folder, "clock"), 0);
const seen = new Map();
let [clients, servers, secure, library] = [[], []];

const serve = (settings, options) =>
  startService(
    { store: `sqlite:${file}`, timeoutMs: LONG_MS, tokens: [{ token: TOKEN, label: "shop" }], ...settings },
    options,
  );

beforeAll(async () => {
  const tls = { store: `sqlite:${file}.other`, tlsCert: certificates.cert, tlsKey: certificates.key };
  const start = (each) => startAdapter(each, folder, { NODE_EXTRA_CA_CERTS: certificates.ca });
  [clients, secure, ...servers] = await Promise.all([
    Promise.all(LANGUAGES.filter(({ missing }) => !missing).map(start)),
    serve({ ...tls, generators: { stepped: BRIEF } }, { env: faketimeMissing() ? {} : clock.env }),
    serve({ generators: GENERATORS }),
    serve({ generators: GENERATORS, port: await freePort() }),
  ]);
  library = createHapax({ store: sqliteStore(file), timeoutMs: LONG_MS, onEvent() {} });
});

afterAll(async () => {
  for (const client of clients) client.signal("SIGKILL");
  await Promise.all([library?.close(), ...[secure, ...servers].map((server) => server?.stop())]);
  rmSync(folder, { recursive: true, force: true });
});

for (const { language, missing } of LANGUAGES) if (missing) test.skip(`${language}: ${missing}`, () => {});

/** All have ended before a failure is thrown, so that no answer is left for the next test. */
async function each(work) {
  const outcomes = await Promise.allSettled(clients.map(work));
  const failures = outcomes.flatMap(({ reason }, index) =>
    reason ? [`${clients[index].language}: ${reason.stack}\n${reason.cause ?? ""}`] : [],
  );
  expect(failures).toEqual([]);
  return outcomes.map(({ value }) => value);
}

function open(client, urls = servers.map(({ url }) => url), { timeoutMs = LONG_MS, token = TOKEN, ca } = {}) {
  client.last = {};
  return client.ask("open", urls.join(), timeoutMs, token, ca);
}

function record(name, ids) {
  const all = seen.get(name) ?? new Set();
  seen.set(name, all);
  const repeated = ids.filter((id) => all.size === all.add(id).size);
  // Kept too, since `waitFor` takes any error for a reason to try again.
  all.hasRepeat ||= repeated.length > 0;
  expect(all.hasRepeat, `${name} has repeated ${repeated[0]}`).toBe(false);
  return ids.map(BigInt);
}

/** Also checks that a snowflake's IDs rise, in each thread and from call to call. */
async function issue(client, kind, name, count = 1, threads = 1, site = "") {
  const lists = (await client.ask(kind, name, count, threads, site)).map((ids) => record(name, ids));
  expect(lists.map(({ length }) => length)).toEqual(Array(threads).fill(count));
  if (kind === "snowflake") {
    const before = client.last[name] ?? -1n;
    client.hasFallen ||= lists.some((ids) => ids.some((id, index) => id <= (ids[index - 1] ?? before)));
    expect(client.hasFallen, `${name} has not risen`).toBe(false);
    client.last[name] = lists.map((ids) => ids.at(-1)).sort((one, other) => Number(other - one))[0];
  }
  return lists.flat();
}

const one = async (client, name) => (await issue(client, "snowflake", name))[0];
const eventually = (client, kind, name, count) => waitFor(`an ID of ${name}`, () => issue(client, kind, name, count));
const timeOf = (id, shift = 22n) => Date.UTC(2025, 0, 1) + Number(id >> shift);
const workerOf = (id) => Number((id >> 12n) & 1023n);

async function heldOf(name) {
  const response = await fetch(`${servers[0].url}/v1/generators/${name}`, {
    headers: { authorization: `Bearer ${TOKEN}` },
  });
  return (await response.json()).store.held;
}

async function proxyTo({ ports }) {
  const proxy = await startProxy(ports.http);
  onTestFinished(() => proxy.stop());
  return Object.assign(proxy, { url: `http://${HOST}:${proxy.port}` });
}

/** Issues until a call fails, and gives the error. */
async function spend(client, kind, name) {
  for (let calls = 0; calls < 1000; calls++) {
    try {
      await issue(client, kind, name, 100);
    } catch (error) {
      return error;
    }
  }
}

test("threads of every client issue from one name beside the library, with true times", async () => {
  const began = Date.now();
  const own = async (kind, name) => record(name, await library[kind](name).take(20_000));
  const [made] = await Promise.all([
    each(async (client) => {
      await open(client);
      const numbers = await issue(client, "sequence", "rows", 5000, 4);
      expect(numbers.filter((number) => number % 3n !== 2n)).toEqual([]);
      return issue(client, "snowflake", "app", 5000, 4);
    }),
    own("snowflake", "app"),
    own("sequence", "rows"),
  ]);
  const latest = Date.now() + 1100;
  expect(made.flat().filter((id) => timeOf(id) < began || timeOf(id) > latest)).toEqual([]);
});

test("the status and the log name the holder of each worker, the server's own too", async () => {
  const holder = expect.stringMatching(/^\S+:\d+ \(client, shop\)$/);
  await each(async (client) => {
    await open(client, [servers[0].url]);
    const worker = workerOf(await one(client, "app"));
    expect(await heldOf("app")).toContainEqual(expect.objectContaining({ worker, holder }));
    await expect
      .poll(() => servers[0].logs)
      .toContainEqual(expect.objectContaining({ generator: "app", worker, holder }));
  });
  const own = expect.stringMatching(new RegExp(`:${servers[0].pid}$`));
  expect(servers[0].logs).toContainEqual(expect.objectContaining({ generator: "app", holder: own }));
});

test("a busy client renews on its worker, and spreads its IDs over the sequence field", () =>
  each(async (client) => {
    await open(client);
    const ids = [await one(client, "app")];
    const untilOf = async () => (await heldOf("app")).find(({ worker }) => worker === workerOf(ids[0]))?.until;
    const first = await untilOf();
    await waitFor("a renewal", async () => ids.push(await one(client, "app")) && (await untilOf()) > first);
    ids.push(await one(client, "app"));
    expect(new Set(ids.map(workerOf)).size).toBe(1);
    expect(ids.some((id) => id % 4096n > 100n)).toBe(true);
    expect(timeOf(ids.at(-1))).toBeLessThanOrEqual(Date.now());
  }));

test("any layout, with fields, and any name by request", () =>
  each(async (client) => {
    await open(client);
    const ids = await issue(client, "snowflake", "sited", 600, 1, 9);
    expect(new Set(ids.map((id) => (id >> 12n) & 15n))).toEqual(new Set([9n]));
    await expect(issue(client, "snowflake", "sited", 1, 1, 16)).rejects.toMatchObject({ code: "INVALID_OPTION" });
    const scope = `"café" & \\ 🛒 ${client.language}`;
    expect(await client.ask("take", "orders", 2, scope)).toEqual([["1", "2"]]);
    expect(Number(await library.sequence("orders").next({ scope }))).toBeGreaterThan(2);
    expect(record("strict", (await client.ask("take", "strict", 3))[0])).toHaveLength(3);
  }));

test("a burst borrows about a second, and is then paced", () =>
  each(async (client) => {
    await open(client);
    const ids = await issue(client, "snowflake", "narrow", 5000, 2);
    expect(timeOf(ids.at(-1), 12n)).toBeLessThan(Date.now() + 1100);
  }));

test("a lost reply and a silent server cost only a gap", () =>
  each(async (client) => {
    const [lossy, silent, renewing] = await Promise.all([...servers, servers[0]].map(proxyTo));
    silent.goSilent();
    await open(client, [lossy.url]);
    for (const [kind, name] of KINDS) {
      lossy.loseReply();
      await issue(client, kind, name, 10);
    }
    // The reply to a renewal: the worker's ceiling is then not the one that the client knows.
    await open(client, [renewing.url]);
    const worker = workerOf(await one(client, "app"));
    renewing.loseReply();
    await waitFor("another worker", async () => workerOf(await one(client, "app")) !== worker);
    await open(client, [silent.url, lossy.url, silent.url], { timeoutMs: 2000 });
    for (const [kind, name] of KINDS) await eventually(client, kind, name);
  }));

test("an outage is ridden out until the window or the blocks are spent, and the client then recovers", () =>
  each(async (client) => {
    const proxy = await proxyTo(servers[0]);
    await open(client, [proxy.url], { timeoutMs: 1000 });
    const kinds = Object.entries({ snowflake: "narrow", sequence: "rows" });
    for (const [kind, name] of kinds) await eventually(client, kind, name);
    proxy.goSilent();
    for (const [kind, name] of kinds) {
      await issue(client, kind, name, 10);
      expect(await spend(client, kind, name)).toMatchObject({ code: "STORE_UNAVAILABLE", retryable: true });
    }
    proxy.heal();
    proxy.cut();
    for (const [kind, name] of kinds) await eventually(client, kind, name, 100);
  }));

test("a slow server's late replies do no harm, and calls wait for a server that restarts", async () => {
  const { url, pid, ports } = servers[1];
  await each(async (client) => {
    await open(client, [url], { timeoutMs: 1000 });
    await eventually(client, "snowflake", "narrow");
  });
  process.kill(pid, "SIGSTOP");
  await each(async (client) => expect((await spend(client, "snowflake", "narrow")).code).toBe("STORE_UNAVAILABLE"));
  process.kill(pid, "SIGCONT");
  await each(async (client) => {
    await eventually(client, "snowflake", "narrow", 100);
    await open(client, [url]);
    for (const [kind, name] of KINDS) await issue(client, kind, name);
  });
  await servers[1].stop();
  const waiting = each((client) => issue(client, "sequence", "rows", 1000));
  servers[1] = await serve({ generators: GENERATORS, port: ports.http });
  await waiting;
  await each((client) => issue(client, "snowflake", "brief", 1000));
});

test("a paused client lets its worker go, and waits for a true time when it wakes", async () => {
  const before = await each(async (client) => {
    await open(client);
    const id = await one(client, "paused");
    client.signal("SIGSTOP");
    return id;
  });
  try {
    const isPaused = ({ holder }) => holder.includes("client");
    await waitFor("the windows to end", async () => !(await heldOf("paused")).some(isPaused));
    record("paused", await library.snowflake("paused").take(10_000));
  } finally {
    for (const client of clients) client.signal("SIGCONT");
  }
  await each(async (client, index) => {
    const began = Date.now();
    const id = await one(client, "paused");
    // A server that takes over a second is not waited for.
    if (Date.now() - began < 1000) expect(timeOf(id)).toBeGreaterThanOrEqual(began);
    expect(id).toBeGreaterThan(before[index]);
  });
});

test("a client that is frozen with a renewal under way does not go by that reply's time", () =>
  each(async (client) => {
    const timeoutMs = 2000;
    let [isArmed, frozenAt] = [false];
    const relay = createServer(async (request, response) => {
      const body = Buffer.concat(await request.toArray());
      if (isArmed && !frozenAt && body.includes("extend")) {
        client.signal("SIGSTOP");
        frozenAt = Date.now();
      }
      const headers = { authorization: `Bearer ${TOKEN}` };
      const reply = await fetch(servers[0].url + request.url, { method: "POST", headers, body });
      response.writeHead(reply.status).end(await reply.text());
    });
    await once(relay.listen(0, HOST), "listening");
    onTestFinished(() => relay.close().closeAllConnections());
    await open(client, [`http://${HOST}:${relay.address().port}`], { timeoutMs });
    await eventually(client, "snowflake", "paused");
    isArmed = true;
    const calls = waitFor("a renewal", async () => frozenAt || ((await one(client, "paused")) && frozenAt));
    let began;
    try {
      await waitFor("a pause longer than the timeout", () => Date.now() > frozenAt + timeoutMs);
    } finally {
      began = Date.now();
      client.signal("SIGCONT");
    }
    await calls;
    const id = await one(client, "paused");
    // A server that takes longer is not waited for. JavaScript waits a quarter of the timeout.
    if (Date.now() - began < timeoutMs / 4) expect(timeOf(id)).toBeGreaterThanOrEqual(began);
  }));

test("TLS is used, and a server whose certificate is for another name is refused", () =>
  each(async (client) => {
    await open(client, [`https://localhost:${secure.ports.http}`], { ca: certificates.ca });
    await one(client, "stepped");
    await open(client, [`https://${HOST}:${secure.ports.http}`], { ca: certificates.ca, timeoutMs: 1000 });
    await expect(one(client, "stepped")).rejects.toMatchObject({ code: "STORE_UNAVAILABLE" });
  }));

test.skipIf(faketimeMissing())("IDs rise while the servers' clock steps an hour back and then ahead", async () => {
  await each(async (client) => {
    await open(client, [`https://localhost:${secure.ports.http}`], { ca: certificates.ca });
    await one(client, "stepped");
  });
  clock.stepClock(-3600);
  await each(async (client) => {
    const isLagging = async () => timeOf(await one(client, "stepped")) < Date.now() - 1000;
    await waitFor("the spare ticks", isLagging);
  });
  clock.stepClock(3600);
  await each((client) => waitFor("a later time", async () => timeOf(await one(client, "stepped")) > Date.now() + 3e6));
});

test("a retired name gives what is in hand, and then SEALED", async () => {
  await each(async (client) => {
    await open(client);
    await one(client, "retired");
  });
  const admin = createAdmin({ store: sqliteStore(file) });
  await admin.retire("retired").finally(() => admin.close());
  await each(async (client) => {
    await issue(client, "snowflake", "retired", 100);
    expect(await spend(client, "snowflake", "retired")).toMatchObject({ code: "SEALED", retryable: false });
  });
});

test("a sequence is used to its end, and never past what the language's integer holds", async () => {
  await each(async (client) => {
    await open(client, [servers[0].url]);
    const outcome = await issue(client, "sequence", "wide", 3).catch((error) => error.code);
    if (["Go", "Java"].includes(client.language)) expect(outcome).toBe("EXHAUSTED");
    else expect(outcome.at(-1)).toBeGreaterThanOrEqual(2n ** 63n);
  });
  for (const client of clients) {
    const name = `few-${client.language}`;
    await registryOf(library).create("sequence", name, { max: 7 });
    expect(await issue(client, "sequence", name, 7), client.language).toEqual([1n, 2n, 3n, 4n, 5n, 6n, 7n]);
    await expect(issue(client, "sequence", name)).rejects.toMatchObject({ code: "EXHAUSTED", retryable: false });
  }
});

test("refusals have Hapax's codes, and show no secret", () =>
  each(async (client) => {
    await open(client);
    const failureOf = (...words) => client.ask(...words).catch(({ code, retryable }) => `${code} ${retryable}`);
    expect(await failureOf("snowflake", "nothing", 1, 1)).toBe("UNKNOWN_GENERATOR false");
    expect(await failureOf("snowflake", "rows", 1, 1)).toBe("INVALID_OPTION false");
    expect(await failureOf("sequence", "strict", 1, 1)).toBe("INVALID_OPTION false");
    expect(await failureOf("take", "orders", 1)).toBe("INVALID_OPTION false");
    await open(client, undefined, { token: "wrong-token-0001" });
    const refused = client.language === "JavaScript" ? "STORE_DENIED false" : "UNAUTHORIZED false";
    expect([await failureOf("snowflake", "app", 1, 1), await failureOf("take", "app", 1)]).toEqual([refused, refused]);
    const hidden = { code: "INVALID_OPTION", message: expect.not.stringContaining("hunter2") };
    await expect(open(client, ["http://app:hunter2@localhost"])).rejects.toMatchObject(hidden);
    await expect(open(client, undefined, { token: "hunter2 " })).rejects.toMatchObject(hidden);
  }));

test.for(["Python", "C"])("a child that %s forks has nothing in hand", async (forker, { skip }) => {
  const python = clients.find(({ language }) => language === "Python") ?? skip("Python is not installed");
  await open(python);
  const parent = await one(python, "app");
  const workers = record("app", (await python.ask("fork", "app", 1, "snowflake", forker)).flat()).map(workerOf);
  expect(workers[0]).not.toBe(workerOf(parent));
  // Its two threads share one window, or IDs could fall.
  expect(workers).toEqual([workers[0], workers[0]]);
  await issue(python, "sequence", "rows");
  expect(record("rows", (await python.ask("fork", "rows", 50, "sequence", forker)).flat())).toHaveLength(100);
  await issue(python, "sequence", "rows", 50);
});
