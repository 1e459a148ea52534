import { HapaxError } from "../../errors.js";
import { invalidOption } from "../../options.js";
import type { AcceptedChanges, Finding } from "../../records/store.js";

export interface RiskOption {
  /**
   * Runs on a server that can forget what it acknowledged, where IDs can repeat, instead of refusing it with
   * `STORE_NOT_DURABLE`. Give the names in that error, or `true` for all. They are still reported, as findings.
   * A store also takes the names `failover` and `store-changed`, which `true` does not include.
   * A URL takes it as `?acceptRisk=NAME,NAME` or `?acceptRisk=true`.
   */
  acceptRisk?: boolean | readonly string[];
}

/** As a URL lists them, where `true` is a name too. */
export type AcceptedRisks = readonly string[];

/** A finding. One that is `refused` stops Hapax from using the server, unless the user accepts the risk. */
export interface Risk extends Finding {
  /** Users' settings hold it, so it never changes. A setting that is unknown and one that is bad have two names. */
  name: string;
  refused?: boolean;
}

const NAME = /^(true|failover|store-changed|(postgres|mysql|redis|sqlite|etcd|zookeeper|consul|mongodb)(-[a-z]+)+)$/;

/** What a setting must be, for the server to keep its writes. */
export interface Requirement {
  /** Of the risk. */
  name: string;
  setting: string;
  safe: string;
  /** What happens otherwise. */
  harm: string;
  fix: string;
}

/** The name of a risk in one setting, such as `mysql-sync-binlog`. */
export function riskName(engine: string, setting: string): string {
  return `${engine}-${setting.replaceAll("_", "-")}`;
}

/** A bad value is refused. A missing one is only reported, with `howToTell` as its fix. */
export function checkSetting(requirement: Requirement, value: string | null | undefined, howToTell: string): Risk[] {
  const { name, setting, safe, harm, fix } = requirement;
  if (value === safe) return [];
  if (value) return [{ name, setting, message: `${setting} is ${value}: ${harm}.`, fix, refused: true }];
  const message = `${setting} could not be read. Unless it is ${safe}, ${harm}.`;
  return [{ name: `${name}-unknown`, setting, message, fix: howToTell }];
}

/** What the option and the URL name, unless the option is `false`. Removes `acceptRisk` from the query. */
export function acceptsRisk(option: unknown, query?: URLSearchParams): AcceptedRisks {
  const text = query?.get("acceptRisk") ?? "false";
  query?.delete("acceptRisk");
  const inUrl = text === "false" ? [] : toNames(text.split(","), text);
  if (option === false) return [];
  return option === undefined ? inUrl : [...inUrl, ...toNames(option === true ? ["true"] : option, option)];
}

function toNames(names: unknown, given: unknown): AcceptedRisks {
  if (Array.isArray(names) && names.every((name) => typeof name === "string" && NAME.test(name))) return names;
  const fix = "give true or false, or a list of names such as failover, store-changed or redis-appendonly.";
  throw invalidOption("acceptRisk", given, fix);
}

export function acceptedChanges(accepted: AcceptedRisks): AcceptedChanges | undefined {
  return (["store-changed", "failover"] as const).find((name) => accepted.includes(name));
}

/** For a store that sees replicas, and whose identity a promotion changes. */
export function failoverFindings(accepted: AcceptedRisks): Risk[] {
  if (acceptedChanges(accepted)) return [];
  const message =
    "The server has replicas. A failover to one will stop sequences, serials, codes and versions with " +
    "STORE_CHANGED, since Hapax cannot tell whether it lost writes.";
  const fix =
    `Add a witness. Or, if every replica that can be promoted is synchronous, ${howToAccept(accepted, ["failover"])}. ` +
    "Otherwise run hapax recover after a failover, and hapax recover --accept --next 2h before a planned one.";
  return [{ name: "failover", setting: "replication", message, fix }];
}

/** The findings to report, or `STORE_NOT_DURABLE`. */
export function judgeRisks(location: string, risks: readonly Risk[], accepted: AcceptedRisks): Finding[] {
  const refused = accepted.includes("true")
    ? []
    : risks.filter(({ name, refused }) => refused && !accepted.includes(name));
  if (refused.length === 0) return risks.map(({ refused: _, ...finding }) => finding);
  const reasons = refused.map(({ message, fix }) => `${message} ${fix}`);
  const names = refused.map(({ name }) => name);
  throw new HapaxError(
    "STORE_NOT_DURABLE",
    `${location} can lose writes, and IDs would then repeat. ${reasons.join(" ")} To run on it all the same, which ` +
      `is safe with a witness, ${howToAccept(accepted, names)}.`,
  );
}

function howToAccept(accepted: AcceptedRisks, more: string[]): string {
  return `set acceptRisk=${[...new Set([...accepted, ...more])].join()} in the URL's parameters`;
}
