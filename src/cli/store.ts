// Which store a command uses, and how it is opened and closed.

import { statSync } from "node:fs";
import { homedir } from "node:os";
import { isAbsolute, join } from "node:path";
import type { Command } from "commander";
import { HapaxError } from "../errors.js";
import type { HapaxEvent } from "../events.js";
import { Registry } from "../issuing/index.js";
import { STORE_CHANGED } from "../records/safety.js";
import type { Store } from "../records/store.js";
import { PAGE } from "../records/store-client.js";
import { refuseNearVariables } from "../server/config/variables.js";
import { storeFromUrl } from "../stores/from-url.js";
import { locate, urlOf } from "../stores/sqlite/path.js";
import { messageOf, show } from "../text.js";
import { say } from "./output.js";
import { type ShowCount, withCount } from "./progress.js";

export interface StoreFlags {
  store?: string | undefined;
  /** `false` is for a store that has none, whatever the environment says. */
  witness?: string | false | undefined;
  /** Names, with commas between them. */
  acknowledge?: string | undefined;
}

export type ReportFlags = StoreFlags & { json?: boolean };

/** For a command that reports on a store. */
export function addReportFlags(command: Command): Command {
  return addStoreFlag(command.option("--json", "print JSON"));
}

export function addStoreFlag(command: Command): Command {
  return command
    .option("--store <url>", "the store (default: $HAPAX_STORE, or a SQLite file in your state directory)")
    .option("--witness <url>", "its witness, if it has one (default: $HAPAX_WITNESS)")
    .option(
      "--acknowledge <finding>",
      "do not report the finding of this name; may be repeated (default: $HAPAX_ACKNOWLEDGE)",
      (name: string, earlier?: string) => (earlier === undefined ? name : `${earlier},${name}`),
    );
}

/** It covers one user on one machine. It is not in the working directory, or each folder would repeat IDs. */
export function defaultStoreUrl(): string {
  const { XDG_STATE_HOME: chosen, LOCALAPPDATA: windows } = process.env;
  const usual = process.platform === "win32" && windows ? windows : join(homedir(), ".local", "state");
  return urlOf(join(chosen && isAbsolute(chosen) ? chosen : usual, "hapax", "hapax.db"));
}

/** The URL that the flag or the environment gives, if any. */
export function chosenStoreUrl({ store, flag = "--store" }: StoreFlags & { flag?: string }): string | undefined {
  const url = store ?? process.env.HAPAX_STORE;
  // An unset shell variable must not send a script to another ID space in silence.
  if (url?.trim() === "") {
    const source = store === undefined ? "HAPAX_STORE" : flag;
    throw new HapaxError("INVALID_OPTION", `${source} is empty. Give a store's URL, or leave it out for the default.`);
  }
  return url;
}

/** What a command does about a SQLite file that does not exist. By default it creates one. */
interface IfMissing {
  /** The flag that gave the URL, if it is not --store. */
  flag?: string;
  /** `empty-if-default` is `empty` for the default store, which nobody can have mistyped, and else `fail`. */
  ifMissing?: "create" | "fail" | "empty" | "empty-if-default";
}

async function storeOf({ ifMissing = "create", ...flags }: StoreFlags & IfMissing): Promise<Store> {
  const chosen = chosenStoreUrl(flags);
  if (chosen === undefined) refuseNearVariables(process.env, ["HAPAX_STORE"], "Name it HAPAX_STORE, or unset it.");
  const url = chosen ?? defaultStoreUrl();
  if (ifMissing === "create" || !/^sqlite:/i.test(url)) return storeFromUrl(url);
  const { path } = locate(url);
  const mayBeMissing = ifMissing === "empty" || (ifMissing === "empty-if-default" && chosen === undefined);
  if (!mayBeMissing && isMissing(path)) {
    const advice = `${chosen === undefined ? "The" : "Check the path. If it is right, the"} first generator creates it.`;
    throw new HapaxError("STORE_UNAVAILABLE", `The SQLite file ${show(path)} does not exist. ${advice}`);
  }
  return (await import("../stores/sqlite/store.js")).storeOnFile(url, { mayCreate: false });
}

/** Its file may always be missing, as a witness that has lost everything is made up for. */
async function witnessOf({ witness, ifMissing = "create" }: StoreFlags & IfMissing): Promise<Store | undefined> {
  if (witness === false) return undefined;
  const url = witness ?? process.env.HAPAX_WITNESS;
  if (url === undefined)
    return void refuseNearVariables(process.env, ["HAPAX_WITNESS"], "Name it HAPAX_WITNESS, or unset it.");
  const flag = witness === undefined ? "HAPAX_WITNESS" : "--witness";
  return storeOf({ store: url, flag, ifMissing: ifMissing === "create" ? ifMissing : "empty" });
}

/** A path that cannot be examined is not missing: the store says what is wrong with it. */
function isMissing(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false }) === undefined;
  } catch {
    return false;
  }
}

/** Runs a job on the store, and closes it. Nothing is created by accident, nor reserved ahead of demand. */
export async function withStore<Result>(
  flags: StoreFlags & IfMissing,
  job: (registry: Registry, show: ShowCount) => Promise<Result>,
  unsaid?: HapaxEvent["type"],
): Promise<Result> {
  // A doubt is told last, unless the command is refused for it.
  let doubt: string | undefined;
  const onEvent = ({ type, message }: HapaxEvent): void => {
    if (type === unsaid) return;
    if (message === STORE_CHANGED) doubt = `hapax: ${type}: ${message}`;
    else say(`hapax: ${type}: ${message}`);
  };
  const acknowledge = (flags.acknowledge ?? process.env.HAPAX_ACKNOWLEDGE)
    ?.split(",")
    .flatMap((name) => name.trim() || []);
  const [store, witness] = [await storeOf(flags), await witnessOf(flags)];
  // A file has no connections to queue for, and the writes that wait for it together share one commit.
  const isFile = !witness && /^sqlite:/i.test(chosenStoreUrl(flags) ?? defaultStoreUrl());
  const registry = new Registry(
    { store, witness, autoCreate: false, acknowledge, onEvent },
    { blockLimit: 0, ...(isFile && { places: PAGE }) },
  );
  try {
    return await withCount((show) => job(registry, show));
  } catch (error) {
    if (messageOf(error) === STORE_CHANGED) doubt = undefined;
    if (Object(error).code !== "UNKNOWN_GENERATOR" || chosenStoreUrl(flags) !== undefined) throw error;
    // Creating the name here would start a second count beside the application's.
    const which = "No store was named, so this is the command's own SQLite file.";
    const fix = "For your application's database, give --store URL or set HAPAX_STORE.";
    throw new HapaxError("UNKNOWN_GENERATOR", `${messageOf(error)} ${which} ${fix}`);
  } finally {
    if (doubt) say(doubt);
    await registry.close();
  }
}
