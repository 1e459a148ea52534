// A series as this process declares it, and the rules that it last saw for each scope. It does no I/O.
import { sha256 } from "@noble/hashes/sha2";
import { bytesToHex } from "@noble/hashes/utils";
import { HapaxError } from "../errors.js";
import { checkOptionNames, invalidOption, refusal, toInteger } from "../options.js";
import { checkLikelySlips, Pattern, type PatternOptions } from "../patterns/index.js";
import { show } from "../text.js";
import { type Call, type IssueOptions, readText } from "./calls.js";
import { checkDefinition, definitionOf, keepsFiscalYear, readJson } from "./definition.js";
import { type Place, plain, Rules, type Settings, type State } from "./rules.js";
import { MAX_KEY_BYTES, MAX_SCOPE_BYTES } from "./tables.js";

export interface GaplessOptions extends PatternOptions {
  /** Such as `"INV-{yyyy}-{seq:4+}"`. It may be changed later, and keeps the count. */
  pattern: string;
  /** The last number of each count. Default: the last that fits the pattern. */
  max?: number | undefined;
  /**
   * `true` refuses a call whose scope is missing or `undefined`, `false` one with a scope, and `"optional"` neither.
   * Default: the series' first number decides.
   */
  scoped?: boolean | "optional" | undefined;
}

export const SETTINGS = ["pattern", "timeZone", "reset", "fiscalYearStart", "start", "max"] as const;

/** A scope that has been forgotten costs its next call a look at its state. */
const MAX_REMEMBERED = 10_000;

type Given = { [Name in keyof Settings]?: unknown };

export class Series {
  readonly name: string;
  readonly options: GaplessOptions;
  /** What its first use pins. */
  readonly definition: string;
  /** Whether a call has found the tables, in a format that this release knows. */
  hasSeenTables = false;
  readonly #defaults: Rules;
  readonly #remembered = new Map<string, Rules>();

  constructor(name: string, options: GaplessOptions) {
    if (typeof name !== "string" || !/^[A-Za-z0-9_.:-]{1,128}$/.test(name)) {
      throw invalidOption("The name", name, "use 1 to 128 letters, digits, or any of _ . : -");
    }
    checkOptionNames("gapless", options, [...SETTINGS, "parts", "check", "scoped"]);
    if (![undefined, true, false, "optional"].includes(options.scoped)) {
      throw invalidOption("scoped", options.scoped, 'give true or false, or "optional" for both kinds of call.');
    }
    [this.name, this.options] = [name, { ...options }];
    const pattern = new Pattern(options);
    checkLikelySlips(options.pattern);
    this.definition = definitionOf(pattern);
    this.#defaults = new Rules(pattern, settingsOf(pattern, options), { changes: 0 }, this.definition);
  }

  /** Checks a call's options, as far as they do not depend on the scope's settings. */
  read(what: string, given: IssueOptions, names: readonly string[], nowMs = Date.now()): Call {
    checkOptionNames(what, given, ["scope", ...names]);
    // A promise, a Map or a Date has no keys, and would take a number for good with no scope and no key.
    const type = Object.prototype.toString.call(given).slice("[object ".length, -1);
    if (type !== "Object") {
      const fix = type === "Promise" ? "Await it first." : "Give an object, such as { scope, key, time }.";
      throw refusal(`The options argument of ${what} is of the type ${type}. ${fix}`);
    }
    const { scoped } = this.options;
    if (scoped === (given.scope === undefined)) throw this.#wrongKind(given.scope, `has scoped: ${scoped}`);
    const scope = readText("scope", given.scope, MAX_SCOPE_BYTES) ?? "";
    return { scope, key: readText("key", given.key, MAX_KEY_BYTES), time: given.time, parts: given.parts, nowMs };
  }

  /** For a series that leaves `scoped` out. `used` holds true if it has numbers with a scope, and false if with none. */
  checkKinds(scopes: string[], used: Set<boolean>): void {
    if (used.size === 2) return;
    const [isScoped = scopes[0] !== ""] = used;
    const odd = scopes.find((scope) => (scope !== "") !== isScoped);
    if (odd === undefined) return;
    const problem = `has numbers only ${isScoped ? "with" : "without"} a scope, and is not declared with scoped: "optional"`;
    throw this.#wrongKind(odd || undefined, problem);
  }

