import { invalidOption, toBigInt } from "../../../options.js";
import { roomFrom } from "../../../records/block-source.js";
import { parseCountRecord, raiseRecord } from "../../../records/count-record.js";
import type { Records } from "../../../records/records.js";
import { show } from "../../../text.js";
import type { Kind } from "../kind.js";
import { loadCipher } from "./cipher.js";
import { boundsOf, CODE_OPTIONS, type CodeDefinition, codeRules, recordKey, withNewKey } from "./definition.js";
import { figuresOf, runningOutOfCodes } from "./issuer.js";
import { numberOf, readDigits, spell } from "./text.js";

export const code: Kind<CodeDefinition> = {
  summary: "short texts that show no count, for bookings and vouchers",
  options: CODE_OPTIONS,
  rules: codeRules,

  reader(definition) {
    const { prefix, alphabet, length, check, groups = [length + Number(check)] } = definition;
    const fields = (text: string): Record<string, string> => ({
      code: spell(definition, readDigits(definition, text)),
    });
    const shape = prefix + groups.map((size) => `[${alphabet}]{${size}}`).join("-");
    return { text: { fields, reveals: [], shape, isTelling: () => /[a-z].|.[a-z]/i.test(prefix) } };
  },

  ownedBy: (definition, { code: text }) => numberOf(definition, readDigits(definition, String(text))),

  async survey(records, name, { definition }, { share }) {
    const [next, bounds] = [await nextOf(records, name, definition), boundsOf(definition)];
    const room = roomFrom(next, bounds);
    return {
      next: String(next),
      ...figuresOf(room, definition, share),
      warning: runningOutOfCodes(room, bounds, share),
    };
  },

  recovery: (name, definition) => ({
    bounds: boundsOf(definition),
    keysAt: () => [recordKey(name, definition)],
    secret: { markKey: recordKey(name, definition), replace: (mark, random) => withNewKey(definition, mark, random) },
    // A raise above a code has a stricter guard of its own.
    aim: ({ to = 0 }) => ({
      floor: toBigInt("The position", to, 0n, boundsOf(definition).max),
      key: recordKey(name, definition),
    }),
  }),

  /** `to` is a position, which is how many codes are taken as used. */
  async raise(records, name, definition, { to, above }) {
    const floor =
      to === undefined
        ? await positionAfter(records, name, definition, String(above))
        : toBigInt("The position", to, 0n, boundsOf(definition).max);
    const next = await raiseRecord(records, recordKey(name, definition), floor);
    return { next: String(next), message: `${name} goes on from position ${next}.` };
  },
};

async function nextOf(records: Records, name: string, definition: CodeDefinition): Promise<bigint> {
  return (await records.read(recordKey(name, definition), parseCountRecord))?.data.next ?? 0n;
}

/** A mistyped code lies at a random position, and a raise to that would spend half of all codes for good. */
async function positionAfter(
  records: Records,
  name: string,
  definition: CodeDefinition,
  text: string,
): Promise<bigint> {
  const [cipher, digits] = [await loadCipher(definition), readDigits(definition, text)];
  const floor = cipher.isOld(digits) ? 0n : cipher.positionOf(digits) + 1n;
  const skipped = floor - (await records.run(() => nextOf(records, name, definition)));
  if (skipped * 100n <= boundsOf(definition).max) return floor;
  const problem = `that would skip ${skipped} codes, over a hundredth of all, so it may be mistyped or not be from ${show(name)}`;
  throw invalidOption("The code in use", text, `${problem}. If it is right, raise it to ${floor} with \`to\`.`);
}
