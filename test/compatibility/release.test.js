// The released 0.2.0 beside the current code, on one store.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { hapax } from "../support/command.js";
import { describeUnless } from "../support/conformance.js";
import { startRace } from "../support/race.js";
import { BUILD_TIMEOUT_MS, release } from "../support/release.js";
import { runScript } from "../support/script.js";
import { postgresMissing, startPostgres } from "../support/servers/postgres.js";

const builds = { current: {}, released: {} };
beforeAll(async () => {
  builds.released.root = (await release()).root;
}, BUILD_TIMEOUT_MS);

const DECLARED = {
  flakes: { layout: "twitter", workers: "3-9" },
  blocks: { start: 100, step: 5 },
  strict: { order: "strict", max: 1_000_000 },
  tickets: { pattern: "T-{seq:6}" },
};

/** One ID of every kind. With no options, a generator must adopt what is stored. */
async function issue(build, url, options) {
  const [line] = await runScript(
    `const options = ${JSON.stringify(options ?? {})};
     const store = await storeFromUrl(${JSON.stringify(url)});
     const hapax = createHapax({ store, autoCreate: ${options !== undefined}, timeoutMs: 60_000, onEvent() {} });
     console.log(JSON.stringify({
       flakes: await hapax.snowflake("flakes", options.flakes).next(),
       blocks: await hapax.sequence("blocks", options.blocks).next(),
       strict: await hapax.sequence("strict", options.strict).next(),
       tickets: await hapax.serial("tickets", options.tickets).next(),
       inbox: await hapax.versions("inbox").next("用户"),
     }));
     await hapax.close();`,
    build,
  );
  const ids = Object.entries(JSON.parse(line));
  return Object.fromEntries(ids.map(([name, id]) => [name, BigInt(id.replace("T-", ""))]));
}

async function command(build, url, ...args) {
  const { code, stdout, stderr } = await hapax([...args, "--store", url], build);
  expect(code, stderr).toBe(0);
  return stdout;
}

function testBeside(urlOf) {
  test("the released code refuses a code that has a new key in a clone", async () => {
    const url = urlOf("clone");
    await command(builds.released, url, "create", "code", "cards", "--length", "8");
    await command(builds.current, url, "recover", "--accept", "--clone", "--vouch");
    const refused = await hapax(["new", "cards", "--store", url], builds.released);
    expect(refused).toMatchObject({ stdout: "", stderr: expect.stringContaining("newer than this release") });
  });

  test.for([
    ["released", "current"],
    ["current", "released"],
  ])("what the %s code wrote and raised, the %s code goes on from", async ([first, second]) => {
    const [writer, reader, url] = [builds[first], builds[second], urlOf(first)];
    const written = await issue(writer, url, DECLARED);
    const read = await issue(reader, url);
    expect(written).toMatchObject({ blocks: 100n, strict: 1n, tickets: 1n });
    expect(read).toMatchObject({ blocks: 105n, strict: 2n });
    for (const name of Object.keys(written)) expect(read[name], name).toBeGreaterThan(written[name]);

    const floors = { flakes: read.flakes + (3_600_000n << 22n), blocks: 70_000n, strict: 5000n, inbox: 900_000n };
    for (const [name, floor] of Object.entries(floors))
      await command(writer, url, "raise", name, "--above", `${floor}`);
    await command(writer, url, "raise", "tickets", "--above", "T-004000");
    const raised = await issue(reader, url, DECLARED);
    const last = await issue(writer, url);
    for (const [name, floor] of Object.entries({ ...floors, tickets: 4000n })) {
      expect(raised[name], name).toBeGreaterThan(floor);
      expect(last[name], name).toBeGreaterThan(raised[name]);
    }
    const { generators } = JSON.parse(await command(reader, url, "status", "--json"));
    expect(generators.map(({ name }) => name)).toEqual(["blocks", "flakes", "inbox", "strict", "tickets"]);
  });

  test("a mixed fleet repeats nothing through an upgrade and a rollback", async ({ onTestFinished }) => {
    const snowflake = { aheadMs: 600, spareMs: 400, workers: "0-7" };
    const race = await startRace({ url: urlOf("fleet"), snowflake, processes: 1, onTestFinished });
    for (const [index, build] of ["released", "current", "current", "released", "released", "current"].entries()) {
      race.add(builds[build]);
      await race.progress();
      await race.racers[index][index % 2 === 0 ? "kill" : "close"]();
    }
    await race.progress();
    expect((await race.finish()).failures).toEqual({ snowflake: [], sequence: [], strict: [] });
  });
}

describe("on SQLite", () => {
  const folder = mkdtempSync(join(tmpdir(), "hapax-test-"));
  afterAll(() => rmSync(folder, { recursive: true }));
  testBeside((space) => `sqlite:${join(folder, space)}.db`);
});

describeUnless(postgresMissing(), "on PostgreSQL", () => {
  let server;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server?.stop());
  testBeside((space) => `${server.url}?prefix=${space}`);
});
