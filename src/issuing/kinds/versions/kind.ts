import { invalidOption } from "../../../options.js";
import { raiseRecord } from "../../../records/count-record.js";
import { keys } from "../../../records/record.js";
import { floorOf } from "../counting/common.js";
import type { Kind } from "../kind.js";
import { MAX_VERSION, VERSIONS_OPTIONS, type VersionsDefinition, versionsRules } from "./definition.js";

export const versions: Kind<VersionsDefinition> = {
  summary: "a rising number for each key",
  options: VERSIONS_OPTIONS,
  rules: versionsRules,
  fixed: { hash: "fnv1a" },

  recovery: (name, { sections }) => ({
    bounds: { start: 1n, step: 1n, max: MAX_VERSION },
    keysAt: () => Array.from({ length: sections }, (_, section) => keys.section(name, section)),
    aim: (target) => ({ floor: floorOf(target) }),
  }),

  async raise(records, name, { sections }, target) {
    const floor = floorOf(target);
    if (floor < 1n || floor > MAX_VERSION) throw invalidOption("The floor", floor, `give 1 to ${MAX_VERSION}.`);
    const raiseSection = (_: unknown, section: number): Promise<bigint> =>
      raiseRecord(records, keys.section(name, section), floor);
    await Promise.all(Array.from({ length: sections }, raiseSection));
    return { next: String(floor), message: `${name} goes on from ${floor} or above.` };
  },
};
