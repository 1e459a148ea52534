// hapax-id/gapless: numbers that commit or roll back with the row that bears them.
import { HapaxError } from "../errors.js";
import { checkOptionNames, invalidOption, toInteger } from "../options.js";
import { checkLikelySlips, Pattern, type PatternOptions } from "../patterns/index.js";
import type { CustomHandle, Handle } from "./adapters/index.js";
import { type AuditFinding, type AuditOptions, audit } from "./audit.js";
import { type Call, type IssueOptions, readCall } from "./calls.js";
import { Connection } from "./connection.js";
import { type GaplessNumber, Numbering } from "./numbering.js";

export { installGapless } from "./tables.js";
export type { AuditFinding, AuditOptions, CustomHandle, GaplessNumber, IssueOptions };

export interface GaplessOptions extends PatternOptions {
  /** Such as `"INV-{yyyy}-{seq:4+}"`. It may be changed later, and keeps the count. */
  pattern: string;
  /** `true` refuses a call whose scope is missing or `undefined`, and `false` one with a scope. Default: both are taken. */
  scoped?: boolean | undefined;
}

export interface ContinueOptions extends Omit<IssueOptions, "key"> {
  /** The count's first number, such as 1043 after your invoice 1042. */
  next: number | bigint | string;
}

export interface GaplessSeries {
  readonly name: string;
  /** Takes the next number in `tx`. Other transactions wait for that count until `tx` ends, so call it late. */
  issue(tx: Handle, options?: IssueOptions): Promise<GaplessNumber>;
  /** Takes up to 10,000 numbers, all or none, in the order given. It locks their counters in a fixed order. */
  issueMany(tx: Handle, calls: readonly IssueOptions[]): Promise<GaplessNumber[]>;
  /** Sets where a count that has no number yet begins. */
  continueFrom(tx: Handle, options: ContinueOptions): Promise<void>;
  /** Compares a table with the ledger. An empty list means that all is well. */
  audit(db: Handle, options: AuditOptions): Promise<AuditFinding[]>;
}

const OPTIONS = ["pattern", "timeZone", "start", "reset", "fiscalYearStart", "parts", "check", "scoped"];
const MAX_CALLS = 10_000;

/**
 * Declares a series. It does no I/O, and holds no connection.
 *
 * @example
 * const invoices = gapless("invoices", { pattern: "INV-{yyyy}-{seq:4+}", timeZone: "Europe/London", scoped: true });
 * const { text, isNew } = await invoices.issue(tx, { scope: shopId, key: paymentId }); // "INV-2026-0001"
 */
export function gapless(name: string, options: GaplessOptions): GaplessSeries {
  if (typeof name !== "string" || !/^[A-Za-z0-9_.:-]{1,128}$/.test(name)) {
    throw invalidOption("The name", name, "use 1 to 128 letters, digits, or any of _ . : -");
  }
  checkOptionNames("gapless", options, OPTIONS);
  const { scoped } = options;
  if (scoped !== undefined && typeof scoped !== "boolean") throw invalidOption("scoped", scoped, "give true or false.");
  const pattern = new Pattern(options);
  checkLikelySlips(options.pattern);
  const numbering = new Numbering(name, pattern);

  function read(what: string, given: IssueOptions, own: "key" | "next", nowMs = Date.now()): Call {
    checkOptionNames(what, given, ["scope", own, "time", "parts"]);
    // A promise, a Map or a Date has no keys, and would take a number for good with no scope and no key.
    const type = Object.prototype.toString.call(given).slice("[object ".length, -1);
    if (type !== "Object") {
      const fix = type === "Promise" ? "Await it first." : "Give an object, such as { scope, key, time }.";
      throw new HapaxError("INVALID_OPTION", `The options argument of ${what} is of the type ${type}. ${fix}`);
    }
    if (scoped === (given.scope === undefined)) {
      const fix = scoped ? 'Say whose number it is, as in { scope: "shop-1" }.' : "Leave the scope out.";
      throw invalidOption("scope", given.scope, `the series "${name}" has scoped: ${scoped}. ${fix}`);
    }
    return readCall(pattern, given, nowMs);
  }

  return {
    name,
    issue: async (tx, given = {}) => numbering.issue(tx, read("issue", given, "key")),
    async issueMany(tx, calls) {
      if (!Array.isArray(calls) || calls.length > MAX_CALLS) {
        const fix = `give an array with the options of each number, and ${MAX_CALLS} at most.`;
        throw invalidOption("The list of issueMany", calls, fix);
      }
      const nowMs = Date.now();
      const checked = Array.from(calls, (given) => read("issueMany", given, "key", nowMs));
      return numbering.issueMany(tx, checked);
    },
    async continueFrom(tx, given) {
      const call = read("continueFrom", given, "next");
      return numbering.continueFrom(tx, call, toInteger("next", given.next, pattern.start, pattern.max));
    },
    audit: async (db, given) => audit(new Connection(db), name, given),
  };
}
