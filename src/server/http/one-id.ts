// The commonest request, answered without a Request, a Response or a router. It makes the same checks with the same
// code, and leaves whatever is unusual, and every refusal, to the application.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Grant } from "../access.js";
import type { Fault } from "../faults.js";
import type { Latency } from "../metrics.js";
import type { Served } from "../served.js";
import type { Service } from "../service.js";
import { admit } from "./guard.js";
import { faultReply, headersFor, JSON_TYPE, type Reply, TEXT_TYPE, wantsText } from "./replies.js";

const ONE_ID = /^\/v1\/ids\/(\w[\w.:-]*)(?:\?count=1)?$/;

/** Gives false if the request is not its to answer, true if it has answered, and otherwise the promise to. */
export type Shortcut = (
  request: IncomingMessage,
  response: ServerResponse,
  connection: { readonly signal: AbortSignal },
) => boolean | Promise<void>;

/** How one route writes one ID, which needs no escape, and how it tells of a failure to issue. */
export interface OneIdForm {
  send(response: ServerResponse, id: string): void;
  failure(fault: Fault): Reply;
  latency: Latency;
}

interface Match {
  served: Served;
  form: OneIdForm;
  /** One that came in the URL. */
  token?: string | undefined;
}

/** Recognises a request for one ID of a generator that has been found before. It checks no rights. */
export type OneIdMatcher = (request: IncomingMessage) => Match | undefined;

export function oneIdForm(
  service: Service,
  operation: string,
  type: string,
  write: (id: string) => string,
  failure = faultReply,
): OneIdForm {
  const headers = Object.entries(headersFor(type)).flat();
  const send = (response: ServerResponse, id: string): void => {
    const body = write(id);
    response.writeHead(200, [...headers, "content-length", `${body.length}`]);
    response.end(body, "latin1");
  };
  return { send, failure, latency: service.metrics.latency("http", operation) };
}

export function oneIdShortcut(service: Service, moreMatchers: readonly OneIdMatcher[]): Shortcut {
  const matchers = [ownMatcher(service), ...moreMatchers];
  return (request, response, connection) => {
    let match: Match | undefined;
    for (const matcher of matchers) match ??= matcher(request);
    // A form writes the ID as it is, with no escapes.
    const grant = match?.served.givesPlainText ? plainGrant(service, request, match) : undefined;
    if (!match || !grant?.covers(match.served.name)) return false;
    grant.requests++;
    const startedAt = performance.now();
    const { served, form } = match;
    const id = served.textAtOnce();
    if (id !== undefined) {
      form.send(response, id);
      form.latency(startedAt);
      return true;
    }
    const fail = (error: unknown): void => {
      if (!connection.signal.aborted) sendReply(response, form.failure(service.fault("http", error, grant)));
    };
    return served
      .next(connection.signal)
      .then((later) => form.send(response, later), fail)
      .then(() => form.latency(startedAt));
  };
}

function sendReply(response: ServerResponse, { status, headers, body }: Reply): void {
  response.writeHead(status, { ...headers, "content-length": Buffer.byteLength(body ?? "") }).end(body);
}

function ownMatcher(service: Service): OneIdMatcher {
  const jsonForm = oneIdForm(service, "ids", JSON_TYPE, (id) => `{"ids":["${id}"]}`);
  const textForm = oneIdForm(service, "ids", TEXT_TYPE, (id) => `${id}\n`);
  return ({ method, url = "", headers }) => {
    const name = method === "POST" ? ONE_ID.exec(url)?.[1] : undefined;
    const served = name === undefined ? undefined : service.directory.known.get(name);
    return served && { served, form: wantsText(headers.accept) ? textForm : jsonForm };
  };
}

/** What the caller may do, if nothing about its request is unusual. */
function plainGrant({ access }: Service, { method, headers }: IncomingMessage, { token }: Match): Grant | undefined {
  const { host, authorization } = headers;
  const hasBody = (headers["content-length"] ?? "0") !== "0" || headers["transfer-encoding"] !== undefined;
  const isFromPage = (headers.origin ?? headers["sec-fetch-site"] ?? headers.referer) !== undefined;
  if (host === undefined || hasBody || isFromPage || (method !== "POST" && method !== "GET")) return undefined;
  try {
    return admit(access, { host, authorization }, token);
  } catch {
    return undefined;
  }
}
