// Numbers with a Unix time in their top bits, whose makers have not said what the rest is. So they are only read.
import { invalidId } from "../options.js";
import { type Format, inDecimal } from "./format.js";
import { timedReading } from "./reading.js";
import { lostDigits } from "./spreadsheet.js";

interface Service {
  name: string;
  title: string;
  restBits: number;
  tickMs: number;
  /** When it began to write such IDs, roughly. */
  sinceMs: number;
  weight: number;
  links: readonly string[];
}

function formatOf({ name, title, restBits, tickMs, sinceMs, weight, links }: Service): Format {
  const shape = { test: (text: string) => /^\d{1,19}$/.test(text) && BigInt(text) >> 63n === 0n };
  return {
    decode(id) {
      if (!shape.test(id)) throw invalidId(id, `a ${title} ID`, lostDigits(id) ?? "give its digits, of up to 63 bits.");
      const rest = Number(BigInt.asUintN(restBits, BigInt(id)));
      return timedReading(name, Number(BigInt(id) >> BigInt(restBits)) * tickMs, { rest });
    },
    number: { shape, weight },
    sinceMs,
    signs: { links },
    whyUnordered: "it is read for its time alone",
    bitFields: ({ unixMs = 0, fields }) => [
      inDecimal("time", 63 - restBits, unixMs / tickMs),
      inDecimal("rest", restBits, fields.rest),
    ],
    precision: () => (tickMs === 1000 ? "the second" : undefined),
  };
}

export const TIKTOK = /* @__PURE__ */ formatOf({
  name: "tiktok",
  title: "TikTok",
  restBits: 32,
  tickMs: 1000,
  sinceMs: 1_388_534_400_000,
  weight: 0.5,
  links: ["tiktok.com/", "douyin.com/"],
});

export const LINKEDIN = /* @__PURE__ */ formatOf({
  name: "linkedin",
  title: "LinkedIn",
  restBits: 22,
  tickMs: 1,
  sinceMs: 1_325_376_000_000,
  weight: 0.3,
  links: ["linkedin.com/", "urn:li:"],
});
