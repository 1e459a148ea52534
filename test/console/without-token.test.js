// The page itself, Inspect and the layout designer, on a server that wants a token and is given none.

import { createRequire } from "node:module";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { listen } from "../support/browser.js";
import { hapax } from "../support/command.js";
import { startService } from "../support/service.js";
import { eventually, figure, focusedProblem, issue, issued, paste, textOf, useChromium } from "./page.js";

const open = useChromium();
let server;
beforeAll(async () => {
  server = await startService({ tokens: [{ token: "never-given" }] });
});
afterAll(() => server.stop());

describe("the page", () => {
  test("has no inline script or style, and its policy would stop them", async () => {
    const { page, response, problems, requests } = await open(server.url);
    const policy = response.headers()["content-security-policy"];
    expect(policy).toContain("default-src 'none'");
    expect(policy).toContain("frame-ancestors 'none'");
    expect(new Set(policy.match(/(?<=[\w'] )[^;\s]+/g))).toEqual(new Set(["'none'", "'self'", "'script'"]));
    expect(await response.text()).not.toMatch(/<style|\sstyle=|\son\w+=|<script(?![^>]*\ssrc=)/);
    expect(await page.locator("style, script:not([src])").count()).toBe(0);
    expect(requests).toEqual(expect.arrayContaining(["js", "css"].map((end) => `${server.url}/?file=console.${end}`)));
    expect(problems).toEqual([]);

    const display = await page.evaluate(() => {
      document.head.append(Object.assign(document.createElement("style"), { textContent: "body { display: none }" }));
      return getComputedStyle(document.body).display;
    });
    expect(display).toBe("block");
    await eventually(() => problems.splice(0)).toEqual(["A violation of style-src-elem"]);
  });

  test("has its libraries' licences, and no file but its own", async () => {
    const licences = await (await fetch(`${server.url}/?file=licenses.txt`)).text();
    expect(licences).toMatch(/preact[\s\S]*Permission is hereby granted[\s\S]*uplot/);
    for (const name of ["other.js", "constructor", ""]) {
      expect((await fetch(`${server.url}/?file=${name}`)).status).toBe(404);
    }
  });

  test("follows the system between light and dark, with legible text in both", async () => {
    const { page } = await open(server.url);
    const luminanceOf = (selector, property) =>
      page
        .locator(selector)
        .first()
        .evaluate((element, name) => {
          const [red, green, blue] = getComputedStyle(element)
            [name].match(/\d+/g)
            .map((value) => ((value / 255 + 0.055) / 1.055) ** 2.4);
          return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
        }, property);
    for (const colorScheme of ["light", "dark"]) {
      await page.emulateMedia({ colorScheme });
      const [ground, text] = [await luminanceOf("body", "backgroundColor"), await luminanceOf(".quiet", "color")];
      expect(colorScheme === "light" ? ground / text : text / ground).toBeGreaterThan(4.5);
    }
  });

  const builds = {
    "ES module": (name) => import(`../../dist/esm/${name}/index.js`),
    CommonJS: (name) => createRequire(import.meta.url)(`../../dist/cjs/${name}/index.js`),
  };
  test.each([
    ["ES module", "/admin/ids", { basePath: "/admin/ids" }],
    ["CommonJS", "/admin/ids/", { basePath: "/admin/ids" }],
    ["CommonJS", "/admin/ids", {}],
  ])("works from the %s build at %s, with the options %j", async (build, path, options) => {
    const [{ createHandler }, { createTestHapax }] = await Promise.all(["server", "testing"].map(builds[build]));
    const instance = createTestHapax();
    const handler = createHandler(instance, options);
    const application = await listen(async (request) => {
      const { method, headers, url } = request;
      if (!url.includes("/admin/ids")) return new Response(null, { status: 404 });
      if (options.basePath) return handler(request);
      // Some frameworks take the path off before they call a handler.
      return handler(
        new Request(url.replace("/admin/ids", ""), { method, headers, body: (await request.text()) || null }),
      );
    });
    onTestFinished(() => application.stop().then(() => instance.close()));
    const { page } = await open(application.url + path);
    await issue(page);
    await issued(page).toEqual(["1", "2", "3"]);
    await page.getByRole("link", { name: "Layout designer" }).click();
    expect(page.url()).toBe(`${application.url}${path}#designer`);
    await page.getByText("Create a generator").click();
    await textOf(page.locator(".create")).toContain("no admin token, so it cannot create one");
    expect(await page.locator(".create input").count()).toBe(0);
  });
});

describe("Inspect", () => {
  test("comes first, has the focus, and reads an ID with the network off", async () => {
    const { page, region, requests } = await open(server.url, { timezoneId: "Asia/Tokyo" });
    await page.getByText("This server needs a token").waitFor();
    await page.context().setOffline(true);
    expect(
      await page
        .locator("input")
        .first()
        .evaluate((input) => [input.type, input.matches(":focus")]),
    ).toEqual(["text", true]);
    await page.keyboard.insertText("017F22E2-79B0-7CC3-98C4-DC0C0C07398F");
    await page.keyboard.press("Enter");
    await textOf(region("Inspect")).toMatch(
      /uuid v7\s+likely\s+017F22E2\S+\s+2022-02-22T19:22:22.000Z[\s\S]*Feb 23, 2022, 4:22:22/,
    );
    expect(await page.locator(".bit-fields dt").allInnerTexts()).toEqual([
      "time 48 bits",
      "version 4 bits",
      "randA 12 bits",
      "variant 2 bits",
      "randB 62 bits",
    ]);
    const drawn = await page
      .locator(".reading svg")
      .evaluateAll((fields) =>
        fields.flatMap((field) =>
          Array.from({ length: field.viewBox.baseVal.width }, (_, bit) =>
            Number(field.querySelector(".ones").isPointInFill({ x: bit + 0.5, y: 0.5 })),
          ),
        ),
      );
    expect(BigInt(`0b${drawn.join("")}`)).toBe(0x017f22e279b07cc398c4dc0c0c07398fn);
    expect(requests.join()).not.toMatch(/017f22e2/i);
  });

  test("gives the readings of the command, and only one when the format is named", async () => {
    const id = "175928847299117063";
    const [{ page, region }, { stdout }] = await Promise.all([open(server.url), hapax(["inspect", "--json", id])]);
    const shown = async () =>
      (await page.locator(".reading summary").allInnerTexts()).map((text) => text.split(/\s+/).join(" ").trim());
    await paste(page, id);
    await eventually(shown).toEqual(
      JSON.parse(stdout).readings.map(({ format, time }) => `${format} guess ${id} ${time}`),
    );
    await page.getByLabel("Read as").selectOption("discord");
    await eventually(shown).toEqual([`discord ${id} 2016-04-30T11:18:25.796Z`]);

    await paste(page, 'ObjectId("56e1fc72e0c917e9c4714161")');
    await textOf(region("Inspect").getByRole("alert")).toContain("is not an ID of discord");
    await page.getByLabel("Read as").selectOption("");
    await eventually(shown).toEqual(["objectid likely 56e1fc72e0c917e9c4714161 2016-03-10T23:00:02.000Z"]);
  });

  test("reads each ID in a long line of a log, and in a pasted list", async () => {
    const { page, region } = await open(server.url, { permissions: ["clipboard-read", "clipboard-write"] });
    const ids = ["01ARZ3NDEKTSV4RRFFQ69G5FAV", "017f22e2-79b0-7cc3-98c4-dc0c0c07398f", "175928847299117063"];
    const named = () => eventually(() => page.locator(".reading summary code").allInnerTexts());
    await paste(page, `level=info order_id=${ids[0]} msg="${"slow reply ".repeat(60)}" trace=${ids[1]} status=200`);
    await named().toEqual(ids.slice(0, 2));
    expect(await page.locator(".reading .name").allInnerTexts()).toEqual(["ulid", "uuid v7"]);

    await page.evaluate((text) => navigator.clipboard.writeText(text), `${ids.join("\n")}\n`);
    await page.keyboard.press("ControlOrMeta+A");
    await page.keyboard.press("ControlOrMeta+V");
    await named().toEqual(ids);
    await page.locator(".reading summary").last().click();
    await page.getByRole("link", { name: "Read this ID alone" }).click();
    await textOf(region("Inspect")).toContain("readings, likeliest first");
  });

  test("a second paste replaces the first, and choosing a format by keys keeps the focus", async () => {
    const { page, region } = await open(server.url, { permissions: ["clipboard-read", "clipboard-write"] });
    const box = page.getByLabel("ID", { exact: true });
    for (const id of ["01ARZ3NDEKTSV4RRFFQ69G5FAV", "56e1fc72e0c917e9c4714161"]) {
      await page.evaluate((text) => navigator.clipboard.writeText(text), id);
      await box.click();
      await page.keyboard.press("ControlOrMeta+V");
      await textOf(page.locator(".reading summary code")).toBe(id);
    }
    await box.fill("175928847299117063");
    await page.keyboard.press("Tab");
    await page.keyboard.type("discord", { delay: 30 });
    await textOf(region("Inspect")).toContain("Read as discord.");
    expect(await box.inputValue()).toBe("175928847299117063");
  });

  test("names the entries of a list that it could not read, as the command does", async () => {
    const unread = ["1.58584E+18", "01ARZ3NDEKTSV4RRFFQ69G5FA"];
    const list = `id 01ARZ3NDEKTSV4RRFFQ69G5FAV ${unread.join(" ")} 175928847299117063`;
    const [{ page, region }, { stderr }] = await Promise.all([open(server.url), hapax(["inspect", list])]);
    await paste(page, list);
    await textOf(region("Inspect")).toContain("2 IDs");
    const warnings = await region("Inspect").getByText("was not read").allInnerTexts();
    expect(warnings).toEqual(unread.map((entry) => expect.stringContaining(`"${entry}"`)));
    expect(stderr).toBe(warnings.map((warning) => `hapax: ${warning.trim()}\n`).join(""));
  });

  test("keeps only the IDs in the address, and reads them from there as it did", async () => {
    const { page } = await open(server.url);
    const shown = () => page.locator(".reading summary").allInnerTexts();
    for (const [line, count] of [
      ["ann@shop.example pw hunter2 order=01ARZ3NDEKTSV4RRFFQ69G5FAV tweet_id=1445078208190291968", 2],
      ["https://discord.com/channels/@me/175928847299117063?pw=hunter2", 1],
      ["hunter2 saw https://x.com/ann/status/20 and https://instagram.com/p/BHx4kQ/", 2],
      ['{ pw: "hunter2", _id: BinData(3, "w3ywefIifwGPOQcMDNzEmA==") }', 1],
      ["hunter2 is no ID", 0],
    ]) {
      await paste(page, line);
      const ids = async () => new Set(await page.locator(".reading summary code").allInnerTexts()).size;
      await eventually(ids).toBe(count);
      expect(await page.getByRole("textbox", { name: "ID", exact: true }).inputValue()).toBe(line);
      expect(page.url()).not.toMatch(/hunter2|ann/);
      const before = await shown();
      await page.reload();
      await eventually(shown).toEqual(before);
    }
  });

  test("says what is wrong with its input, as text, and offers examples when it has none", async () => {
    const { page, region } = await open(server.url);
    for (const [input, message] of [
      ["a <b>bold</b> ID", '"a <b>bold</b> ID" is not an ID'],
      ["1.23457E+18", "digits were lost"],
      ["7".repeat(20_000), "limit of 16384 characters"],
      ["175928847299117000", "If it came from a spreadsheet"],
    ]) {
      await paste(page, input);
      await textOf(region("Inspect").locator(".notice").last()).toContain(message);
    }
    for (const [name, title] of Object.entries({
      Snowflake: "discord",
      UUIDv7: "uuid v7",
      ULID: "ulid",
      ObjectId: "objectid",
      TypeID: "typeid",
    })) {
      await paste(page, " ");
      await region("Inspect").getByRole("button", { name }).press("Enter");
      await textOf(page.locator(".reading .name").first()).toBe(title);
    }
  });
});

describe("the layout designer", () => {
  test("shows capacity as the keys change the bits, and copies a command that creates that layout", async () => {
    const { page, region } = await open(server.url, { permissions: ["clipboard-read", "clipboard-write"] });
    const designer = region("Layout designer");
    await textOf(designer.locator("code")).toBe("hapax create snowflake app --layout int63");
    await designer.getByRole("slider", { name: "worker bits" }).press("ArrowLeft");
    await designer.getByRole("slider", { name: "sequence bits" }).press("ArrowRight");
    await designer.getByLabel("Tick in ms").fill("10");
    await designer.getByLabel("Epoch").fill("2024-06-01 08:00 +08:00");
    await designer.getByLabel("Name").fill("-odd");
    await eventually(figure(designer, "Workers")).toBe("512");
    await eventually(figure(designer, "IDs a second")).toBe("819,200");
    const years = (Date.UTC(2024, 5) + 2 ** 41 * 10 - Date.now()) / (365.25 * 86_400_000);
    expect(Math.abs(Number(await figure(designer, "Years left")()) - years)).toBeLessThan(0.11);

    await designer.getByRole("button", { name: "Copy command" }).click();
    await eventually(() => page.evaluate(() => navigator.clipboard.readText())).toMatch(/^hapax create snowflake /);
    const words = (await page.evaluate(() => navigator.clipboard.readText())).split(" ").slice(1);
    const { stdout } = await hapax(words.toSpliced(2, 0, "--json"));
    expect(JSON.parse(stdout)).toMatchObject({
      name: "-odd",
      definition: { layout: "time:41,worker:9,sequence:13", epoch: Date.UTC(2024, 5), tickMs: 10 },
    });
  });

  test("proposes what hapax plan does, and warns of what would be regretted", async () => {
    const flags = "plan --json --workers 2000 --rate 50000 --years 40 --bits".split(" ");
    const [{ page, region }, { stdout }] = await Promise.all([open(server.url), hapax([...flags, "63"])]);
    const designer = region("Layout designer");
    const propose = () => designer.getByRole("button", { name: "Propose a layout" }).click();
    const warnings = () => eventually(() => designer.getByRole("status").allInnerTexts());
    const setBits = (name, bits) => designer.getByRole("spinbutton", { name: `${name} bits` }).fill(bits);
    await designer.getByLabel("Processes at once").fill("2000");
    await designer.getByLabel("IDs a second from each").fill("50000 ");
    await propose();
    await focusedProblem(page).toMatch(/^Years from now: Give a number above 0/);
    await designer.getByLabel("Years from now").fill("40");
    await warnings().toEqual(["It does not meet your needs: it has 1,024 workers, not 2,000."]);
    await propose();
    await textOf(designer.locator("code")).toBe(`hapax create snowflake app --layout ${JSON.parse(stdout).fields}`);
    await warnings().toEqual([]);
    await designer.getByLabel("It must fit").selectOption("53");
    await propose();
    await textOf(designer.getByRole("alert")).toMatch(/take \d+ bits, and do not fit in 53.*all fit a bigint/);
    await designer.getByLabel("Processes at once").fill("20");
    await propose();
    await designer.getByLabel("IDs a second from each").fill("5,000,000");
    await propose();
    const [, advised] = /each” to ([\d,]+)/.exec(await designer.getByRole("alert").innerText());
    await designer.getByLabel("IDs a second from each").fill(advised);
    await propose();
    await eventually(figure(designer, "Size")).toBe("53 bits");
    expect([advised.includes(","), await designer.getByRole("alert").count()]).toEqual([true, 0]);
    await designer.getByLabel("Years from now").fill("many");
    await propose();
    await focusedProblem(page).toContain("Years from now");
    await page.goBack();
    await eventually(() => designer.getByRole("alert").count()).toBe(0);

    await designer.getByLabel("Years from now").fill("");
    await designer.getByLabel("Start from").selectOption("twitter");
    await designer.getByLabel("Start from").selectOption("int63");
    await setBits("sequence", "13");
    await warnings().toEqual([expect.stringMatching(/^It has 64 bits. Its IDs may not fit/)]);
    await setBits("time", "33");
    await designer.getByLabel("Epoch").fill(String(Date.now() + 70 * 86_400_000 - 2 ** 33));
    await warnings().toEqual([expect.stringMatching(/^It runs out in 2 months/)]);
  });

  test("copies where the browser has no clipboard API, as over plain HTTP", async () => {
    const { page, region } = await open(server.url);
    await page.evaluate(() => delete Navigator.prototype.clipboard);
    await region("Layout designer").getByLabel("Start from").selectOption("sonyflake");
    await page.getByRole("button", { name: "Copy command" }).click();
    await page.getByLabel("ID", { exact: true }).press("ControlOrMeta+V");
    await eventually(() => page.getByLabel("ID", { exact: true }).inputValue()).toBe(
      "hapax create snowflake app --layout sonyflake",
    );
  });

  test("gives no command for what could not be created", async () => {
    const designer = (await open(server.url)).region("Layout designer");
    for (const [label, bad, message] of [
      ["time bits", "20", "ran out at 2025-01-01T00:17:28.576Z"],
      ["sequence bits", "0", "needs a field named sequence"],
      ["Epoch", "2999-01-01", "before the epoch"],
      ["Epoch", "2026", 'give "2026-01-01"'],
      ["Epoch", "1767225600", "in seconds"],
      ["Epoch", "soon", "Give Unix ms"],
      ["Tick in ms", "0", "Give a whole number from 1"],
      ["Name", "two words", "1 to 128 letters"],
      ["Name", "sequence", "Every store has it"],
    ]) {
      const field = designer.getByLabel(label).last();
      const good = await field.inputValue();
      await field.fill(bad);
      await textOf(designer.getByRole("alert")).toContain(message);
      expect(await designer.locator("code").count()).toBe(0);
      if (!label.endsWith("bits")) expect(await field.getAttribute("aria-invalid")).toBe("true");
      await field.fill(good);
    }
  });
});
