// The other sites that a command is given.
import type { Records } from "../records/records.js";
import { withStore } from "./store.js";

export function addUrl(url: string, earlier: string[] = []): string[] {
  return [...earlier, url];
}

/** Runs a job on these stores, and closes them. */
export function withOthers<Result>(
  [url, ...rest]: readonly string[],
  flags: Parameters<typeof withStore>[0],
  job: (others: Records[]) => Promise<Result>,
): Promise<Result> {
  if (url === undefined) return job([]);
  return withStore({ ...flags, store: url, witness: false }, ({ records }) =>
    withOthers(rest, flags, (others) => job([records, ...others])),
  );
}

export function withPeers<Result>(
  urls: string[] | undefined,
  job: (peers: Records[]) => Promise<Result>,
): Promise<Result> {
  return withOthers(urls ?? [], { flag: "--peer", ifMissing: "fail" }, job);
}
