// Every function that needs no store, in the places where applications put it.
import { join } from "node:path";
import { expect, inject, test } from "vitest";
import * as formats from "../../src/formats/index.js";
import { formatsWith } from "../../src/formats/table.js";
import { bin, folderIn, output, run, TOOLS } from "./support/programs.js";

const { bare, examples } = inject("packed");

/** The function of each format that makes new IDs, so that a new format is tried with no change here. */
const MAKERS = formatsWith("make")
  .filter((format) => format !== "typeid")
  .map((format) => [format, Object.keys(formats).find((name) => name.toLowerCase() === format)]);

/** Calls whose answers are the same everywhere. */
const SAME_ANSWERS = `({ id, encodings, checkDigits, publicId }) => {
  const [text, bytes] = ["é€😀", Uint8Array.from({ length: 16 }, (_, index) => index)];
  const orders = publicId.createPublicId({ keys: { 1: "ab".repeat(16) }, prefix: "ord" });
  const having = (method, module) => Object.values(module).filter((value) => value[method]);
  return [
    id.uuidv5("a", "dns"),
    [id.uuidv3, id.uuidv5, id.uuidv8].flatMap((make) => [make(text, "dns"), make(bytes, "url")]),
    [id.uuidv8(bytes), id.contentId(text), id.contentId(bytes.buffer)],
    id.uuidFromBytes(id.uuidToBytes(id.uuidFromBytes(bytes), "guid")),
    id.inspect("175928847299117063").map(({ format }) => format).sort(),
    having("encodeInteger", encodings).map((encoding) => [...encoding.decode(encoding.encode(bytes))]),
    having("append", checkDigits).map((scheme) => scheme.append("7894")),
    [orders.encode(42), orders.decode(orders.encode(42))],
  ];
}`;
const MODULES = `{
  id: require("hapax-id"),
  encodings: require("hapax-id/encodings"),
  checkDigits: require("hapax-id/check-digits"),
  publicId: require("hapax-id/public-id"),
}`;

test("under Jest with jsdom, which has no TextEncoder", async () => {
  const script = `console.log(JSON.stringify((${SAME_ANSWERS})(${MODULES})))`;
  const inNode = await output(process.execPath, ["--eval", script], { cwd: bare });
  const cwd = folderIn(bare, {
    "package.json": { jest: { testEnvironment: join(TOOLS, "node_modules/jest-environment-jsdom") } },
    "ids.test.js": `
      const id = require("hapax-id");
      test("this is jsdom", () => expect([typeof document, typeof TextEncoder]).toEqual(["object", "undefined"]));
      test("the same answers", () => expect((${SAME_ANSWERS})(${MODULES})).toEqual(${inNode}));
      test.each(${JSON.stringify(MAKERS)})("%s", (format, name) => {
        expect(() => id.decode(id[name](), format)).not.toThrow();
        expect(id[name]()).not.toBe(id[name]());
      });
      test("those with arguments", () => {
        expect(id.decode(id.typeId("user", { time: new Date(5000) }), "typeid").unixMs).toBe(5000);
        const CustomerId = require("hapax-id/typed").defineId("cus");
        expect(CustomerId.is(CustomerId.fromUuid(CustomerId.toUuid(CustomerId.create())))).toBe(true);
        expect(id.customNanoid("é😀", 4)()).toMatch(/^[é😀]{4}$/u);
        expect(id.localSnowflake({ worker: 1 }).nextSync()).toMatch(/^\\d+$/);
      });
      test("every kind of generator, in an application's tests", async () => {
        const hapax = require("hapax-id/testing").createTestHapax();
        const tickets = hapax.serial("tickets", { pattern: "№{seq:3}", scoped: true });
        expect(await tickets.next({ scope: "é" })).toBe("№001");
        expect([await hapax.sequence("orders").next(), await hapax.versions("inbox").next("é")]).toEqual(["1", "1"]);
        expect(await hapax.snowflake("app").next()).toMatch(/^\\d+$/);
        expect(await hapax.code("bookings", { length: 6 }).next()).toHaveLength(6);
        await hapax.close();
      });`,
  });
  const { code, stderr } = await run(bin("jest"), [], { cwd, env: { TMPDIR: cwd } });
  expect(stderr).toContain(`${MAKERS.length + 4} passed, ${MAKERS.length + 4} total`);
  expect(code).toBe(0);
});

test("as the default of a Mongoose field, in a document, a subdocument and an upsert", async () => {
  const script = `
    const [id, mongoose] = [require("hapax-id"), require("mongoose")];
    const setDefaultsOnInsert = require("mongoose/lib/helpers/setDefaultsOnInsert");
    const makers = Object.fromEntries(${JSON.stringify(MAKERS)}.map(([format, name]) => [format, id[name]]));
    Object.assign(makers, { pin: id.customNanoid("0123456789", 30), int63: id.localSnowflake({ worker: 1 }).nextSync });
    makers.typeid = require("hapax-id/typed").defineId("cus").create;
    const fields = Object.fromEntries(Object.entries(makers).map(([name, make]) => [name, { type: String, default: make }]));
    // Fields with the names of options must not be taken for them.
    const own = { ...fields, time: Date, size: Number };
    const Order = mongoose.model("Order", new mongoose.Schema({ ...own, line: new mongoose.Schema(own) }));
    const order = new Order({ time: 5, size: 2, line: { time: 5, size: 2 } });
    const { $setOnInsert } = setDefaultsOnInsert({}, Order.schema, {}, { upsert: true }, {}, Order.updateOne());
    order.validate().then(() => console.log(JSON.stringify([order, order.line, $setOnInsert])));`;
  const rows = JSON.parse(
    await output(process.execPath, ["--eval", script, "--input-type=commonjs"], { cwd: examples }),
  );
  for (const row of rows) {
    expect(row.pin).toMatch(/^\d{30}$/);
    expect(row.nanoid).toHaveLength(21);
    for (const format of [...MAKERS.map(([format]) => format), "typeid", "int63"]) {
      expect(formats.decode(row[format], format).unixMs ?? Date.now(), format).toBeGreaterThan(1e12);
    }
  }
  expect(rows).toHaveLength(3);
});
