// The routes of the server that sent this page.

import type { StoreSafety } from "../../admin/safety.js";
import type { AnyDefinition, GeneratorStatus, Survey } from "../../issuing/index.js";
import type { Share } from "../../records/share.js";
import type { Finding } from "../../records/store.js";

/** Longer than the server waits for its store by default, so that its own answer comes first. */
const TIMEOUT_MS = 15_000;

export const NO_ANSWER: Fault = { code: "UNREACHABLE", message: "The server does not answer.", retryable: true };

export interface Fault {
  code: string;
  message: string;
  retryable?: boolean;
  option?: string;
  fix?: string;
}

export interface Generator {
  name: string;
  definition?: AnyDefinition | undefined;
  store?: Omit<Survey, "name" | "definition">;
  /** Why `store` is missing. */
  error?: Fault | undefined;
  server: Pick<GeneratorStatus, "state" | "inHand" | "worker" | "fields" | "lagMs" | "error"> & { issued: number };
}

export interface Listing {
  generators: Generator[];
  stores: { role: string; up: boolean }[];
  standing?: StoreSafety & { share?: Share; sealed?: string };
  create: "allowed" | "needs-admin-token" | "off";
  findings: Finding[];
  /** Why the store could not be read. */
  error?: Fault;
}

export interface Created {
  definition: AnyDefinition;
  /** The definition before, if it was another. */
  was?: AnyDefinition;
}

export type Outcome<Reply> = { reply: Reply; status: number; fault?: undefined } | { reply?: undefined; fault: Fault };

export function listGenerators(token: string): Promise<Outcome<Listing>> {
  return call("GET", "generators", token);
}

export function issueIds(token: string, name: string, options: object): Promise<Outcome<{ ids: string[] }>> {
  return call("POST", `ids/${segmentOf(name)}`, token, options);
}

export function createGenerator(token: string, name: string, options: object): Promise<Outcome<Created>> {
  return call("PUT", `generators/${segmentOf(name)}`, token, options);
}

/** The server answers this at once, whatever its store does. */
export function pingServer(): Promise<unknown> {
  return fetch(urlOf("livez"), { signal: AbortSignal.timeout(TIMEOUT_MS) }).catch(() => undefined);
}

function urlOf(path: string): string {
  return `${location.origin}${location.pathname.replace(/\/$/, "")}/${path}`;
}

/** A browser drops a segment that is `.` or `..`, so the server takes such a name after a `~`. */
function segmentOf(name: string): string {
  return /^(\.\.?$|~)/.test(name) ? `~${encodeURIComponent(name)}` : encodeURIComponent(name);
}

async function call<Reply>(method: string, route: string, token: string, body?: object): Promise<Outcome<Reply>> {
  if (!/^[!-~]*$/.test(token)) {
    return { fault: { code: "UNAUTHORIZED", message: "A token has only visible ASCII characters, and no space." } };
  }
  const response = await fetch(urlOf(`v1/${route}`), {
    method,
    headers: {
      ...(token && { authorization: `Bearer ${token}` }),
      ...(body && { "content-type": "application/json" }),
    },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => undefined);
  const reply = await response?.json().catch(() => undefined);
  if (response?.ok && reply) return { reply, status: response.status };
  if (typeof reply?.error?.message === "string") return { fault: reply.error };
  return {
    fault: response ? { ...NO_ANSWER, message: `A reply with status ${response.status} was not Hapax's.` } : NO_ANSWER,
  };
}
