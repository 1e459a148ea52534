// What a migration is to make, with every option checked.
import { HapaxError } from "../errors.js";
import { encodeExtras, type Layout, layoutName } from "../formats/layout.js";
import { layoutOf, Registry, type SnowflakeDefinition } from "../issuing/index.js";
import { invalidOption } from "../options.js";
import { keys } from "../records/record.js";
import { HELD_BY_DATABASE } from "../records/share.js";
import { keyPrefix } from "../stores/shared/prefix.js";
import { memoryStore } from "../testing/memory-store.js";
import { show } from "../text.js";

/** The others are the options that a snowflake pins. */
export interface SqlOptions {
  prefix?: string | undefined;
  /** What the functions' names begin with. Default: the generator's name. */
  function?: string | undefined;
  fields?: Record<string, string> | undefined;
  workers?: string | undefined;
  perCall?: unknown;
}

export interface Plan {
  readonly name: string;
  readonly definition: SnowflakeDefinition;
  /** If not, the stored range is adopted. */
  readonly declaresWorkers: boolean;
  readonly layout: Layout;
  readonly extraBits: bigint;
  /** Such as `hapax.app`. The name of every function and sequence is this and a suffix. */
  readonly stem: string;
  /** The label in the worker's record. */
  readonly holder: string;
  /** With the store's prefix. */
  readonly keys: { readonly space: string; readonly definition: string; readonly workers: string };
}

/** PostgreSQL cuts a name at 63 bytes, and the longest suffix is `_first_at`. */
const PLAIN_NAME = /^[a-z_][a-z0-9_]{0,53}$/;
const BIGINT_BITS = 63;

export async function planOf(name: string, options: SqlOptions): Promise<Plan> {
  const { prefix, function: base, fields, ...pinned } = options;
  if (pinned.perCall !== undefined) {
    throw invalidOption("perCall", pinned.perCall, "the SQL function takes no fields. Use the library for this name.");
  }
  const root = keyPrefix(prefix);
  const definition = await propose(name, pinned);
  const layout = layoutOf(definition);
  if (layout.bits > BIGINT_BITS) {
    const fix = `it has ${layout.bits} bits, and a bigint holds ${BIGINT_BITS}. Use a narrower one, such as int63.`;
    throw invalidOption("The layout", layoutName(layout), fix);
  }
  const stem = `hapax.${baseOf(name, base)}`;
  return {
    name,
    definition,
    declaresWorkers: pinned.workers !== undefined,
    layout,
    extraBits: encodeExtras(layout, fields),
    stem,
    holder: `${HELD_BY_DATABASE}${stem}_next()`,
    keys: { space: root + keys.space, definition: root + keys.definition(name), workers: root + keys.workers(name) },
  };
}

/** The definition that `create` would pin in an empty store, after the same checks. */
async function propose(name: string, pinned: object): Promise<SnowflakeDefinition> {
  const registry = new Registry({ store: memoryStore() });
  try {
    return (await registry.propose("snowflake", name, pinned)) as SnowflakeDefinition;
  } finally {
    await registry.close();
  }
}

function baseOf(name: string, base: string | undefined): string {
  if (PLAIN_NAME.test(base ?? name)) return base ?? name;
  const rule = "1 to 54 of a-z, 0-9 and _, with no digit first";
  if (base !== undefined) throw invalidOption("--function", base, `give ${rule}. _next is added to it.`);
  throw new HapaxError("INVALID_OPTION", `${show(name)} cannot name a SQL function. Add --function with ${rule}.`);
}
