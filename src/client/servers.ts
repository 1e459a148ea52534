import { type ErrorCode, HapaxError } from "../errors.js";
import type { Surroundings } from "../records/context.js";
import { messageOf, printable, show, withoutUrlSecrets } from "../text.js";
import { deadline } from "../waiting/environment.js";
import { closedError } from "../waiting/failures.js";
import type { StoreCalls } from "../waiting/turns.js";

export type Fetch = (url: string, init: RequestInit) => Promise<Response>;

export interface Question<Answer> {
  route: "ids" | "blocks";
  name: string;
  count: number;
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
  readonly #surroundings: Surroundings;
  readonly #attempts: StoreCalls = new Set();
  /** At random at first, so that a fleet spreads over the servers. */
  #current: number;
  #isClosed = false;

  constructor(urls: readonly string[], token: string | undefined, fetch: Fetch, surroundings: Surroundings) {
    this.#urls = urls;
    this.#headers = token === undefined ? {} : { authorization: `Bearer ${token}` };
    if (surroundings.turns) this.#headers.connection = "close";
    this.#fetch = fetch;
    this.#surroundings = surroundings;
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
    for (const end of this.#attempts) end(closedError());
  }

  async #attempt<Answer>(
    url: string,
    question: Question<Answer>,
  ): Promise<{ answer: Answer } | { error: HapaxError; isFinal: boolean }> {
    let reply: Reply;
    try {
      const post = (attempts: StoreCalls): Promise<Reply> => this.#post(url, question, attempts);
      reply = await (this.#surroundings.turns?.fence(post) ?? post(this.#attempts));
    } catch (cause) {
      const reason = printable(withoutUrlSecrets(messageOf(Object(cause).cause ?? cause)));
      const message = `The server at ${url} failed: ${reason}. Check that it is up and in reach.`;
      return { error: new HapaxError("STORE_UNAVAILABLE", message, { cause }), isFinal: false };
    }
    const json = parseObject(reply.text);
    const answer = reply.status === 200 ? question.parse(json) : undefined;
    if (answer !== undefined) return { answer };
    const { code, message } = Object(json.error);
    if (typeof code === "string" && /^[A-Z_]+$/.test(code) && typeof message === "string") {
      // Another server may have numbers in hand, or a counter that this one lacks.
      const isFinal = reply.status < 500 && reply.status !== 409;
      return { error: new HapaxError(CODES.get(code) ?? (code as ErrorCode), printable(message)), isFinal };
    }
    const problem = `The server at ${url} gave status ${reply.status} and ${show(reply.text)}, which is no reply of Hapax`;
    return { error: new HapaxError("STORE_UNAVAILABLE", `${problem}. Check the URL.`), isFinal: false };
  }

  /** The deadline covers the body, and holds even if `fetch` ignores its signal. */
  #post(url: string, { route, name, count, body }: Question<unknown>, attempts: StoreCalls): Promise<Reply> {
    const { environment, timeoutMs, turns } = this.#surroundings;
    const limitMs = Math.ceil(timeoutMs / Math.min(this.#urls.length + 1, MAX_SHARES));
    const attempt = new AbortController();
    const { signal } = attempt;
    const end = (reason: unknown): void => attempt.abort(reason);
    const cancel = deadline(turns?.host ?? environment, limitMs, () => end(`it did not answer within ${limitMs} ms`));
    // A URL cannot have . or .. as a segment.
    const target = `${url}/v1/${route}/${/^\.\.?$/.test(name) ? "~" : ""}${name}?count=${count}`;
    const headers = body === undefined ? this.#headers : { ...this.#headers, "content-type": "application/json" };
    const post = async (): Promise<Reply> => {
      const response = await this.#fetch(target, { method: "POST", headers, body, signal, redirect: "manual" });
      return { status: response.status, text: await response.text() };
    };
    attempts.add(end);
    return new Promise<Reply>((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      post().then(resolve, reject);
    }).finally(() => {
      cancel();
      attempts.delete(end);
    });
  }
}

function parseObject(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}
