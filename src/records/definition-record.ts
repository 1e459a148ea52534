// The record `def/NAME`.
import { HapaxError } from "../errors.js";
import { show } from "../text.js";
import { type Json, readBigInt, readCount, readText, type Seal } from "./record.js";

/** A name's record. Its definition is still to be parsed by its kind. */
export interface DefinitionRecord<Pinned = Json> {
  format?: number;
  definition: Pinned;
  /** No window of a snowflake may start at or below this tick. */
  floor?: bigint;
  seal?: Seal | undefined;
  /** How many times the definition has been replaced, if ever. */
  generation?: number | undefined;
}

export function parseDefinitionRecord(json: Json): DefinitionRecord {
  const definition = json.definition as Json;
  readText(definition.kind);
  return {
    format: json.format as number,
    definition,
    seal: json.seal as Seal | undefined,
    generation: json.generation === undefined ? undefined : readCount(json.generation),
    ...(json.floor !== undefined && { floor: readBigInt(json.floor) }),
  };
}

export function unknownGenerator(name: string, hint = ""): HapaxError {
  const fix = hint || " Check the name and the store, or create it with `hapax create`.";
  return new HapaxError("UNKNOWN_GENERATOR", `The store has no generator named ${show(name)}.${fix}`);
}
