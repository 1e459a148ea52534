// Reads the source as the options ask, and tells whether it has moved.
import { HapaxError } from "../../errors.js";
import { refusal } from "../../options.js";
import { stripeOf } from "../../stores/counters/blocks.js";
import type { Found, Snapshot } from "./source.js";
import { describeStripe, liesWithin } from "./stripe.js";
import { hasStripe, type Request, SYSTEMS } from "./systems.js";

export async function takeSnapshot(request: Request, margin: bigint | undefined): Promise<Snapshot> {
  const stripe = hasStripe(request.options) ? stripeOf(request.options) : undefined;
  const snapshot = await SYSTEMS[request.system].read(request).catch(aboutSource);

  function adjust(found: Found): Found {
    if ("problem" in found) return found;
    if (found.doubt && margin === undefined) {
      throw refusal(`${found.doubt} Give \`margin\`, above the count of IDs that it may be missing.`);
    }
    // A wider stripe merges the source's with others. One that is as fine must not be another server's.
    if (stripe && found.stripe && stripe.modulus % found.stripe.modulus === 0n && !liesWithin(stripe, found.stripe)) {
      const counts = `The source counts ${describeStripe(found.stripe)} and the options ask for ${describeStripe(stripe)}`;
      return {
        key: found.key,
        problem: `${counts} Another source may own those: import that one, or leave the options out.`,
      };
    }
    return { ...found, floor: found.floor + (margin ?? 0n), stripe: stripe ?? found.stripe };
  }

  return { ...snapshot, found: snapshot.found.map(adjust) };
}

/** The source's URL goes through the stores' parser, whose errors would point at the store. */
export function aboutSource(error: unknown): never {
  if (!(error instanceof HapaxError && error.message.startsWith("The store URL"))) throw error;
  throw refusal(error.message.replace("store", "source"));
}

/** The keys that were added, removed or changed. */
export function movedKeys(before: Snapshot, after: Snapshot): string[] {
  const summariesOf = ({ found }: Snapshot): Map<string, string> =>
    new Map(found.map((one) => [one.key, summaryOf(one)]));
  const [earlier, later] = [summariesOf(before), summariesOf(after)];
  return [...new Set([...earlier.keys(), ...later.keys()])].filter((key) => earlier.get(key) !== later.get(key));
}

function summaryOf(found: Found): string {
  return "problem" in found ? found.problem : `${found.floor} ${found.stripe?.remainder} ${found.stripe?.modulus}`;
}
