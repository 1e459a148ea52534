import { withoutKey } from "../records/definition.js";
import { fieldsOf, keys, sealedError } from "../records/record.js";
import type { Records } from "../records/records.js";
import type { Entry } from "./catalog.js";
import { checkScope, encodeScope } from "./kinds/counting/scopes.js";
import type { AnyDefinition } from "./kinds/issuers.js";
import type { Figures, SurveyTerms } from "./kinds/kind.js";
import { kindNamed } from "./kinds/list.js";

export interface Survey extends Figures {
  name: string;
  definition: AnyDefinition;
  /** Set when nothing more can be reserved, and says why. */
  sealed?: string;
}

/** What the store says about a generator, across all processes. */
export async function survey(records: Records, name: string, entry: Entry, terms: SurveyTerms = {}): Promise<Survey> {
  const [{ definition }, { scope }] = [entry, terms];
  if (scope !== undefined) checkScope(name, definition, scope);
  const figures = await kindNamed(definition.kind).survey?.(records, name, entry, terms);
  const ofScope = scope === undefined ? undefined : await records.read(keys.scope(encodeScope(scope)), fieldsOf);
  const seal = entry.seal ?? ofScope?.seal;
  return {
    name,
    definition: withoutKey(definition),
    ...(seal && { sealed: sealedError(name, seal).message }),
    ...figures,
  };
}
