import { HapaxError } from "../../../errors.js";
import { Pattern } from "../../../patterns/index.js";
import type { Bounds } from "../../../records/block-source.js";
import { parseCountRecord, raiseRecord } from "../../../records/count-record.js";
import { keys } from "../../../records/record.js";
import { ownFrom, shareFor } from "../../../records/share.js";
import { raiseAllScopes, shownCount, subjectOf } from "../counting/scopes.js";
import type { Kind } from "../kind.js";
import {
  howToWiden,
  keyPrefix,
  readKey,
  SERIAL_OPTIONS,
  type SerialDefinition,
  serialRules,
  whoseCount,
} from "./definition.js";

const UNKNOWN_TEXTS =
  "A serial's period, part or scope that neither the store nor the snapshot has starts again from its first number. Raise each with `hapax raise NAME --above`.";

/** The key of the count that is in use, if only the clock decides that. */
function presentKey(name: string, definition: SerialDefinition, nowMs: number): string | undefined {
  const count = definition.scoped ? undefined : new Pattern(definition).countAt(nowMs);
  return count && keyPrefix(name) + count.counterText;
}

function runningOut(name: string, definition: SerialDefinition, key: string, next: bigint): string | undefined {
  const { start, max } = boundsOf(new Pattern(definition));
  if ((max + 1n - next) * 10n >= max + 1n - start) return undefined;
  const reached = next > max ? max : next - 1n;
  return `has reached ${reached} of ${max} for ${whoseCount(name, key, definition)}.${howToWiden(definition)}`;
}

function boundsOf({ start, max }: Pattern): Bounds {
  return { start: BigInt(start), step: 1n, max: BigInt(max) };
}

export const serial: Kind<SerialDefinition> = {
  summary: "numbers for people, from a pattern",
  options: SERIAL_OPTIONS,
  rules: serialRules,

  /** A serial's date is a place in a calendar and not an instant, so a reading has no time. */
  reader(definition) {
    const pattern = new Pattern(definition);
    const fields = (text: string): Record<string, string | number> => {
      const { date, parts, seq, check } = pattern.parse(text);
      return { ...date, ...parts, seq, ...(check !== undefined && { check }) };
    };
    const reveals = [
      ...(pattern.hasDate ? ["the date it was made"] : []),
      "a count: about how many came before it with the same text around the number",
    ];
    const isTelling = (): boolean => /[a-z]/i.test(definition.pattern.replace(/\{.*?\}/g, ""));
    return { text: { fields, reveals, shape: pattern.shape, isTelling } };
  },

  ownedBy: (_, { seq }) => BigInt(seq as number),

  async survey(records, name, { definition }, { share }) {
    const key = presentKey(name, definition, await records.now());
    if (key === undefined) return {};
    const stored = (await records.read(key, parseCountRecord))?.data.next ?? 0n;
    const { next, room } = ownFrom(stored, boundsOf(new Pattern(definition)), share);
    return { next: String(next), roomLeft: String(room), warning: runningOut(name, definition, key, next) };
  },

  /** Of the present period's counts, the one that has gone furthest. */
  async examine(records, name, definition) {
    const nowMs = await records.run(() => records.now());
    if (!howToWiden(definition) || presentKey(name, definition, nowMs) !== undefined) return undefined;
    const isPresent = new Pattern(definition).countsAt(nowMs);
    let furthest = { key: "", next: 0n };
    for await (const [key, { data, seal }] of records.each(keyPrefix(name), parseCountRecord)) {
      const { text } = readKey(key.slice(keyPrefix(name).length), definition);
      if (data.next > furthest.next && !seal && isPresent(text)) furthest = { key, next: data.next };
    }
    return runningOut(name, definition, furthest.key, furthest.next);
  },

  async *counts(records, name, definition, scope) {
    for await (const [key, found] of records.each(keyPrefix(name, scope), parseCountRecord)) {
      const counter = readKey(key.slice(keyPrefix(name).length), definition);
      yield { scope: counter.scope as string, text: counter.text, ...shownCount(found) };
    }
  },

  recovery(name, definition) {
    const pattern = new Pattern(definition);
    return {
      bounds: boundsOf(pattern),
      keysAt: (nowMs) => [presentKey(name, definition, nowMs) ?? []].flat(),
      aim({ above, scope, allScopes }) {
        if (above === undefined) return { floor: 0n };
        const { text, seq } = pattern.parse(String(above));
        const key = allScopes ? undefined : keyPrefix(name, scope) + pattern.counterTextOf(text);
        return { floor: BigInt(seq) + 1n, key };
      },
      uncovered: !pattern.hasDate && presentKey(name, definition, 0) !== undefined ? undefined : UNKNOWN_TEXTS,
    };
  },

  /** Moves the count of one serial's text past that serial. */
  async raise(records, name, definition, { above, scope, allScopes }) {
    if (above === undefined) {
      throw new HapaxError(
        "INVALID_OPTION",
        `${name} counts apart for each date and set of parts. Give the last serial in use with \`above\`.`,
      );
    }
    const pattern = new Pattern(definition);
    const { text, seq } = pattern.parse(String(above));
    const [counterText, floor] = [pattern.counterTextOf(text), BigInt(seq) + 1n];
    if (allScopes) {
      return raiseAllScopes(
        records,
        name,
        keyPrefix(name),
        (each) => keys.serial(name, `${each}/${counterText}`),
        floor,
      );
    }
    const mark = await raiseRecord(records, keyPrefix(name, scope) + counterText, floor);
    const { next } = ownFrom(mark, boundsOf(pattern), shareFor(records.space.share, scope));
    return { next: String(next), message: `${subjectOf(name, scope)} goes on from ${next}.` };
  },
};
