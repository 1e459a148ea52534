import { join } from "node:path";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createAdmin } from "../../src/admin/index.js";
import { createHapax, hapaxOn } from "../../src/issuing/hapax.js";
import { Registry } from "../../src/issuing/registry.js";
import { sqliteStore } from "../../src/stores/sqlite.js";
import { systemEnvironment } from "../../src/waiting/environment.js";
import { temporaryFolder } from "../support/command.js";
import { REDIS_ENGINES, startRedis } from "../support/servers/redis.js";
import { startService } from "../support/service.js";
import {
  choose,
  create,
  eventually,
  figure,
  focusedProblem,
  giveToken,
  issue,
  issued,
  paste,
  textOf,
  useChromium,
} from "./page.js";

const [ISSUE, ADMIN, NARROW] = ["token-to-issue", "token-of-admin", "token-for-none"];
const LONG_NAME = "n".repeat(128);

const open = useChromium();
let server;
beforeAll(async () => {
  server = await startService({
    tokens: [{ token: ISSUE }, { token: ADMIN, scope: "admin" }, { token: NARROW, names: ["none.*"] }],
    generators: {
      app: { kind: "snowflake", layout: "time:42,worker:5,sequence:9", epoch: "2020-02-02" },
      invoices: { kind: "sequence", start: 1000, max: 1999, order: "strict" },
      orders: { kind: "serial", pattern: "<i>{shop}-{seq:4}", parts: { shop: { values: ["AB", "CD"] } } },
      revisions: { kind: "versions" },
      "..": { kind: "sequence" },
      [LONG_NAME]: { kind: "snowflake", layout: "boundary" },
    },
  });
});
afterAll(() => server.stop());

function ask(method, route, body) {
  const headers = { authorization: `Bearer ${ADMIN}` };
  return fetch(`${server.url}/v1/${route}`, { method, headers, body: body && JSON.stringify(body) });
}

async function openWithToken(token, options) {
  const opened = await open(server.url, options);
  await giveToken(opened.page, token);
  return opened;
}

test("a token is asked for, stays out of addresses, and lasts as long as the tab", async () => {
  const { page, region, requests } = await open(server.url);
  for (const wrong of ["not-the-token", "jeton “privé”"]) {
    await giveToken(page, wrong);
    await textOf(region("Generators").getByRole("alert")).toContain("does not know that token");
  }
  await giveToken(page, ISSUE);
  await region("This server").waitFor();
  await page.reload();
  await region("This server").waitFor();
  expect([...requests, page.url(), await page.content()].join()).not.toContain(ISSUE);
  expect(await page.context().storageState({ indexedDB: true })).toEqual({ cookies: [], origins: [] });

  const otherTab = await page.context().newPage();
  await otherTab.goto(server.url);
  await otherTab.getByText("This server needs a token").waitFor();
  await otherTab.close();

  await page.getByRole("button", { name: "Forget token" }).click();
  await page.getByText("This server needs a token").waitFor();
  expect(await page.evaluate(() => sessionStorage.length)).toBe(0);
  await giveToken(page, NARROW);
  await textOf(region("Generators")).toContain("no generator that this token is good for");
});

test("it issues from each kind, and keeps this server's figures apart from the store's", async () => {
  const { page, region } = await openWithToken(ISSUE);
  await choose(page, "invoices");
  await issue(page);
  await issued(page).toEqual(["1000", "1001", "1002"]);
  await eventually(figure(region("This server"), "Issued")).toBe("3");
  await eventually(figure(region("The store"), "Room left")).toBe("997");
  await eventually(figure(region("The store"), "Next")).toBe("1003");

  await choose(page, "orders");
  await page.getByLabel("shop").selectOption("CD");
  await page.getByLabel("How many").fill("1");
  await issue(page);
  await issued(page).toEqual(["<i>CD-0001"]);

  await choose(page, "revisions");
  await page.getByLabel("Key").fill("user 7");
  await issue(page);
  await issued(page).toEqual(["1", "2", "3"]);

  await choose(page, "..");
  await issued(page).toEqual([]);
  await issue(page);
  await issued(page).toEqual(["1", "2", "3"]);
});

