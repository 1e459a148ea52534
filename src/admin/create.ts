import {
  type AnyDefinition,
  type GeneratorKind,
  type Hapax,
  KINDS,
  kindNamed,
  type Registry,
} from "../issuing/index.js";
import { checkOptionNames, checkTypes, toChoice } from "../options.js";
import { replace } from "./replace.js";

/** Those of a declaration's options that are pinned. */
export type CreateOptions<Kind extends GeneratorKind> = Omit<
  NonNullable<Parameters<Hapax[Kind]>[1]>,
  "as" | "counter" | "fields" | "aheadMs" | "spareMs" | "maxLagMs"
> & {
  /** Pins it in place of a definition that is still unused. Options that are left out take their defaults. */
  replace?: boolean | undefined;
};

export interface CreateResult {
  name: string;
  /** False if the store had it already. It may then have been widened. */
  created: boolean;
  /** Set if it took the place of another definition. */
  replaced?: true;
  definition: AnyDefinition;
}

export async function create(
  registry: Registry,
  kind: GeneratorKind,
  name: string,
  options: object = {},
): Promise<CreateResult> {
  const specs = kindNamed(toChoice("The kind", kind, Object.keys(KINDS) as GeneratorKind[])).options;
  const pinned = specs.filter(({ role }) => role === "pinned").map((spec) => spec.name);
  checkOptionNames(`create("${kind}")`, options, [...pinned, "replace"]);
  const { replace: mayReplace = false, ...given } = options as { replace?: boolean };
  checkTypes("boolean", { replace: mayReplace });
  const isReplaced = mayReplace && (await replace(registry, kind, name, given));
  const { definition, isNew } = await registry.create(kind, name, given);
  return { name, created: isNew, ...(isReplaced && { replaced: true }), definition };
}
