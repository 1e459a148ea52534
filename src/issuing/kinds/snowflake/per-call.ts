// Fields that each call fills, such as a shard. Tick, worker and sequence are unique without them.
import { HapaxError } from "../../../errors.js";
import { type Field, fieldValue, type Layout, layoutName } from "../../../formats/layout.js";
import { type BigInput, checkOptionNames, invalidOption, toInteger } from "../../../options.js";
import { show } from "../../../text.js";

export type FieldValues = Readonly<Record<string, BigInput>>;

/** Gives what a call's values add to an ID. It throws unless they are exactly those that the definition asks for. */
export type OffsetOf = (values: FieldValues | undefined) => number;

/** An offset is a plain number. */
const MAX_TOP_BIT = 53;

/** The names as they are pinned. */
export function normalizePerCall(names: readonly string[]): string[] {
  if (Array.isArray(names) && names.every((name) => typeof name === "string")) return [...new Set(names)].sort();
  throw invalidOption("perCall", names, 'give a list of the layout\'s fields, such as ["shard"].');
}

export function perCallFields(layout: Layout, names: readonly string[]): Field[] {
  return names.map((name) => {
    const refuse = (fix: string): HapaxError => invalidOption(["A field of perCall", "perCall"], name, fix);
    const field = layout.extras.find((each) => each.name === name);
    if (layout.worker?.name === name) {
      throw refuse(
        `it is the worker of the layout. Add a field named worker, as in time:41,worker:6,sequence:8,${name}:8.`,
      );
    }
    if (!field || layout.preset === "uniqueid") {
      throw refuse(`the layout ${layoutName(layout)} has no such field beside its time, worker and sequence.`);
    }
    if (field.shift > layout.time.shift) throw refuse("put it after time, or IDs would not rise with time.");
    if (field.shift + field.bits > MAX_TOP_BIT)
      throw refuse(`put it within the last ${MAX_TOP_BIT} bits of the layout.`);
    return field;
  });
}

/** The values of the other extra fields. Each set of them has workers of its own. */
export function fixedFields(layout: Layout, bits: bigint, perCall: readonly string[] = []): Record<string, string> {
  const fixed = layout.extras.filter(({ name }) => !perCall.includes(name));
  return Object.fromEntries(fixed.map((field) => [field.name, String(fieldValue(field, bits))]));
}

export function offsetsFor(generator: string, layout: Layout, names: readonly string[] = []): OffsetOf {
  const fields = perCallFields(layout, names).map(({ name, bits, shift }) => ({
    name,
    max: 2 ** bits - 1,
    weight: 2 ** shift,
  }));
  const checked: OffsetOf = (values) => {
    if (fields.length === 0 && values !== undefined) {
      const fix =
        "Its fields are fixed where it is declared. A name that is created with perCall takes them with each call.";
      throw new HapaxError("INVALID_OPTION", `A call of ${show(generator)} has no option "fields". ${fix}`);
    }
    if (values !== undefined) checkOptionNames("fields", values, names);
    let offset = 0;
    for (const { name, max, weight } of fields) {
      const value = values?.[name];
      if (value === undefined) {
        const fix = `give it with each call, as in next({ fields: { ${name}: 0 } }).`;
        throw invalidOption([`The field ${name}`, `fields.${name}`], value, fix);
      }
      offset += weight * toInteger([`The field ${name}`, `fields.${name}`], value, 0, max);
    }
    return offset;
  };
  if (fields.length === 0) return checked;
  // The hot path: every field is given as a small number, and nothing else is.
  return (values) => {
    let offset = 0;
    let given = 0;
    for (const name in values) {
      const value = values[name];
      const field = fields[name === names[given] ? given : names.indexOf(name)];
      if (!field || typeof value !== "number" || value >>> 0 !== value || value > field.max) return checked(values);
      offset += field.weight * value;
      given++;
    }
    return given === fields.length ? offset : checked(values);
  };
}
