import { HapaxError } from "../../../errors.js";
import { Pattern } from "../../../patterns/index.js";
import type { Bounds } from "../../../records/block-source.js";
import { parseCountRecord, raiseRecord } from "../../../records/count-record.js";
import { keys } from "../../../records/record.js";
import { ownFrom, shareFor } from "../../../records/share.js";
import { raiseAllScopes, subjectOf } from "../counting/scopes.js";
import type { Kind } from "../kind.js";
import { keyPrefix, readKey, SERIAL_OPTIONS, type SerialDefinition, serialRules } from "./definition.js";
import { SerialIssuer } from "./issuer.js";

const UNKNOWN_TEXTS =
  "A serial's period, part or scope that neither the store nor the snapshot has starts again from its first number. Raise each with `hapax raise NAME --above`.";

/** Whether only the clock decides which of its counts is in use. */
function hasOneAtATime({ scoped, parts }: SerialDefinition): boolean {
  return !scoped && Object.keys(parts).length === 0;
}

function boundsOf({ start, max }: Pattern): Bounds {
  return { start: BigInt(start), step: 1n, max: BigInt(max) };
}

export const serial: Kind<SerialDefinition> = {
  summary: "numbers for people, from a pattern",
  options: SERIAL_OPTIONS,
  rules: serialRules,
  open: (name, context) => new SerialIssuer(name, context),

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
    if (!hasOneAtATime(definition)) return {};
    const pattern = new Pattern(definition);
    const key = keyPrefix(name) + pattern.slot({}, await records.now()).counterText;
    const { next, room } = ownFrom(
      (await records.read(key, parseCountRecord))?.data.next ?? 0n,
      boundsOf(pattern),
      share,
    );
    return { next: String(next), roomLeft: String(room) };
  },

  async *counts(records, name, definition, scope) {
    for await (const [key, { data }] of records.each(keyPrefix(name, scope), parseCountRecord)) {
      const counter = readKey(key.slice(keyPrefix(name).length), definition);
      yield { scope: counter.scope as string, text: counter.text, next: String(data.next) };
    }
  },

  recovery(name, definition) {
    const pattern = new Pattern(definition);
    return {
      bounds: boundsOf(pattern),
      keysAt: (nowMs) => (hasOneAtATime(definition) ? [keyPrefix(name) + pattern.slot({}, nowMs).counterText] : []),
      aim({ above, scope, allScopes }) {
        if (above === undefined) return { floor: 0n };
        const { text, seq } = pattern.parse(String(above));
        const key = allScopes ? undefined : keyPrefix(name, scope) + pattern.counterTextOf(text);
        return { floor: BigInt(seq) + 1n, key };
      },
      uncovered: hasOneAtATime(definition) && !pattern.hasDate ? undefined : UNKNOWN_TEXTS,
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
