import { HapaxError } from "../errors.js";
import type { HapaxEvent } from "../events.js";
import { invalidOption } from "../options.js";
import { withoutUrlSecrets } from "../text.js";
import type { Fetch } from "./servers.js";

export interface ClientOptions {
  /** One server or several, all on the same store, such as `"http://localhost:4272"`. */
  urls: string | readonly string[];
  token?: string | undefined;
  /** How long a call waits while no server answers. Default 5,000. */
  timeoutMs?: number;
  /** Told when a local generator cannot get its next block or window, and when it can again. Default: a process warning. */
  onEvent?: (event: HapaxEvent) => void;
  /** For a host that freezes or cancels requests: nothing runs or stays connected between calls. Default: on workerd. */
  serverless?: boolean | undefined;
  /** In place of the global one. */
  fetch?: Fetch;
}

export const CLIENT_OPTIONS = ["urls", "token", "timeoutMs", "onEvent", "serverless", "fetch"];

/** Each without a slash at its end. */
export function toServerUrls(urls: ClientOptions["urls"]): string[] {
  const list: unknown = typeof urls === "string" ? [urls] : urls;
  if (!Array.isArray(list) || list.length === 0) throw invalidOption("urls", urls, "give a server's URL, or several.");
  return list.map((text) => {
    const plain = /^https?:\/\/[^\s/?#@]+(\/[^\s?#@]*)?$/i.test(text) ? parseUrl(text) : undefined;
    if (plain) return plain.href.replace(/\/+$/, "");
    const shown = typeof text === "string" ? withoutUrlSecrets(text).replace(/^[^/]*@/, "***@") : text;
    throw invalidOption("A URL", shown, 'give one such as "http://localhost:4272", with no credentials and no query.');
  });
}

/** Not every runtime with `fetch` has `URL.canParse`. */
function parseUrl(text: string): URL | undefined {
  try {
    return new URL(text);
  } catch {
    return undefined;
  }
}

/** `fetch` would refuse a bad one too, but with the token in its message. */
export function checkToken(token: unknown): void {
  if (token === undefined || (typeof token === "string" && /^[!-~]+$/.test(token))) return;
  throw new HapaxError("INVALID_OPTION", "token is not valid: give visible ASCII text, with no space or line end.");
}
