import { setTimeout as sleep } from "node:timers/promises";
import { HapaxError } from "../errors.js";
import { type AnyIssuer, type Registry, readEntry } from "../issuing/index.js";
import { withoutUrlSecrets } from "../text.js";
import { Access, type AccessOptions, type Grant } from "./access.js";
import { Directory } from "./directory.js";
import { type Fault, Refusal, stopping } from "./faults.js";
import { Metrics } from "./metrics.js";
import { storeOverview, surveyAll } from "./overview.js";
import { OwnIds } from "./own-ids.js";
import { SharedResult } from "./shared-result.js";
import { WorkerLimit } from "./worker-limit.js";

/** The part of a pino logger that the service uses. */
export type Log = Record<"debug" | "info" | "warn" | "error", (fields: object, message: string) => void>;

/** Within the second that Kubernetes gives a probe by default. */
const PROBE_WAIT_MS = 800;

/** What all protocols share. */
export class Service {
  readonly registry: Registry;
  readonly access: Access;
  readonly log: Log;
  readonly directory: Directory;
  readonly metrics: Metrics;
  readonly ownIds: OwnIds;
  readonly workerLimit = new WorkerLimit();
  readonly surveys = new SharedResult(() => surveyAll(this.registry));
  readonly store = new SharedResult(() => storeOverview(this.registry.records));
  /** Outside `serving`, the server is not ready, though it answers what it can. */
  phase: "starting" | "serving" | "stopping" = "serving";
  /** The size of the large replies that are being made or are not yet sent. */
  batchBytes = 0;
  readonly #probe = new SharedResult(() => readEntry(this.registry.records, "sequence"));

  constructor(registry: Registry, access: AccessOptions, log: Log) {
    this.registry = registry;
    this.access = new Access(access);
    this.log = log;
    this.directory = new Directory(registry);
    this.ownIds = new OwnIds(registry, access.publicIdKeys);
    this.metrics = new Metrics(registry, this.directory, this.access, this.store);
  }

  /** Counts and logs a failed request, and gives what its caller may be told. */
  fault(protocol: string, error: unknown, grant?: Grant): Fault {
    const fault = this.#asFault(error);
    const labels = { protocol, code: fault.code, ...(grant?.label && { token: grant.label }) };
    this.metrics.errors.inc(labels);
    // Not its message, which repeats what the caller sent, and that may be a token in the wrong place.
    this.log.debug(labels, "A request failed.");
    return fault;
  }

  /** Throws the reason unless the server can issue: from what it has in hand, or else from the store. */
  async checkReady(): Promise<void> {
    if (this.phase === "stopping") throw stopping();
    if (this.phase === "serving" && [...this.registry.issuers.values()].some(canIssueAlone)) return;
    const late = sleep(PROBE_WAIT_MS, "late" as const, { ref: false });
    if ((await Promise.race([this.#probe.get(), late])) === "late") {
      throw new HapaxError(
        "STORE_UNAVAILABLE",
        "This server has no reserved IDs left, and the store does not answer. Check the store.",
      );
    }
    if (this.phase !== "serving") throw new HapaxError("NOT_READY", "This server has not finished starting.");
  }

  #asFault(error: unknown): Fault {
    if (error instanceof Refusal) return error;
    if (error instanceof HapaxError) return error.code === "CLOSED" ? stopping() : error;
    this.log.error(
      { error: withoutUrlSecrets(String(Object(error).stack ?? error)) },
      "A request failed unexpectedly.",
    );
    return new Refusal("INTERNAL", "The server failed unexpectedly. Its log has the reason.");
  }
}

function canIssueAlone(issuer: AnyIssuer): boolean {
  return issuer.canIssueAlone?.() ?? issuer.status().inHand > 0;
}
