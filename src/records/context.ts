import type { Report } from "../events.js";
import type { Patience } from "../waiting/patience.js";
import type { Gate } from "../waiting/semaphore.js";
import type { Records } from "./records.js";

/** What any generator runs on, with or without a store. */
export interface Surroundings extends Patience {
  readonly report: Report;
  /** Where requests take turns, so that a burst of them does not spend its deadlines waiting for a connection. */
  readonly gate?: Gate;
}

/** What the generators of one Hapax share. */
export interface Context extends Surroundings {
  readonly records: Records;
  readonly autoCreate: boolean;
  /** The largest block to reserve ahead of demand. At 0, only what calls wait for is reserved. */
  readonly blockLimit: number;
  /** How many idle members a family keeps, if not as many as usual. */
  readonly membersKept?: number | undefined;
  /** The first definition that this instance agreed with the store. While that is missing, so may any other be. */
  readonly first: { pin?: { load(): Promise<unknown> } };
}
