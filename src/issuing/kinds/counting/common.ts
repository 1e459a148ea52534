// What the kinds that count have in common.
import { toBigInt, toChoice } from "../../../options.js";
import type { Block } from "../../../records/block.js";
import { FORMS, type Form } from "../../run.js";
import type { Batch, RaiseTarget } from "../kind.js";
import type { OptionSpec } from "../options.js";
import { BlockBuffer } from "./buffer.js";

export type NumberAs = keyof typeof FORMS;

export const MAX_VALUE = 0xffff_ffff_ffff_ffff_ffff_ffff_ffff_ffffn;

export const ORDER_OPTION: OptionSpec = {
  name: "order",
  role: "pinned",
  type: "choice",
  choices: ["blocks", "strict"],
  help: "strict makes numbers rise across all processes",
  usual: "blocks",
};

export const AS_OPTION: OptionSpec = {
  name: "as",
  role: "form",
  type: "choice",
  choices: ["string", "bigint", "number"],
  help: "the type of a number",
  usual: "string",
};

export function numberForm<Id>(as: NumberAs = "string"): Form<Id> {
  return FORMS[toChoice("as", as, ["string", "bigint", "number"])] as Form<Id>;
}

/** The lowest number that a raise leaves. */
export function floorOf({ to, above }: RaiseTarget): bigint {
  return to === undefined
    ? toBigInt("The ID in use", above, 0n, MAX_VALUE) + 1n
    : toBigInt("The floor", to, 0n, MAX_VALUE);
}

/** With `write`, the slices are texts. */
export function batchOf(blocks: Block[], write?: Form<string>): Batch {
  const buffer = new BlockBuffer();
  for (const block of blocks) buffer.add(block);
  return (limit) => (write ? buffer.take(Math.min(limit, buffer.inHand), write) : buffer.cut(limit));
}
