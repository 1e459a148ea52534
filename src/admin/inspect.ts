import type { Inspection } from "../formats/inspect.js";
import { inspectWith } from "../formats/inspect.js";
import type { Own } from "../formats/inspection/own.js";
import { listGenerators, ownOf, type Registry } from "../issuing/index.js";
import { checkOptionNames } from "../options.js";
import { invalidKeys, type PublicIdKeys } from "../public-id/keys.js";
import { publicIdsOf } from "./public-ids.js";

export interface InspectOptions {
  /** As `createPublicId` takes them. With them, a public ID gives its number. */
  keys?: PublicIdKeys;
}

export async function generatorsOf({ records }: Registry): Promise<Own[]> {
  return records.run(async () => ownOf(await listGenerators(records)));
}

export async function inspect(
  registry: Registry,
  text: string | bigint | number,
  options: InspectOptions = {},
): Promise<Inspection[]> {
  // The usual message would show the argument, which here may be a key.
  if (typeof options === "string") throw invalidKeys("inspect() takes an object, such as { keys: { 1: key } }.");
  checkOptionNames("inspect()", options, ["keys"]);
  const publicIds = options.keys === undefined ? [] : [publicIdsOf(options.keys)];
  return inspectWith(text, { own: [...publicIds, ...(await generatorsOf(registry))] });
}
