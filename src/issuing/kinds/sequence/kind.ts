import { invalidOption } from "../../../options.js";
import { roundUp } from "../../../records/block-source.js";
import { parseCountRecord, raiseRecord } from "../../../records/count-record.js";
import { STORE_COUNTER } from "../../../records/counter.js";
import { keys } from "../../../records/record.js";
import { ownBounds, ownFrom, shareFor } from "../../../records/share.js";
import { show } from "../../../text.js";
import { floorOf } from "../counting/common.js";
import { decodeScope, encodeScope, raiseAllScopes, shownCount, subjectOf, UNKNOWN_SCOPES } from "../counting/scopes.js";
import type { Kind } from "../kind.js";
import { boundsOf, SEQUENCE_OPTIONS, type SequenceDefinition, sequenceRules } from "./definition.js";
import { needsCounter, runningOutOfRoom, scopeKey } from "./issuer.js";

export const sequence: Kind<SequenceDefinition> = {
  summary: "small numbers that count up",
  options: SEQUENCE_OPTIONS,
  rules: sequenceRules,
  fixed: { counter: STORE_COUNTER },

  async survey(records, name, { definition }, { scope, share: whole }) {
    if (definition.counter !== STORE_COUNTER || (definition.scoped && scope === undefined)) return {};
    const [bounds, share] = [boundsOf(definition), shareFor(whole, scope)];
    const mark = (await records.read(keyOf(name, scope), parseCountRecord))?.data.next ?? bounds.start;
    const { next, room } = ownFrom(mark, bounds, share);
    return {
      next: String(next),
      roomLeft: String(room),
      warning: runningOutOfRoom(name, room, ownBounds(bounds, share)),
    };
  },

  async *counts(records, name, { start }, scope) {
    const prefix = scopeKey(name, "");
    if (scope !== undefined) {
      const found = await records.read(keyOf(name, scope), parseCountRecord);
      return yield { scope, ...(found ? shownCount(found) : { next: start }) };
    }
    for await (const [key, found] of records.each(prefix, parseCountRecord)) {
      yield { scope: decodeScope(key.slice(prefix.length)), ...shownCount(found) };
    }
  },

  recovery(name, definition) {
    const { counter: identity, scoped } = definition;
    if (identity !== STORE_COUNTER) {
      const uncovered = "A counter is not in the store. If its own server lost writes, move it there.";
      return { counter: { identity, withIdentity: (counter) => ({ ...definition, counter }) }, uncovered };
    }
    return {
      bounds: boundsOf(definition),
      keysAt: () => (scoped ? [] : [keys.sequence(name)]),
      aim: (target) => ({ floor: floorOf(target), key: target.allScopes ? undefined : keyOf(name, target.scope) }),
      uncovered: scoped ? UNKNOWN_SCOPES : undefined,
    };
  },

  async raise(records, name, definition, target) {
    if (definition.counter !== STORE_COUNTER) {
      throw needsCounter(name, definition, "Move the counter with its database's own commands.");
    }
    const [floor, bounds] = [floorOf(target), boundsOf(definition)];
    const rounded = roundUp(floor, bounds);
    if (rounded > bounds.max) {
      throw invalidOption(
        "The floor",
        floor,
        `${show(name)} would have no number left. Keep it within its max, ${bounds.max}.`,
      );
    }
    const { scope, allScopes } = target;
    if (allScopes) return raiseAllScopes(records, name, scopeKey(name, ""), (each) => scopeKey(name, each), rounded);
    const mark = await raiseRecord(records, keyOf(name, scope), rounded);
    const { next } = ownFrom(mark, bounds, shareFor(records.space.share, scope));
    return { next: String(next), message: `${subjectOf(name, scope)} goes on from ${next}.` };
  },
};

function keyOf(name: string, scope: string | undefined): string {
  return scope === undefined ? keys.sequence(name) : scopeKey(name, encodeScope(scope));
}
