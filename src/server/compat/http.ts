// What Leaf and Tinyid have in common: Spring's routes and parameters, and sequences by name.
import { invalidOption } from "../../options.js";
import { show } from "../../text.js";
import type { Access } from "../access.js";
import { Refusal } from "../faults.js";
import type { OneIdMatcher } from "../http/one-id.js";
import { checkParameters } from "../http/parameters.js";
import type { Call, Route } from "../http/route.js";
import type { Served } from "../served.js";
import type { Service } from "../service.js";

/** What another system's protocol adds to the HTTP port. */
export interface HttpProtocol {
  routes: Route[];
  matchOneId: OneIdMatcher;
}

/** A route for any method, with or without a slash at its end. */
export function springRoutes(route: Omit<Route, "method">): Route[] {
  const answer: Route["answer"] = (call) => {
    checkNotLinked(call.service.access, call.request);
    return route.answer(call);
  };
  return [route.path, `${route.path}/`].map((path) => ({ ...route, path, method: "ANY", answer }));
}

/**
 * The service's own routes issue only on a POST, whose origin a browser names. These also issue on a GET, which a
 * page of any site can cause without naming itself: by a link, or by an image where browsers send no Sec-Fetch-Site.
 */
function checkNotLinked(access: Access, { headers }: Request): void {
  if (headers.has("origin")) return;
  const site = headers.get("sec-fetch-site");
  const referer = headers.get("referer") ?? "";
  const page = URL.canParse(referer) ? new URL(referer) : undefined;
  const isForeign = site === null ? page !== undefined && page.host !== headers.get("host") : site.endsWith("-site");
  if (!isForeign || access.allowsOrigin(page?.origin ?? "null")) return;
  const problem = `A page of ${page ? show(page.origin) : "another origin"} may not lead to this route`;
  throw new Refusal("FORBIDDEN", `${problem}. Add its origin to allowedOrigins (--allow-origin).`);
}

/** The query, and then the fields of a posted form. `own` are those that the route reads. */
export async function readParameters(request: Request, own: readonly string[]): Promise<URLSearchParams> {
  const isForm = /^application\/x-www-form-urlencoded\b/i.test(request.headers.get("content-type") ?? "");
  const form = isForm && request.method === "POST" ? await request.text() : "";
  const parameters = new URLSearchParams([...new URL(request.url).searchParams, ...new URLSearchParams(form)]);
  checkParameters(parameters, own);
  return parameters;
}

export async function findSequence({ service, request }: Call<unknown>, name: string): Promise<Served> {
  const served = await service.directory.find(name);
  request.signal.throwIfAborted();
  if (served.kind === "sequence") return served;
  throw invalidOption("The name", name, `this route needs a sequence, and this one's kind is ${served.kind}.`);
}

/** The sequence of that name, if it has been found before. */
export function knownSequence({ directory }: Service, name: string | undefined): Served | undefined {
  const served = name === undefined ? undefined : directory.known.get(name);
  return served?.kind === "sequence" ? served : undefined;
}
