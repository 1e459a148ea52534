import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { cors } from "hono/cors";
import { show } from "../../text.js";
import { Grant } from "../access.js";
import { Refusal } from "../faults.js";
import { MAX_BODY_BYTES } from "../limits.js";
import type { Service } from "../service.js";
import { admit, checkOrigin, credentialsOf, needsToken } from "./guard.js";
import { readInput } from "./input.js";
import { openApiRoute } from "./openapi.js";
import { faultReply, type Reply, reply, TEXT_TYPE } from "./replies.js";
import { type Call, faultOf, type Route } from "./route.js";
import { consoleRoute } from "./routes/console.js";
import { createRoute, listRoute, readRoute } from "./routes/generators.js";
import { liveRoute, metricsRoute, readyRoute } from "./routes/health.js";
import { blocksRoute, idsRoute } from "./routes/ids.js";
import { inspectRoute, inspectTextRoute } from "./routes/inspect.js";
import { windowsRoute } from "./routes/windows.js";

const ROUTES = [
  ...[idsRoute, blocksRoute, windowsRoute, inspectRoute, inspectTextRoute, listRoute, readRoute, createRoute],
  ...[liveRoute, readyRoute, metricsRoute],
];

const METHODS: Record<string, string[]> = {
  GET: ["GET", "HEAD"],
  ANY: ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"],
};

const limitBody = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError() {
    throw new Refusal("TOO_LARGE", `A body may have at most ${MAX_BODY_BYTES} bytes.`);
  },
});

/** What the server around the application knows of a request's connection. */
export interface Transport {
  afterReply?(callback: () => void): void;
}

export type App = (request: Request, transport?: Transport) => Promise<Response>;

type HonoContext = Context<{ Bindings: Transport }>;

export interface AppOptions {
  basePath?: string | undefined;
  /** Served after the service's own, behind the same checks, and left out of the OpenAPI document. */
  moreRoutes?: readonly Route[];
}

export function createApp(service: Service, { basePath = "/", moreRoutes = [] }: AppOptions = {}): App {
  const hono = new Hono<{ Bindings: Transport }>();
  const allowOrigin = cors({
    origin: (origin) => origin,
    allowHeaders: ["authorization", "content-type"],
    exposeHeaders: ["retry-after"],
    maxAge: 7200,
  });
  hono.use((context, next) => {
    const origin = context.req.header("origin");
    return origin !== undefined && service.access.allowsOrigin(origin) ? allowOrigin(context, next) : next();
  });
  const base = basePath.replace(/\/$/, "");
  const routes = [...ROUTES, openApiRoute(ROUTES), consoleRoute, ...moreRoutes];
  for (const path of new Set(routes.map((each) => each.path))) {
    const onPath = routes.filter((each) => each.path === path);
    hono.all(base + path.replace(/\{\w+\}/, ":subject"), (context) => respond(service, context, onPath));
  }
  if (base !== "") hono.all(base, (context) => respond(service, context, [consoleRoute]));
  hono.notFound((context) => respond(service, context, []));
  return async (request, transport = {}) => hono.fetch(request, transport);
}

/** `routes` are those on the request's path. */
async function respond(service: Service, context: HonoContext, routes: readonly Route[]): Promise<Response> {
  const startedAt = performance.now();
  const request = context.req.raw;
  const method = request.method === "HEAD" ? "GET" : request.method;
  const route = routes.find((each) => each.method === method || (each.method === "ANY" && method !== "OPTIONS"));
  const headers: Record<string, string> = {};
  const callbacks: (() => void)[] = [];
  let answer: Reply;
  let grant: Grant | undefined;
  try {
    const credentials = credentialsOf(request);
    checkOrigin(service.access, credentials.host, request.headers);
    grant = route?.admitsCallers ? new Grant([]) : admit(service.access, credentials);
    if (grant) grant.requests++;
    if (route) answer = await call(route, service, context, grant, (callback) => callbacks.push(callback));
    else answer = answerWithoutRoute(context, routes, headers);
  } catch (error) {
    answer = faultReply(faultOf({ service, request, grant }, error));
  }
  for (const callback of callbacks) (context.env.afterReply ?? queueMicrotask)(callback);
  service.metrics.latency("http", route?.operation ?? "other")(startedAt);
  return new Response(answer.body, { status: answer.status, headers: { ...answer.headers, ...headers } });
}

async function call(
  route: Route,
  service: Service,
  context: HonoContext,
  grant: Grant | undefined,
  afterReply: Call<unknown>["afterReply"],
): Promise<Reply> {
  if (!grant && !route.isOpen) throw needsToken();
  // A length within the limit spares the request a stream, which is slow to make.
  if (!(Number(context.req.header("content-length")) <= MAX_BODY_BYTES)) await limitBody(context, async () => {});
  const request = context.req.raw;
  const input = route.input && (await readInput(request, route.input));
  const subject = context.req.param("subject") ?? "";
  return route.answer({ service, request, subject, input, grant: grant ?? new Grant([]), afterReply });
}

function answerWithoutRoute({ req }: HonoContext, routes: readonly Route[], headers: Record<string, string>): Reply {
  if (routes.length === 0)
    throw new Refusal("NOT_FOUND", `There is no route ${show(req.path)}. /openapi.json lists them.`);
  headers.allow = routes.flatMap(({ method }) => METHODS[method] ?? method).join(", ");
  if (req.method === "OPTIONS") return reply(TEXT_TYPE, null, 204);
  throw new Refusal("METHOD_NOT_ALLOWED", `This route takes ${headers.allow}, not ${show(req.method)}.`);
}
