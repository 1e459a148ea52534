import { type ErrorCode, HapaxError } from "../errors.js";
import { messageOf, printable, show, withoutUrlSecrets } from "../text.js";
import { asHapaxError, closedError } from "../waiting/failures.js";
import { Requests } from "../waiting/requests.js";
import type { Runtime } from "../waiting/runtime.js";

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

export interface Question<Answer> {
  route: "ids" | "blocks" | "windows";
  name: string;
  count?: number;
  body?: string | undefined;
  /** Undefined for a reply that is not what was asked for. */
  parse(json: Record<string, unknown>): Answer | undefined;
}

interface Reply {
  status: number;
  text: string;
}

/** The service's own codes, as the library's nearest. To a client, the servers are its store. */
const CODES = new Map<unknown, ErrorCode>([
  ["UNAUTHORIZED", "STORE_DENIED"],
  ["FORBIDDEN", "STORE_DENIED"],
  ["NOT_FOUND", "INVALID_OPTION"],
  ["METHOD_NOT_ALLOWED", "INVALID_OPTION"],
  ["TOO_LARGE", "INVALID_OPTION"],
  ["BUSY", "STORE_UNAVAILABLE"],
  ["INTERNAL", "STORE_UNAVAILABLE"],
]);

/** A silent server gets at least a quarter of a call's time, however many others there are. */
const MAX_SHARES = 4;

/** The servers of one store. It stays with one until that fails, so IDs mostly rise and connections are reused. */
export class Servers {
  readonly #urls: readonly string[];
  readonly #headers: Record<string, string>;
  readonly #fetch: Fetch;
  readonly #runtime: Runtime;
  readonly #requests: Requests;
  /** At random at first, so that a fleet spreads over the servers. */
  #current: number;
  #isClosed = false;

  constructor(urls: readonly string[], headers: Record<string, string>, fetch: Fetch, runtime: Runtime) {
    this.#urls = urls;
    this.#headers = headers;
    this.#requests = new Requests(runtime.scheduler);
    this.#fetch = fetch;
    this.#runtime = runtime;
    this.#current = Math.floor(Math.random() * urls.length);
  }

  /** Tries each server once. Every try is a new request for new IDs, so one that is given up leaves only a gap. */
  async ask<Answer>(question: Question<Answer>): Promise<Answer> {
    const first = this.#current;
    let failure: HapaxError | undefined;
    for (let tried = 0; tried < this.#urls.length && !this.#isClosed; tried++) {
      const index = (first + tried) % this.#urls.length;
      const outcome = await this.#attempt(this.#urls[index] as string, question);
      if ("answer" in outcome) {
        if (tried > 0) this.#current = index;
        return outcome.answer;
      }
      if (outcome.isFinal) throw outcome.error;
      if (this.#current === index) this.#current = (index + 1) % this.#urls.length;
      // If any server may do better later, the call is worth another round.
      if (!failure?.retryable) failure = outcome.error;
    }
    throw failure ?? closedError();
  }

  close(): void {
    this.#isClosed = true;
    this.#requests.abandon();
  }

  async #attempt<Answer>(
    url: string,
    question: Question<Answer>,
  ): Promise<{ answer: Answer } | { error: HapaxError; isFinal: boolean }> {
    let reply: Reply;
    try {
      reply = await this.#post(url, question);
    } catch (cause) {
      const reason = printable(withoutUrlSecrets(messageOf(Object(cause).cause ?? cause)));
      const message = `The server at ${url} failed: ${reason}. Check that it is up and in reach.`;
      return { error: new HapaxError("STORE_UNAVAILABLE", message, { cause }), isFinal: false };
    }
    const json = parseObject(reply.text);
    const answer = reply.status === 200 ? question.parse(json) : undefined;
    if (answer !== undefined) return { answer };
    const { code, message, option, fix } = Object(json.error);
    if (typeof code === "string" && /^[A-Z_]+$/.test(code) && typeof message === "string") {
      // Another server may have numbers in hand, or a counter that this one lacks.
      const isFinal = reply.status < 500 && reply.status !== 409;
      return {
        error: new HapaxError(CODES.get(code) ?? (code as ErrorCode), printable(message), { option, fix }),
        isFinal,
      };
    }
    const problem = `The server at ${url} gave status ${reply.status} and ${show(reply.text)}, which is no reply of Hapax`;
    return { error: new HapaxError("STORE_UNAVAILABLE", `${problem}. Check the URL.`), isFinal: false };
  }

  /** The deadline covers the body. */
  #post(url: string, { route, name, count, body }: Question<unknown>): Promise<Reply> {
    const limitMs = Math.ceil(this.#runtime.timeoutMs / Math.min(this.#urls.length + 1, MAX_SHARES));
    // A URL cannot have . or .. as a segment.
    const target = `${url}/v1/${route}/${/^\.\.?$/.test(name) ? "~" : ""}${name}${count ? `?count=${count}` : ""}`;
    const headers = body === undefined ? this.#headers : { ...this.#headers, "content-type": "application/json" };
    const post = async (signal: AbortSignal): Promise<Reply> => {
      const response = await this.#fetch(target, { method: "POST", headers, body, signal, redirect: "manual" });
      return { status: response.status, text: await response.text() };
    };
    return this.#requests.send(post, limitMs, asHapaxError);
  }
}

function parseObject(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}
