// The life of one server: check, listen, get ready, serve, drain, give back.
import { once } from "node:events";
import { isIPv6 } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { HapaxError } from "../errors.js";
import type { HapaxEvent } from "../events.js";
import { type HapaxOptions, Registry, type TakenWorker } from "../issuing/index.js";
import { messageOf } from "../text.js";
import { leafProtocol } from "./compat/leaf.js";
import { noeqProtocol } from "./compat/noeq.js";
import { SharedSnowflake } from "./compat/snowflake.js";
import { thriftProtocol } from "./compat/thrift.js";
import { tinyidProtocol } from "./compat/tinyid.js";
import { addressOf, checkExposure, isLoopback, readTls } from "./config/exposure.js";
import type { Settings } from "./config/schema.js";
import { type Config, sharesSnowflake } from "./config/settings.js";
import { createApp } from "./http/app.js";
import { httpEndpoint } from "./http/endpoint.js";
import { type Endpoint, Listener } from "./listener.js";
import { redisProtocol } from "./redis/protocol.js";
import { type Log, Service } from "./service.js";
import { declareGenerators, persist, prepare } from "./startup.js";
import { tcpEndpoint } from "./tcp/connection.js";

type Stores = Pick<HapaxOptions, "store" | "witness">;

/** What is served on which port. One without a port is off. */
function endpointsOf(
  service: Service,
  settings: Settings,
  snowflake: SharedSnowflake,
): [port: number | undefined, make: () => Endpoint][] {
  const compat = settings.compat.map((system) =>
    system === "leaf" ? leafProtocol(service, snowflake) : tinyidProtocol(service, settings.tinyidMaxSegment),
  );
  const moreRoutes = compat.flatMap(({ routes }) => routes);
  const matchers = compat.map(({ matchOneId }) => matchOneId);
  return [
    [settings.port, () => httpEndpoint(service, createApp(service, { moreRoutes }), matchers)],
    [settings.respPort, () => tcpEndpoint(service, redisProtocol(service))],
    [settings.thriftPort, () => tcpEndpoint(service, thriftProtocol(snowflake))],
    [settings.noeqPort, () => tcpEndpoint(service, noeqProtocol(service.access, snowflake))],
  ];
}

/**
 * Serves until `stop` aborts. It throws if it cannot start. A server on loopback that has no tokens gives `showLink`
 * the address of its console, with an admin token for this run.
 */
export async function serve(
  config: Config,
  stores: Stores,
  log: Log,
  stop: AbortSignal,
  showLink?: (link: string) => void,
): Promise<void> {
  const { settings } = config;
  const host = await addressOf(settings.host, config.placeOf(["host"]));
  checkExposure(host, settings);
  const tls = readTls(settings);
  const service = createService(settings, stores, log);
  const snowflake = new SharedSnowflake(service, settings);
  const listeners: Listener[] = [];
  let origin: string | undefined;
  process.on("SIGHUP", () => reload(config, host, service, listeners));
  try {
    await declareGenerators(service.registry, config);
    for (const [port, make] of endpointsOf(service, settings, snowflake)) {
      if (port === undefined) continue;
      const endpoint = make();
      const listener = new Listener(service, endpoint, { ...settings, host, port, tls });
      listeners.push(listener);
      const where = { protocol: endpoint.protocol, host, port: await listener.start(), tls: tls !== undefined };
      log.info(where, `Listening for ${where.protocol} on ${host} port ${where.port}.`);
      if (where.protocol === "http") origin = originOf(settings.host, where);
    }
    if (!isLoopback(host) && !tls && service.access.hasTokens) {
      log.warn({}, "Tokens will cross the network in the clear, unless a proxy adds TLS. See --tls-cert.");
    }
    if (settings.compat.includes("leaf") && !service.access.anonymous) {
      log.warn({}, "Leaf's routes need a token, which its clients do not send. See --allow-anonymous.");
    }
    await prepare(service, config, stop);
    if (sharesSnowflake(settings)) await persist(service, stop, () => snowflake.announce());
    if (!stop.aborted) {
      service.phase = "serving";
      log.info({}, "Ready.");
      if (showLink && origin && isLoopback(host) && !service.access.hasTokens) {
        showLink(`${origin}/#generators?token=${service.access.newAdminToken()}`);
      }
      await once(stop, "abort");
      service.phase = "stopping";
      log.info({}, "Draining.");
      await sleep(settings.drainDelayMs);
    }
  } finally {
    service.phase = "stopping";
    await Promise.all(listeners.map((listener) => listener.stop()));
    await service.registry.close();
  }
  log.info({}, "Stopped.");
}

/** Takes the tokens and the certificate anew: both, or on any fault neither. */
function reload(config: Config, host: string, { access, log }: Service, listeners: readonly Listener[]): void {
  try {
    const { tokens = [], tlsCert, tlsKey } = config.readAgain().settings;
    const settings = { ...config.settings, tokens, tlsCert, tlsKey };
    checkExposure(host, settings);
    const tls = readTls(settings);
    if ((access.hasTokens && tokens.length === 0) || !tls !== !config.settings.tlsCert)
      throw new HapaxError("INVALID_OPTION", "To do without tokens, or to turn TLS on or off, restart the server.");
    access.setTokens(tokens);
    for (const listener of listeners) listener.reload(tls);
    log.info({ tokens: tokens.length }, "Reloaded the tokens and the certificate. Other settings need a restart.");
  } catch (error) {
    log.error({}, `Not reloaded: the old tokens and certificate stay in force. ${messageOf(error)}`);
  }
}

/** With the host as it was given, since that is the name that a certificate has. */
function originOf(host: string, { port, tls }: { port: number; tls: boolean }): string {
  return `${tls ? "https" : "http"}://${isIPv6(host) ? `[${host}]` : host}:${port}`;
}

function createService(settings: Settings, stores: Stores, log: Log): Service {
  const onEvent = ({ type, generator, message }: HapaxEvent): void => {
    service.metrics.events.inc({ type });
    log[type === "recovered" ? "info" : type === "store-rewound" || type === "store-changed" ? "error" : "warn"](
      { type, generator },
      message,
    );
  };
  const onTake = (taken: TakenWorker): void => log.info(taken, "A worker was taken.");
  const { acknowledge, timeoutMs } = settings;
  const registry = new Registry({ ...stores, onEvent, acknowledge, timeoutMs }, { onTake });
  const allowedHosts = [settings.host, ...(settings.allowedHosts ?? [])];
  const service = new Service(registry, { ...settings, allowedHosts }, log);
  service.phase = "starting";
  service.metrics.watchProcess();
  return service;
}
