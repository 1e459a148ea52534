import { HapaxError } from "../errors.js";
import { show } from "../text.js";
import { type Json, tooNew } from "./record.js";

/** What the first use of a name pins. Its values are plain JSON: big integers are decimal text. */
export interface Definition {
  readonly kind: string;
  /** A secret that is made when the name is pinned. It is stored, and never shown. */
  readonly key?: string | undefined;
  readonly oldKeys?: unknown;
}

/** How the definitions of one kind of generator are made, read and compared. */
export interface DefinitionRules<Pinned extends Definition> {
  readonly kind: Pinned["kind"];
  /** Fills in the defaults. It throws INVALID_OPTION if the options do not go together. */
  complete(declared: Partial<Pinned>): Pinned;
  /** Only for a kind whose definitions have a key. */
  newKey?(random: () => number): string;
  /** Throws unless the JSON is a whole definition. */
  parse(json: Json): Pinned;
  /** The lowest in which no earlier release misreads the definition. Default 1. */
  formatOf?(definition: Pinned): 1 | 2 | 3;
  /** Compares two different values of one option. Without it, or on undefined, they do not match. */
  compare?(option: string, declared: Partial<Pinned>, pinned: Partial<Pinned>): Change | undefined;
}

/**
 * The pinned value stays for `same`, and grows to `wider`. It never becomes `narrower`, but a process can keep to that.
 * It has grown from one that is `outdated`, which only a running generator may still have.
 */
export type Change = "same" | "narrower" | "outdated" | { wider: unknown };

/** Said wherever another name is advised, since the advice is otherwise a way to a duplicate. */
export const NEW_NAME_WARNING = "A new name starts again, and can repeat the IDs of this one";

/**
 * The definition that results from declaring a name that already has one. Options left out adopt the pinned ones.
 * A generator that is already running also adopts what others have widened since it started.
 */
export function reconcile<Pinned extends Definition, Base extends Partial<Pinned>>(
  name: string,
  rules: DefinitionRules<Pinned>,
  pinned: Base,
  declared: Partial<Pinned>,
  isRunning = false,
): Base {
  const result: Record<string, unknown> = { ...pinned };
  const differences = new Map<string, string>();
  for (const [option, value] of Object.entries(declared)) {
    const old = result[option];
    // The old keys differ only if the key does, and must not be shown.
    if (value === undefined || option === "oldKeys" || isSame(value, old)) continue;
    if (old === undefined && pinned.kind !== undefined) {
      // A whole definition that lacks an option has it pinned at its default.
      if (!isDefault(rules, pinned, option, value))
        differences.set(option, `option ${option} is not set, and cannot be added`);
      continue;
    }
    const change = old === undefined ? { wider: value } : rules.compare?.(option, declared, pinned);
    if (typeof change === "object") result[option] = change.wider;
    else if (change === undefined || (change !== "same" && !isRunning)) {
      const rule = change ? ", and can only grow" : "";
      differences.set(
        option,
        option === "key" ? "key is another" : `${option} is ${describe(old)}, not ${describe(value)}${rule}`,
      );
    }
  }
  const [first] = differences.keys();
  if (first) throw mismatch(name, [...differences.values()].join("; "), first);
  return result as Base;
}

/** The options that were declared narrower than they are pinned. */
export function narrowerOf<Pinned extends Definition>(
  rules: DefinitionRules<Pinned>,
  pinned: Pinned,
  declared: Partial<Pinned>,
): Partial<Pinned> {
  const isNarrower = ([option, value]: [string, unknown]): boolean =>
    value !== undefined &&
    option in pinned &&
    !isSame(value, pinned[option as keyof Pinned]) &&
    rules.compare?.(option, declared, pinned) === "narrower";
  return Object.fromEntries(Object.entries(declared).filter(isNarrower)) as Partial<Pinned>;
}

function isDefault<Pinned extends Definition>(
  rules: DefinitionRules<Pinned>,
  pinned: Partial<Pinned>,
  option: string,
  value: unknown,
): boolean {
  try {
    return !(option in rules.complete({ ...pinned, [option]: value }));
  } catch {
    return false;
  }
}

/** An option that a later release has pinned is refused, and never passed over. */
export function parseDefinition<Pinned extends Definition>(rules: DefinitionRules<Pinned>, json: Json): Pinned {
  const definition = rules.parse(json);
  const unknown = Object.keys(json).find((option) => !(option in definition));
  if (unknown !== undefined) throw tooNew(`A definition has the option ${show(unknown)}`);
  return definition;
}

/** Every definition that is shown to a person or a caller goes through this. */
export function withoutKey<Pinned extends Definition>({ key: _key, oldKeys: _oldKeys, ...shown }: Pinned): Pinned {
  return shown as Pinned;
}

export function isSame(one: unknown, other: unknown): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

export function wrongKind(name: string, stored: string, wanted: string): HapaxError {
  return mismatch(name, `kind is ${stored}, not ${wanted}`, "kind", "Use it as that kind, or choose another name");
}

export function mismatch(
  name: string,
  difference: string,
  option?: string,
  advice = "Give what is stored, or leave the option out",
): HapaxError {
  const fix = `${advice}. ${NEW_NAME_WARNING}.`;
  return new HapaxError("DEFINITION_MISMATCH", `${show(name)} is already defined: its ${difference}. ${fix}`, {
    option,
  });
}

function describe(value: unknown): string {
  if (typeof value === "string" && /^[\d-]+$/.test(value)) return value;
  return show(typeof value === "object" ? JSON.stringify(value) : value);
}
