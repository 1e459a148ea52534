import { HapaxError } from "../../errors.js";
import { invalidOption } from "../../options.js";
import type { Finding } from "../../records/store.js";

/** `true` for every risk, or the names of some. */
export type AcceptedRisks = boolean | readonly string[];

export interface RiskOption {
  /**
   * Runs on a server that can forget what it acknowledged, where IDs can repeat, instead of refusing it with
   * `STORE_NOT_DURABLE`. Give the names in that error, or `true` for all. They are still reported, as findings.
   * A URL takes it as `?acceptRisk=NAME,NAME` or `?acceptRisk=true`.
   */
  acceptRisk?: AcceptedRisks;
}

/** A finding. One that is `refused` stops Hapax from using the server, unless the user accepts the risk. */
export interface Risk extends Finding {
  /** Users' settings hold it, so it never changes. A setting that is unknown and one that is bad have two names. */
  name: string;
  refused?: boolean;
}

/** The name of a risk in one setting, such as `mysql-sync-binlog`. */
export function riskName(engine: string, setting: string): string {
  return `${engine}-${setting.replaceAll("_", "-")}`;
}

/** Removes `acceptRisk` from the query. An option overrules the URL. */
export function acceptsRisk(option: unknown, query?: URLSearchParams): AcceptedRisks {
  const text = query?.get("acceptRisk") ?? "false";
  query?.delete("acceptRisk");
  const inUrl = toAccepted(text === "true" || text === "false" ? text === "true" : text.split(","), text);
  return option === undefined ? inUrl : toAccepted(option, option);
}

function toAccepted(value: unknown, given: unknown): AcceptedRisks {
  const isName = (name: unknown): boolean => typeof name === "string" && /^[a-z]+(-[a-z]+)+$/.test(name);
  if (typeof value === "boolean" || (Array.isArray(value) && value.every(isName))) return value;
  throw invalidOption("acceptRisk", given, "give true or false, or a list of names such as redis-appendonly.");
}

/** The findings to report, or `STORE_NOT_DURABLE`. */
export function judgeRisks(location: string, risks: readonly Risk[], accepted: AcceptedRisks): Finding[] {
  const isAccepted = ({ name }: Risk): boolean => (typeof accepted === "boolean" ? accepted : accepted.includes(name));
  const refused = risks.filter((risk) => risk.refused);
  if (refused.every(isAccepted)) return risks.map(({ refused: _, ...finding }) => finding);
  const reasons = refused.filter((risk) => !isAccepted(risk)).map(({ message, fix }) => `${message} ${fix}`);
  throw new HapaxError(
    "STORE_NOT_DURABLE",
    `${location} can lose writes, and IDs would then repeat. ${reasons.join(" ")} To run on it all the same, which ` +
      `is safe with a witness, add acceptRisk=${refused.map(({ name }) => name).join()} to the URL's parameters.`,
  );
}
