// The user's own IDs: the generators of a store that is named, and public IDs if their keys are set.

import { generatorsOf } from "../../admin/inspect.js";
import { publicIdsOf } from "../../admin/public-ids.js";
import { HapaxError } from "../../errors.js";
import type { Own } from "../../formats/inspection/own.js";
import { KEYS_VARIABLE } from "../../public-id/keys.js";
import { loadKeys } from "../convert/keys.js";
import { say } from "../output.js";
import { type StoreFlags, withStore } from "../store.js";

export async function ownOfFlags({ keyFile, ...flags }: StoreFlags & { keyFile?: string }): Promise<Own[]> {
  const publicIds = async (): Promise<Own[]> => [publicIdsOf(await loadKeys(keyFile))];
  const generators = (): Promise<Own[]> => withStore({ ...flags, ifMissing: "fail" }, generatorsOf);
  const own = keyFile === undefined ? [] : await publicIds();
  if (keyFile === undefined && process.env[KEYS_VARIABLE]) own.push(...(await orNone("public IDs", publicIds)));
  if (flags.store ?? process.env.HAPAX_STORE) own.push(...(await orNone("the store's generators", generators)));
  return own;
}

/** Someone who reads IDs during an outage still gets every other reading. */
async function orNone(what: string, load: () => Promise<Own[]>): Promise<Own[]> {
  try {
    return await load();
  } catch (error) {
    if (!(error instanceof HapaxError)) throw error;
    say(`hapax: going on without ${what}: ${error.message}`);
    return [];
  }
}
