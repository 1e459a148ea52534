// Takes docs/console.png: the real console, on a memory store with three holders and a load that this script makes.
// The page prefers the font Inter (fonts-inter in Debian), and then the system's.
import "./ensure-built.js";
import { join } from "node:path";
import { launchChromium, listen } from "../test/support/browser.js";
import { root } from "./stamps.js";

const { systemEnvironment } = await import("../dist/esm/waiting/environment.js");
const { hapaxOn } = await import("../dist/esm/issuing/hapax.js");
const { Registry } = await import("../dist/esm/issuing/registry.js");
const { createHandler } = await import("../dist/esm/server/index.js");
const { memoryStore } = await import("../dist/esm/testing/memory-store.js");

/** As long as the plot is wide. */
const LOAD_MS = 61_000;

const store = memoryStore();
// A holder's label is its host name and pid, which do not belong in a picture.
const instances = ["ids-1:7", "ids-2:7", "worker-1:31"].map((label) =>
  hapaxOn(new Registry({ store }, { environment: { ...systemEnvironment, holder: () => label } })),
);
for (const hapax of instances) await hapax.snowflake("app", { workers: "0-127" }).ready();
await instances[0].sequence("tickets", { start: 1000 }).ready();

const server = await listen(createHandler(instances[0]));
const issue = async (name, count) =>
  (await fetch(`${server.url}/v1/ids/${name}?count=${count}`, { method: "POST" })).json();
const browser = await launchChromium();
const load = setInterval(() => {
  void issue("app", Math.round(240 + 100 * Math.sin(Date.now() / 6000)));
  void issue("tickets", 1);
}, 100);
try {
  const page = await browser.newPage({ viewport: { width: 1040, height: 800 }, locale: "en-GB", timezoneId: "UTC" });
  await page.goto(server.url);
  await page.getByLabel("ID", { exact: true }).fill((await issue("uuidv7", 1)).ids[0]);
  await page.getByRole("button", { name: "Inspect" }).click();
  await page.waitForTimeout(LOAD_MS);
  await page.getByRole("heading", { name: "Inspect" }).click();
  const { y } = await page.getByRole("region", { name: "Issue IDs" }).boundingBox();
  await page.screenshot({
    path: join(root, "docs/console.png"),
    fullPage: true,
    clip: { x: 0, y: 0, width: 1040, height: y },
  });
} finally {
  clearInterval(load);
  await browser.close();
  await server.stop();
  for (const hapax of instances) await hapax.close();
}