  /** A guess, which a counter's token confirms or refutes. */
  lastRules(scope: string): Rules {
    return this.#remembered.get(scope) ?? this.#defaults;
  }

  /** The rules that follow from what is stored. `pinned` and `stateText` are empty where nothing is. */
  rulesOf(scope: string, pinned: string, stateText: string): Rules {
    const base = this.#baseOf(pinned);
    const token = stateText
      ? bytesToHex(sha256(new TextEncoder().encode(base.token + stateText))).slice(0, 32)
      : base.token;
    if (this.lastRules(scope).token === token) return this.lastRules(scope);
    const state = stateText ? readJson<State>(`The state of ${this.describe({ scope })}`, stateText) : base.state;
    const rules = new Rules(
      state.settings ? this.patternOf(state.settings) : base.pattern,
      state.settings ?? base.settings,
      state,
      token,
    );
    if (this.#remembered.size >= MAX_REMEMBERED)
      this.#remembered.delete(this.#remembered.keys().next().value as string);
    this.#remembered.set(scope, rules);
    return rules;
  }

  /** A check scheme or a fiscal year that the pattern has no use for is kept for a later one. */
  patternOf({ pattern, timeZone, reset, fiscalYearStart, start }: Given): Pattern {
    const isFiscal = reset === "fiscal-year" || /\{fy(\+1)?\}/i.test(String(pattern));
    const check = String(pattern).includes("{check}") ? this.options.check : undefined;
    const options = { pattern, timeZone, reset, start, check, parts: this.options.parts };
    return new Pattern({ ...options, ...(isFiscal && { fiscalYearStart }) } as PatternOptions);
  }

  /** For a question that has the same answer whatever the parts. */
  withAnyParts(call: Call): Call {
    const rules = Object.entries(this.options.parts ?? {}) as [string, { values?: string[]; width?: number }][];
    const parts = rules.map(([name, { values, width = 1 }]) => [name, values?.[0] ?? "0".repeat(width)]);
    return { ...call, parts: Object.fromEntries(parts) };
  }

  describe({ scope, period, parts }: Partial<Place>): string {
    const details = [scope && `scope ${show(scope)}`, period && `from ${period}`, parts].filter(Boolean).join(", ");
    return `the series ${show(this.name)}${details && ` (${details})`}`;
  }

  checkNotSealed(scope: string, { state: { seal } }: Rules): void {
    if (!seal) return;
    const fix =
      seal === "retired"
        ? "If it has not moved elsewhere, retireScope with undo: true lifts that"
        : "Only importScope brings it back";
    throw new HapaxError(
      "SEALED",
      `No number is issued in ${this.describe({ scope })}, which has been ${seal}. ${fix}.`,
    );
  }

  exhausted(place: Place, { max, pattern }: Rules): HapaxError {
    const why =
      max < pattern.max
        ? "its max. Raise that"
        : `the last number that fits. Widen {seq}, as in {seq:${pattern.width}+}`;
    return new HapaxError("EXHAUSTED", `The count of ${this.describe(place)} has reached ${max}, ${why}.`);
  }

  #baseOf(pinned: string): Rules {
    let base = this.#defaults;
    if (keepsFiscalYear(base.pattern, pinned)) {
      const pattern = new Pattern({ ...this.options, reset: "fiscal-year" });
      base = new Rules(pattern, settingsOf(pattern, this.options), base.state, definitionOf(pattern));
    }
    if (pinned && pinned !== base.token) checkDefinition(this.name, base.token, pinned);
    return base;
  }

  #wrongKind(scope: unknown, problem: string): HapaxError {
    const fix = scope === undefined ? 'Say whose number it is, as in { scope: "shop-1" }.' : "Leave the scope out.";
    return invalidOption("scope", scope, `the series "${this.name}" ${problem}. ${fix}`);
  }
}

/** The options that made a pattern, with the period that it implies. */
export function settingsOf({ definition, reset, start }: Pattern, given: Given): Settings {
  const { timeZone, fiscalYearStart } = given as Settings;
  const max = given.max === undefined ? undefined : toInteger("max", given.max, start, Number.MAX_SAFE_INTEGER);
  return plain<Settings>({ pattern: definition.pattern, timeZone, reset, fiscalYearStart, start, max });
}
