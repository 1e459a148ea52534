// Adds a format to the built table, as a later release would. `node --import` loads it before the command.
import { inDecimal } from "../../dist/esm/formats/format.js";
import { timedReading } from "../../dist/esm/formats/reading.js";
import { FORMATS } from "../../dist/esm/formats/table.js";
import { invalidId } from "../../dist/esm/options.js";

const SHAPE = /^T\d{13}Z$/;
const write = (unixMs) => `T${String(unixMs).padStart(13, "0")}Z`;

FORMATS.stamp = {
  decode(id) {
    if (!SHAPE.test(id)) throw invalidId(id, "a stamp", "give 13 digits between T and Z.");
    return timedReading("stamp", Number(id.slice(1, -1)), {});
  },
  takes: ["time"],
  make: (at) => write(at?.time ?? Date.now()),
  recognition: { shape: SHAPE },
  order: {
    time: { format: "stamp", firstMs: 0, lastMs: 1e13 - 1 },
    tickMs: 1,
    lowest: write,
    greatest: write(1e13 - 1),
  },
  bitFields: ({ unixMs }) => [inDecimal("instant", 44, unixMs)],
  reveals: () => ["its maker's taste"],
};