test("the keyboard alone chooses a snowflake, issues an ID and inspects it with its own layout", async () => {
  const { page, region } = await open(server.url);
  const tabTo = async (target) => {
    await target.waitFor();
    for (let presses = 0; !(await target.evaluate((element) => element.matches(":focus-visible"))); presses++) {
      expect(presses).toBeLessThan(12);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo(page.getByLabel("Token"));
  await page.keyboard.insertText(ISSUE);
  await page.keyboard.press("Enter");
  await tabTo(page.getByRole("radio", { checked: true }));
  await page.keyboard.press("ArrowDown");
  await page.getByRole("heading", { name: "app", exact: true }).waitFor();
  await tabTo(page.getByLabel("How many"));
  const before = Date.now();
  await page.keyboard.press("Enter");
  await tabTo(page.getByRole("listitem").first().getByRole("link"));
  await page.keyboard.press("Enter");
  await textOf(region("Inspect")).toContain("Read as app.");
  const unixMs = Number(await figure(region("Inspect"), "Unix ms")());
  expect(Math.abs(unixMs - before)).toBeLessThan(60_000);
  expect(await page.getByLabel("ID", { exact: true }).evaluate((input) => input.matches(":focus"))).toBe(true);
});

test("the rate and its plot follow what others take from the server", async () => {
  const { page, region } = await openWithToken(ISSUE);
  await choose(page, "app");
  const rate = async () => Number((await figure(region("This server"), "IDs a second")()).replaceAll(",", ""));
  // The series is blue, and the axes are grey.
  const blueInUpperHalf = () =>
    page.locator("canvas").evaluate((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height / 2);
      return data.some((red, index) => index % 4 === 0 && data[index + 2] - red > 100);
    });
  await eventually(rate).toBe(0);
  expect(await blueInUpperHalf()).toBe(false);
  await eventually(async () => {
    await ask("POST", "ids/app?count=500");
    return rate();
  }).toBeGreaterThan(20);
  await eventually(blueInUpperHalf).toBe(true);
});

test("creating needs an admin token, and a refusal keeps what was typed", async () => {
  const { page } = await openWithToken(ISSUE);
  const form = await create(page, { Name: "tickets", Kind: "sequence", Start: "9007199254740993", Step: "2" });
  await focusedProblem(page).toBe("Admin token: Fill this in.");
  await create(page, { "Admin token": ISSUE });
  await focusedProblem(page).toContain("Admin token: This is not an admin token");
  await create(page, { "Admin token": ADMIN });
  await textOf(form.getByRole("status")).toBe("Created tickets.");
  await page.getByRole("heading", { name: "tickets" }).waitFor();
  await issue(page);
  await issued(page).toEqual(["9007199254740993", "9007199254740995", "9007199254740997"]);
  expect(await page.evaluate(() => Object.values(sessionStorage).join())).not.toContain(ADMIN);

  await create(page, { Name: "slow", Kind: "snowflake", "Tick in ms": "10" });
  await textOf(page.locator(".definition")).toMatch(/tickMs\s+10\b/);
});

test("the forms have codes, scopes, named parts and fields for each call", async () => {
  const { page, region } = await openWithToken(ADMIN);
  const made = async (values) => {
    await create(page, values);
    await page.getByRole("heading", { name: values.Name, exact: true }).waitFor();
    await page.getByLabel("How many").fill("1");
  };
  await made({ Name: "vouchers", Kind: "code", Length: "6", Prefix: "V-", Check: "yes" });
  await issue(page);
  await issued(page).toEqual([expect.stringMatching(/^V-\w{7}$/)]);
  await textOf(region("The store")).toMatch(/a guess hits at most 1 in [\d,]+/);

  const parts = { "Part brand": "AB, CD", "Part model": "3" };
  await made({ Name: "stock", Kind: "serial", Pattern: "{brand}-{model}-{seq:2}", ...parts, Scoped: "yes" });
  const form = region("Issue IDs");
  await form.getByLabel("Part brand").selectOption("CD");
  await form.getByLabel("Part model").fill("x1");
  await form.getByLabel("Scope").fill("shop 1");
  await issue(page);
  await focusedProblem(page).toBe("Part model: Give text of exactly 3 letters and digits.");
  await form.getByLabel("Part model").fill("x12");
  await issue(page);
  await issued(page).toEqual(["CD-X12-01"]);
  await textOf(form).toContain("for scope shop 1, brand CD, model x12");

  await made({
    Name: "sharded",
    Kind: "snowflake",
    Layout: "time:41,worker:6,sequence:8,shard:8",
    "Per call": "shard",
  });
  await form.getByLabel("Field shard").fill("37");
  await issue(page);
  await eventually(async () => BigInt(await page.getByRole("listitem").innerText()) % 256n).toBe(37n);
});

test("the store's own generators come first, and a foreign ID read as one is doubted", async () => {
  const {
    ids: [own],
  } = await (await ask("POST", "ids/app")).json();
  const { page, region } = await open(`${server.url}/#inspect?id=${own}&as=app`);
  const card = page.locator(".reading").first();
  await textOf(region("Inspect")).toContain("To read it as app, give a token");
  await giveToken(page, ISSUE);
  await textOf(card).toMatch(new RegExp(`^generator app\\s+${own}`));
  expect(await card.innerText()).not.toContain("doubt");

  await page.getByLabel("ID", { exact: true }).fill("60000000000000123");
  await eventually(() => page.locator(".reading").count()).toBe(0);
  await page.keyboard.press("Enter");
  await textOf(card).toMatch(/in doubt\s+60000000000000123\s+2136-[\s\S]*its time is not plausible/);

  await page.getByLabel("Read as").selectOption("");
  for (const [id, name] of [
    [own, "app"],
    ["<i>AB-0007", "orders"],
  ]) {
    await paste(page, id);
    await textOf(card.locator(".name")).toBe(`generator ${name}`);
  }
});

test("a generator that cannot have made an ID is not first, and its own IDs are not in doubt", async () => {
  await ask("PUT", "generators/usual", { kind: "snowflake" });
  const { page } = await openWithToken(ISSUE);
  const first = page.locator(".reading summary").first();
  await page.getByRole("radio", { name: /^usual / }).waitFor();
  await page.getByRole("button", { name: "Snowflake", exact: true }).click();
  await textOf(first).toMatch(/^discord[\s\S]*2016-04-30/);

  const { ids } = await (await ask("POST", "ids/usual?count=2")).json();
  const id = ids.find((each) => !each.endsWith("000"));
  await paste(page, id);
  await textOf(first).toMatch(new RegExp(`^generator usual\\s+guess\\s+${id}`));
  await paste(page, "175928847299117063");
  await textOf(first).toMatch(/^discord/);
});

test("without a token a guess says that the store's generators were not tried, and a slip fails its check", async () => {
  await ask("PUT", "generators/gifts", { kind: "code", length: 7, prefix: "G-", check: true });
  const [[code], [id]] = await Promise.all(
    ["gifts", "app"].map(async (name) => (await (await ask("POST", `ids/${name}`)).json()).ids),
  );
  const { page, region } = await open(`${server.url}/#inspect?id=${id}`);
  await textOf(region("Inspect")).toContain("The store's generators were not tried");
  await giveToken(page, ISSUE);
  await textOf(page.locator(".reading .name").first()).toBe("generator app");
  expect(await region("Inspect").innerText()).not.toContain("not tried");
  await paste(page, code.slice(0, -1) + (code.endsWith("2") ? "3" : "2"));
  await textOf(region("Inspect").getByRole("alert")).toContain("its check fails");
});

test("a name that is taken says so, and fills in its options so that a part can get a value", async () => {
  const { page } = await openWithToken(ADMIN);
  const parts = { "Part site": "01", "Part line": "7,", "Part lot": "2" };
  const pattern = "{site}-{line}-{lot}-{yyyy}-{seq:3}";
  const form = await create(page, { Name: "lots", Kind: "serial", Pattern: pattern, "Time zone": "UTC", ...parts });
  await textOf(page.locator(".definition")).toContain("line: 7; lot: 2 letters and digits; site: 01");

  await page.reload();
  await create(page, { Name: "lots", "Part site": "01, 02" });
  await textOf(form).toContain("It is taken by a serial, whose options are filled in.");
  await textOf(form.getByRole("status")).toMatch(/would change parts from line: 7;[^{"]* site: 01 or 02\./);
  await form.getByRole("button", { name: "Change it" }).click();
  await textOf(page.locator(".definition")).toContain("site: 01 or 02");
  await create(page, { "Part lot": "3" });
  await focusedProblem(page).toMatch(/^Part lot: lots exists, and has 2 here/);
  await create(page, { Kind: "sequence" });
  await focusedProblem(page).toBe("Name: It is taken by a serial. Choose another.");
});

test("a change to a generator is named, and made only when it is confirmed", async () => {
  const { page } = await openWithToken(ADMIN);
  const stored = async () => (await (await ask("GET", "generators/seq5")).json()).definition.max;
  const form = await create(page, { Name: "seq5", Kind: "sequence", Max: "100000" });
  await textOf(form.getByRole("status")).toBe("Created seq5.");
  await create(page, {});
  await textOf(form.getByRole("status")).toBe("The store has seq5 already. Nothing has changed.");
  await create(page, { Max: "99" });
  await focusedProblem(page).toMatch(/^Max: .*100000.* can only grow/);

  await form.getByLabel("Max").fill("999999");
  await create(page, {});
  await textOf(form.getByRole("status")).toContain("This would change max from 100000 to 999999.");
  // The second click of a double click, which the answer has overtaken.
  await form.getByRole("button", { name: "Change it" }).hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await textOf(form).toMatch(/Small numbers that count up.*a config file that gives the old value/s);
  await form.getByRole("button", { name: "Leave it as it is" }).click();
  await create(page, {});
  await form.getByRole("button", { name: "Change it" }).waitFor();
  expect(await stored()).toBe("100000");
  await form.getByRole("button", { name: "Change it" }).click();
  await textOf(form.getByRole("status")).toBe("Changed seq5: max from 100000 to 999999.");
  expect(await stored()).toBe("999999");
});

test("what is in hand is not none, a full generator is exhausted, and a higher max clears that", async () => {
  await ask("PUT", "generators/few", { kind: "sequence", max: 20 });
  await ask("PUT", "generators/full", { kind: "serial", pattern: "F{seq:1}" });
  await ask("POST", "ids/full?count=9");
  const { page, region } = await openWithToken(ISSUE);
  await choose(page, "full");
  await textOf(region("This server")).toContain("exhausted");

  await choose(page, "few");
  await issue(page);
  await textOf(region("The store")).toContain("this server has 17 in hand");
  expect(await region("The store").innerText()).not.toMatch(/\b0\b/);
  await ask("POST", "ids/few?count=17");
  await issue(page);
  await textOf(region("Issue IDs").getByRole("alert")).toContain("max of 20");
  await textOf(region("This server")).toContain("exhausted");
  await textOf(region("The store")).toContain("max of 20");
  expect(await region("This server").innerText()).not.toContain("max of 20");
  await ask("PUT", "generators/few", { kind: "sequence", max: 1000 });
  await textOf(region("This server")).toContain("ready");
  await eventually(() => region("Generators").locator(".overview .notice").count()).toBe(0);
});

test("a slip is told beside its field, which gets the focus", async () => {
  const { page } = await openWithToken(ADMIN);
  for (const [values, problem] of [
    [{ Name: "slips", Kind: "sequence", Start: "abc" }, "Start: Give a whole number from 0 to"],
    [{ Kind: "serial", Pattern: "{yyyy}-{seq:4}" }, "Time zone: The pattern has a date, so give time zone"],
    [{ Kind: "snowflake", Epoch: "2099-01-01" }, "Epoch: The clock says"],
    [{ Epoch: "", Workers: "many" }, 'Workers: Give the lowest and the highest, such as "0-31".'],
    [{ Name: "two words", Workers: "" }, "Name: "],
  ]) {
    await create(page, values);
    await focusedProblem(page).toContain(problem);
  }
  await create(page, { Name: "everyone" });
  await textOf(page.locator(".detail header")).toMatch(/^everyone[\s\S]*workers\s+0-1023/);
  await create(page, { Name: "spaced ", Kind: "sequence", Start: "1000 " });
  await textOf(page.locator(".detail header")).toMatch(/^spaced[\s\S]*start\s+1000\b/);
});

test("Enter in the filter chooses, a double click issues once, and the IDs stay", async () => {
  for (const name of ["c8-a", "c8-b"]) await ask("PUT", `generators/${name}`, { kind: "sequence" });
  const { page } = await openWithToken(ISSUE);
  await page.getByLabel("Filter by name").fill("C8-B");
  await eventually(() => page.getByRole("radio").count()).toBe(1);
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "Issue from c8-b" }).hover();
  for (const clickCount of [1, 2]) {
    await page.mouse.down({ clickCount });
    await page.mouse.up({ clickCount });
    await issued(page).toEqual(["1", "2", "3"]);
  }
  await page.getByLabel("Filter by name").fill("");
  await choose(page, "c8-a");
  await issued(page).toEqual([]);
  await page.goBack();
  await page.reload();
  await page.getByLabel("How many").fill("1");
  await issue(page);
  await issued(page).toEqual(["4", "1", "2", "3"]);
  await page.getByRole("button", { name: "Clear the list" }).click();
  await issued(page).toEqual([]);
});

test("the address keeps the reading, the generator and the design, for a reload, Back and another tab", async () => {
  const { page, region, requests } = await openWithToken(ISSUE);
  const id = "01ARZ3NDEKTSV4RRFFQ69G5FAV";
  await paste(page, id);
  await choose(page, "revisions");
  await page.getByLabel("Start from").selectOption("sonyflake");
  await page.getByRole("spinbutton", { name: "time bits" }).fill("38");
  await page.getByLabel("Tick in ms").last().fill("20");
  await eventually(() => page.url()).toContain("tickMs=20");
  const command = await region("Layout designer").locator("code").innerText();
  expect(command).toMatch(/time:38.*--tick-ms 20/);

  const other = await open(page.url());
  await giveToken(other.page, ISSUE);
  await page.reload();
  for (const tab of [{ page, region }, other]) {
    await tab.page.getByRole("button", { name: "Issue from revisions" }).waitFor();
    await textOf(tab.region("Inspect")).toContain("2016-07-30T23:54:10.259Z");
    await textOf(tab.region("Layout designer").locator("code")).toBe(command);
  }
  await page.goBack();
  await textOf(region("Layout designer").locator("code")).toMatch(/--layout sonyflake$/);
  expect(requests.join()).not.toContain(id);

  await page.goto("about:blank");
  await page.goto(`${server.url}/#designer`);
  await region("This server").waitFor();
  const isInView = (name) =>
    region(name).evaluate(
      (each) => each.getBoundingClientRect().top + 1 > 0 && each.getBoundingClientRect().top < innerHeight / 2,
    );
  await eventually(() => Promise.all(["Inspect", "Layout designer"].map(isInView))).toEqual([false, true]);
});

test("at a phone's width nothing reaches past the edge", async () => {
  const { page } = await openWithToken(ISSUE, { viewport: { width: 320, height: 640 } });
  await paste(page, "0ujtsYcgvSTl8PAuAdqWYSMnLOv");
  await page.getByText("Create a generator").click();
  await page.getByLabel("Start from").selectOption("boundary");
  for (const name of [LONG_NAME, ".."]) {
    await choose(page, name);
    await issue(page);
    await issued(page).toHaveLength(3);
    const outside = () =>
      page
        .locator("body *")
        .evaluateAll((all) =>
          all
            .filter((element) => element.getBoundingClientRect().right > 320)
            .map((element) => element.outerHTML.slice(0, 80)),
        );
    await eventually(outside).toEqual([]);
  }
});

test("the map shows who holds each worker, and a label stays text", async () => {
  const path = join(temporaryFolder(), "store.db");
  const label = '<img src="x"> & <b>web-1</b>';
  const environment = { ...systemEnvironment, holder: () => label };
  const other = hapaxOn(new Registry({ store: sqliteStore(path) }, { environment }));
  onTestFinished(() => other.close());
  await other.snowflake("app", { workers: "8-39" }).ready();
  const tweets = (datacenter) => ({ layout: "twitter", fields: { datacenter } });
  await other.snowflake("tweets", tweets(1)).ready();
  const generators = { app: { kind: "snowflake" }, tweets: { kind: "snowflake", ...tweets(2) } };
  const sharing = await startService({ store: `sqlite:${path}`, generators });
  onTestFinished(() => sharing.stop());

  const { page, region } = await open(sharing.url);
  const store = region("The store");
  const rows = async () =>
    (await store.locator("tbody tr").allInnerTexts()).map((row) =>
      row
        .split("\t")
        .slice(0, 2)
        .map((cell) => cell.trim()),
    );
  await eventually(rows).toEqual([
    ["8", label],
    ["9", expect.stringMatching(`:${sharing.pid} this server$`)],
  ]);
  const map = store.getByRole("img", { name: "2 of 32 workers" });
  expect(await map.locator(".held").textContent()).toBe(`8: ${label}`);
  expect(await map.locator(".own").textContent()).toMatch(/^9: /);
  expect(await store.locator("img, b").count()).toBe(0);
  await eventually(figure(store, "Ends")).toBe("2094-09-07");

  await choose(page, "tweets");
  await eventually(rows).toEqual([
    ["0, datacenter 1", label],
    ["0, datacenter 2", expect.stringMatching(/ this server$/)],
  ]);
  await textOf(store).toContain("2 workers held");
  const squareIn = (datacenter) =>
    store
      .getByRole("img", { name: `datacenter ${datacenter}: 1 of 32` })
      .locator("path:not(.free)")
      .getAttribute("class");
  expect([await squareIn(1), await squareIn(2)]).toEqual(["held", "own"]);
});

test("a failure and its refusal clear by themselves once workers are widened or a retirement is undone", async () => {
  const path = join(temporaryFolder(), "store.db");
  const [other, admin] = [createHapax, createAdmin].map((make) => make({ store: sqliteStore(path), onEvent() {} }));
  onTestFinished(() => Promise.all([other.close(), admin.close()]));
  await other.snowflake("crowded", { workers: "0-0" }).ready();
  await admin.create("sequence", "strict", { order: "strict" });
  await admin.create("snowflake", "running");
  const served = await startService({ store: `sqlite:${path}`, timeoutMs: 2000 });
  onTestFinished(() => served.stop());
  const { page, region } = await open(served.url);
  const isClear = async () => {
    await textOf(region("This server").locator(".state")).toBe("ready");
    await eventually(() => page.locator(".overview .notice").count()).toBe(0);
  };

  await issue(page);
  await textOf(region("Issue IDs").getByRole("alert")).toContain("all held");
  await textOf(region("This server").locator(".state")).toBe("failed");
  await admin.create("snowflake", "crowded", { workers: "0-1" });
  await isClear();

  for (const name of ["strict", "running"]) {
    await choose(page, name);
    await issue(page);
    await issued(page).toHaveLength(3);
    await admin.retire(name);
    await eventually(async () => {
      await issue(page);
      return region("This server").innerText();
    }).toContain("has been retired");
    await admin.retire(name, { undo: true });
    await isClear();
  }
});

test("it shows the store's findings, an outage of the store, its end, and the loss of the server", async ({ skip }) => {
  const [engine] = REDIS_ENGINES;
  skip(engine.missing() !== undefined, engine.missing());
  const redis = await startRedis(engine, { appendfsync: "everysec" });
  onTestFinished(() => redis.stop());
  const store = `${redis.url}?acceptRisk=true`;
  const served = await startService({ store, generators: { app: { kind: "snowflake", aheadMs: 1500 } } });
  onTestFinished(() => served.stop());
  const { page, region } = await open(served.url);
  await textOf(region("Generators")).toMatch(/appendfsync is everysec[\s\S]*appendfsync always/);

  await redis.kill();
  await textOf(region("Generators").getByRole("alert")).toContain("The store cannot be read.");
  await textOf(region("This server")).toContain("degraded");
  await textOf(region("The store")).toContain("No figures until the store answers.");
  expect(await page.getByRole("radio").count()).toBe(3);
  await issue(page);
  await issued(page).toHaveLength(3);

  await redis.start();
  await textOf(region("This server")).toContain("ready");
  await eventually(() => page.getByRole("alert").count()).toBe(0);

  await served.stop();
  await textOf(page.getByRole("alert")).toMatch(/The server does not answer. The figures below are the last/);
});
