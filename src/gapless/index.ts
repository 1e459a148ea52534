// hapax-id/gapless: numbers that commit or roll back with the row that bears them.
import { invalidOption } from "../options.js";
import type { Handle } from "./adapters/index.js";
import type { GaplessSeries, ScopedGaplessSeries } from "./api.js";
import { audit } from "./audit.js";
import type { Call, IssueOptions } from "./calls.js";
import { configure, continueFrom } from "./configure.js";
import { Connection } from "./connection.js";
import { issue, issueMany } from "./numbering.js";
import { retireScope } from "./retire.js";
import type { PlacedCall } from "./rules.js";
import { checkScopeData } from "./scope-data.js";
import { type GaplessOptions, SETTINGS, Series } from "./series.js";
import { StoredScope } from "./stored.js";
import { exportScope, importScope } from "./transfer.js";
import { inTurn } from "./turns.js";

export type { CustomHandle } from "./adapters/index.js";
export type { GaplessSettings } from "./api.js";
export type { AuditFinding, AuditOptions } from "./audit.js";
export type { ConfigureOptions, ContinueOptions } from "./configure.js";
export { installGapless } from "./install.js";
export type { GaplessNumber } from "./numbering.js";
export type { ScopeData } from "./scope-data.js";
export type { GaplessOptions, GaplessSeries, IssueOptions, ScopedGaplessSeries };

const MAX_CALLS = 10_000;

/**
 * Declares a series. It does no I/O, and holds no connection.
 *
 * @example
 * const invoices = gapless("invoices", { pattern: "INV-{yyyy}-{seq:4+}", timeZone: "Europe/London", scoped: true });
 * const { text, isNew } = await invoices.issue(tx, { scope: shopId, key: paymentId }); // "INV-2026-0001"
 */
export function gapless(name: string, options: GaplessOptions & { scoped: true }): ScopedGaplessSeries;
export function gapless(name: string, options: GaplessOptions): GaplessSeries;
export function gapless(name: string, options: GaplessOptions): GaplessSeries {
  const series = new Series(name, options);
  const stored = (db: Handle, { scope }: Call): StoredScope => new StoredScope(new Connection(db), series, scope);

  /** Placing a call checks its time and parts before any statement. */
  function read(what: string, given: IssueOptions, own: string[], nowMs?: number): PlacedCall {
    const call = series.read(what, given, [...own, "time", "parts"], nowMs);
    return series.lastRules(call.scope).place(call);
  }

  return {
    name,
    async issue(tx, given = {}) {
      const call = read("issue", given, ["key"]);
      return inTurn(series, tx, (turn) => issue(turn, call));
    },
    async issueMany(tx, list) {
      if (!Array.isArray(list) || list.length > MAX_CALLS) {
        const fix = `give an array with the options of each number, and ${MAX_CALLS} at most.`;
        throw invalidOption("The list of issueMany", list, fix);
      }
      const nowMs = Date.now();
      const calls = Array.from(list, (given) => read("issueMany", given, ["key"], nowMs));
      return inTurn(series, tx, (turn) => issueMany(turn, calls));
    },
    async peek(db, given = {}) {
      const call = read("peek", given, []);
      const scope = stored(db, call);
      const { rules, place, slot } = (await scope.open()).place(call);
      series.checkNotSealed(call.scope, rules);
      const seq = rules.nextOf((await scope.counts(place))[0]);
      if (seq > rules.max) throw series.exhausted(place, rules);
      return { text: slot.write(seq), seq };
    },
    async continueFrom(tx, given) {
      const call = read("continueFrom", given, ["next", "reason"]);
      return inTurn(series, tx, (turn) => continueFrom(turn, call, given));
    },
    async configure(tx, given) {
      const call = series.read("configure", given, [...SETTINGS, "next", "parts", "reason"]);
      return inTurn(series, tx, (turn) => configure(turn, call, given));
    },
    async settings(db, given = {}) {
      const scope = stored(db, series.read("settings", given, []));
      const { settings, state } = await scope.open();
      return { ...settings, retired: !!state.seal, changes: await scope.changes() };
    },
    audit: async (db, given) => audit(new Connection(db), name, given),
    async retireScope(tx, given = {}) {
      const call = series.read("retireScope", given, ["undo", "erase", "reason"]);
      return inTurn(series, tx, (turn) => retireScope(turn, call, given));
    },
    exportScope: async (db, given = {}) => exportScope(stored(db, series.read("exportScope", given, []))),
    async importScope(tx, data) {
      checkScopeData(series, data);
      const { scope } = series.read("importScope", { scope: data.scope }, []);
      return inTurn(series, tx, (turn) => importScope(turn, scope, data));
    },
  };
}
