// What a split refuses. No I/O.
import { ownWorkers, parseEntry, parseWorkers } from "../../issuing/index.js";
import { invalidOption, refusal, toChoice } from "../../options.js";
import { STORE_COUNTER } from "../../records/counter.js";
import { type Json, sealedError } from "../../records/record.js";
import { checkNoDoubt } from "../../records/safety.js";
import { describeShare, type Share, type Site } from "../../records/share.js";
import type { SpaceRecord } from "../../records/space-record.js";
import { printable, show } from "../../text.js";
import { checkNotSealed, checkNoWitness } from "../space.js";

export function checkSource(own: SpaceRecord | undefined): void {
  checkNoWitness("store", own);
  checkNotSealed(own);
  checkNoDoubt({ doubt: own?.doubt, witness: undefined });
}

/** The share that the source has given to this target, if it has. */
export function giftOf(own: SpaceRecord | undefined, target: SpaceRecord | undefined): Site | undefined {
  const { residue, sites } = own?.share ?? {};
  return target && sites?.find(({ space, from }) => space === target.name && from === residue);
}

/** For one that has been given no share. */
export function checkTarget(own: SpaceRecord | undefined, target: SpaceRecord | undefined, location = ""): void {
  if (!target) return;
  const subject = `The target ${printable(location)}`;
  if (own?.name === target.name) throw refusal(`${subject} is the store itself, or a copy of it. Give an empty one.`);
  if (target.witness) throw refusal(`${subject} has a witness, or is one. Give an empty store that has none.`);
  if (target.share) {
    const fix = "Give an empty store. If this one has forgotten a split, run `hapax recover` with that as --peer.";
    throw refusal(`${subject} is a site already, and this store has no note of giving it its share. ${fix}`);
  }
  if (target.seal && (target.seal.cause !== "split" || target.seal.space !== own?.name))
    throw sealedError(undefined, target.seal);
}

/** The user's word on scoped names, if there is one. */
export function scopesOf(pinned: Share["scopes"], given: Share["scopes"]): Share["scopes"] {
  if (given !== undefined) toChoice("`scopes`", given, ["whole", "divided"]);
  if (pinned && given && given !== pinned)
    throw invalidOption("`scopes`", given, `the first split has pinned ${pinned}. Leave it out.`);
  return pinned ?? given;
}

export function checkNotScoped(name: string, fields: Json): void {
  if ((fields.definition as Json).scoped !== true) return;
  const whole = "whole, if one site serves each tenant, which then counts 1001, 1002, 1003";
  const divided = "divided, if any site may serve any tenant, whose numbers then have gaps";
  throw refusal(`${show(name)} is scoped, so give \`scopes\`: ${whole}; or ${divided}. It cannot be changed.`);
}

/** Of a snowflake it gives the fewest workers that any of the shares has. A retired name needs nothing. */
export function checkName(name: string, fields: Json, shares: readonly Share[]): number | undefined {
  const { definition, seal } = parseEntry(fields);
  if (seal?.cause === "retire") return undefined;
  if (seal) throw sealedError(name, seal);
  const retire = `run \`hapax retire ${name}\`, and split again`;
  if ("counter" in definition && definition.counter !== STORE_COUNTER) {
    const problem = `${show(name)} takes its numbers from a database's own counter, which cannot keep to a share`;
    throw refusal(`${problem}. Go on under a new name that starts above the counter, ${retire}.`);
  }
  if (definition.kind !== "snowflake") return undefined;
  const [first, last] = parseWorkers(definition.workers);
  const counts = shares.map((share) => ownWorkers({ first, last }, share).count);
  const starved = shares[counts.indexOf(0)];
  if (!starved) return Math.min(...counts);
  const problem = `None of the workers ${first} to ${last} of ${show(name)} is in the share ${describeShare(starved)}`;
  throw refusal(`${problem}. Widen its workers to ${starved.modulus} or more, or ${retire}.`);
}
