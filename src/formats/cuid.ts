//   c | Unix ms 8 | counter 4 | fingerprint 4 | random 8,   in digits of base 36

import { invalidId } from "../options.js";
import type { Format } from "./format.js";
import { REVEALED_COUNT } from "./objectid.js";
import { type TimedReading, timedReading } from "./reading.js";

const DIGITS = /^c[0-9a-z]{24}$/;

function decodeCuid(id: string): TimedReading {
  if (!DIGITS.test(id)) throw invalidId(id, "a CUID", "give a c, and then 24 of a to z and 0 to 9.");
  const fields = { counter: Number.parseInt(id.slice(9, 13), 36), fingerprint: id.slice(13, 17), random: id.slice(17) };
  return timedReading("cuid", Number.parseInt(id.slice(1, 9), 36), fields);
}

export const CUID: Format = {
  decode: decodeCuid,
  whyUnmade: "is only read, since its author has withdrawn it. Ask for cuid2.",
  recognition: { shape: DIGITS },
  sinceMs: 1_325_376_000_000,
  order: {
    time: { format: "cuid", firstMs: 0, lastMs: 2_821_109_907_455 },
    tickMs: 1,
    lowest: (unixMs) => `c${unixMs.toString(36).padStart(8, "0")}`.padEnd(25, "0"),
    greatest: "czzzzzzzzzzzzzzzzzzzzzzzz",
  },
  reveals: ({ fingerprint }) => [`which IDs one process made (${fingerprint})`, REVEALED_COUNT],
};
